// Numbers with their units, as base/units_format.c writes them, and round numbers for axes.
/* exported quantity, bareQuantity, exactQuantity, parseQuantity, unitIsWord, isScaled, roundTicks */

const TIMES = ["ns", "us", "ms", "s"];
const prefixed = (unit) => ["", "k", "M", "G", "T", "P", "E"].map((prefix) => prefix + unit);
// For each unit: what turns a number into the first name, the step, and the names.
const SCALES = new Map([
  ["s", [1e9, 1000, TIMES]],
  ["ms", [1e6, 1000, TIMES]],
  ["us", [1e3, 1000, TIMES]],
  ["ns", [1, 1000, TIMES]],
  ["iB", [1, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]]],
  ...["B", "B/s", "FLOP", "FLOP/s", "Hz"].map((unit) => [unit, [1, 1000, prefixed(unit)]]),
]);
const PLURALS = /^(cycle|word|byte|token|step|tick|second|minute|hour|day|week|month|year)s$/;
const GROUPED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 16 });

function isScaled(unit) {
  return SCALES.has(unit);
}

function unitIsWord(unit) {
  return Boolean(unit) && !isScaled(unit) && !["%", "x", "#"].includes(unit);
}

// Every digit before the point, and at least `digits` in all.
function plain(number, digits) {
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) {
    return Number(number.toPrecision(digits)).toExponential();
  }
  const rounded = size >= 10 ** (digits - 1) ? Math.round(number) : number.toPrecision(digits);
  return GROUPED.format(Number(rounded) + 0);
}

function scaled(number, unit, digits) {
  const [factor, step, names] = SCALES.get(unit);
  if (number === 0) {
    return unit === "iB" ? "0 B" : `0 ${unit}`;
  }
  let value = number * factor;
  let index = 0;
  for (; index + 1 < names.length && Math.round(Math.abs(value)) >= step; index++) {
    value /= step;
  }
  return `${plain(value, digits)} ${names[index]}`;
}

function percentage(fraction) {
  const tenths = Math.round(fraction * 1000);
  if (tenths === 0 && fraction !== 0) {
    return fraction > 0 ? "<0.1%" : ">-0.1%";
  }
  const whole = Math.abs(tenths) >= 1000 || tenths === 0;
  return (whole ? plain(tenths / 10, 3) : (tenths / 10).toFixed(1)) + "%";
}

// A number that has only a few decimals was most likely typed, and keeps them all. A fraction of a
// cycle is only ever an estimate.
function unscaled(number, unit, digits) {
  const isShort = Math.abs(number) <= 1e12 && Number(number.toFixed(3)) === number;
  return plain(number, isShort && unit !== "cycles" ? 15 : digits);
}

function quantity(number, unit, digits = 3) {
  if (!Number.isFinite(number)) {
    return "-";
  }
  if (isScaled(unit)) {
    return scaled(number, unit, digits);
  }
  if (unit === "%") {
    return percentage(number);
  }
  if (unit === "#") {
    return String(number);
  }
  if (unit === "x") {
    return number.toFixed(Math.abs(number) < 10 ? 2 : 1) + "x";
  }
  const text = unscaled(number, unit, digits);
  return unit ? `${text} ${text === "1" ? unit.replace(PLURALS, "$1") : unit}` : text;
}

// For a column whose heading has the unit, where that is a word.
function bareQuantity(number, unit) {
  return unitIsWord(unit) && Number.isFinite(number)
    ? unscaled(number, unit, 3)
    : quantity(number, unit);
}

// "1.5 ms" as a number of `unit`, or NaN. A bare "1,500" is in `bareUnit`.
function parseQuantity(text, unit, bareUnit = unit) {
  const plainText = text.replace(/,(?=\d{3})/g, "").replace(/[µμ]/, "u");
  const [, number, typed] = plainText.match(/^\s*(-?[\d.]+(?:e[-+]?\d+)?)\s*(.*?)\s*$/) || [];
  const own = typed || bareUnit;
  const ratio =
    TIMES.includes(own) && TIMES.includes(unit) && SCALES.get(own)[0] / SCALES.get(unit)[0];
  return Number(number) * (own === unit ? 1 : ratio || NaN);
}

// Enough digits to tell neighbouring moments on a timeline apart.
function exactQuantity(number, unit) {
  return quantity(number, unit, 9);
}

// About `count` multiples of 1, 2 or 5 times a power of ten.
function roundTicks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.max(0, Math.floor(high / step + 1e-9) - first + 1) || 0;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(15)));
}
