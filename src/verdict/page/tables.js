// Sortable tables, and source with figures beside its lines.
/* global element, list, quantity, unitIsWord */
/* exported drawTable, drawSource */

const ROWS_AT_FIRST = 25;
const LINES_SHOWN_WHOLE = 300;
const LINES_OF_CONTEXT = 3;
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

function heading(column) {
  const needsUnit = unitIsWord(column.unit) && !column.label.includes(column.unit);
  return needsUnit ? `${column.label} (${column.unit})` : column.label;
}

function cellText(row, column) {
  const value = row[column.key];
  if (typeof value !== "number") {
    return value;
  }
  const ownUnit = row.units && row.units[column.key];
  return quantity(value, ownUnit || (unitIsWord(column.unit) ? "" : column.unit));
}

function isEmpty(value) {
  return value === null || value === undefined || value === "";
}

// Empty cells come last either way.
function sortedRows(rows, key, sign) {
  return rows.slice().sort((leftRow, rightRow) => {
    const [left, right] = [leftRow[key], rightRow[key]];
    if (isEmpty(left) || isEmpty(right)) {
      return isEmpty(left) - isEmpty(right);
    }
    const numbers = typeof left === "number" && typeof right === "number";
    return sign * (numbers ? left - right : NATURAL_ORDER.compare(left, right));
  });
}

function drawTable(section) {
  let rows = list(section.rows);
  let limit = rows.length > 2 * ROWS_AT_FIRST ? ROWS_AT_FIRST : Infinity;
  const columns = list(section.columns).filter((column) =>
    rows.some((row) => !isEmpty(row[column.key])),
  );
  const kinds = columns.map((column) =>
    rows.some((row) => typeof row[column.key] === "number") ? "number" : "",
  );
  const body = element("tbody", {});
  const more = element("button", "more");
  const drawRow = (row) =>
    element(
      "tr",
      {},
      columns.map((column, i) => element("td", kinds[i], cellText(row, column))),
    );
  const redraw = () => {
    body.replaceChildren(...rows.slice(0, limit).map(drawRow));
    more.hidden = rows.length <= limit;
    more.textContent = `Show more (${quantity(limit)} of ${quantity(rows.length)} rows)`;
  };
  const headings = columns.map((column, i) =>
    element("th", kinds[i], element("button", {}, heading(column))),
  );
  headings.forEach((cell, i) =>
    cell.addEventListener("click", () => {
      const was = cell.getAttribute("aria-sort");
      const descending = was ? was === "ascending" : kinds[i] === "number";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sortedRows(rows, columns[i].key, descending ? -1 : 1);
      redraw();
    }),
  );
  more.addEventListener("click", () => {
    limit *= 8;
    redraw();
  });
  redraw();
  const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  return [element("div", "scrolls", table), more];
}

// A cell is shaded by its share of the greatest in its column.
function heatCell(row, column, greatest) {
  const cell = element("td", "number heat", row && row[column.key] !== 0 && cellText(row, column));
  if (row && row[column.key] > 0) {
    cell.style.setProperty("--heat", row[column.key] / greatest);
  }
  return cell;
}

function drawSource(section) {
  const lines = String(section.text || "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  const columns = list(section.columns).slice(1);
  const rows = new Map(list(section.rows).map((row) => [row.line, row]));
  const greatest = columns.map((column) =>
    list(section.rows).reduce((most, row) => Math.max(most, row[column.key] || 0), 0),
  );
  const offsets = Array.from({ length: 2 * LINES_OF_CONTEXT + 1 }, (_, i) => i - LINES_OF_CONTEXT);
  const isShown = (number) =>
    lines.length <= LINES_SHOWN_WHOLE || offsets.some((offset) => rows.has(number + offset));
  const body = element("tbody", {});
  lines.forEach((line, index) => {
    const number = index + 1;
    if (isShown(number)) {
      const figures = columns.map((column, i) => heatCell(rows.get(number), column, greatest[i]));
      const code = element("td", "code", line.replace(/\t/g, "    "));
      const kind = number > 1 && !isShown(number - 1) ? "after-gap" : "";
      body.append(element("tr", kind, figures, element("td", "number faint", number), code));
    }
  });
  const headings = [...columns.map(heading), "line", ""].map((text) =>
    element("th", "number", text),
  );
  const head = element("thead", {}, element("tr", {}, headings));
  return element("div", "scrolls", element("table", "source", head, body));
}
