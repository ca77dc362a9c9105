// Working the timeline: by mouse, by touch and by keys; a typed range, and a search by name.
/* global element, card, list, quantity, parseQuantity, isScaled, unitIsWord */
/* global hideHoverTip, legend, makeRows, MARKS, TimelineView */
/* exported drawTimeline */

const ZOOM_STEP = 1.6;
const FARTHEST_TAP_PIXELS = 6; // a finger that moves less has not dragged
const SLACK_PIXELS = { mouse: 3, touch: 12 };

// One pointer drags. Two pinch: the times under them stay under them.
function listenToPointers(view) {
  const { canvas } = view;
  const places = new Map();
  let travelled = 0;
  const grip = () => {
    const xs = [...places.values()];
    const spread = xs.length > 1 ? Math.max(20, Math.abs(xs[0] - xs[1])) : 1;
    return { middle: xs.reduce((sum, x) => sum + x) / xs.length, spread };
  };
  const pickUnder = (event) =>
    view.pickAt(
      event.offsetX,
      event.offsetY,
      SLACK_PIXELS[event.pointerType] || SLACK_PIXELS.touch,
    );
  canvas.addEventListener("pointerdown", (event) => {
    travelled = places.size ? Infinity : 0;
    places.set(event.pointerId, event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!places.has(event.pointerId)) {
      view.hover(event, pickUnder(event));
      return;
    }
    const before = grip();
    travelled += Math.abs(event.offsetX - places.get(event.pointerId));
    places.set(event.pointerId, event.offsetX);
    const after = grip();
    view.zoom(after.spread / before.spread, view.time(before.middle));
    view.pan(before.middle - after.middle);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (travelled < FARTHEST_TAP_PIXELS) {
      view.select(pickUnder(event));
    }
  });
  canvas.addEventListener("lostpointercapture", (event) => places.delete(event.pointerId));
  canvas.addEventListener("pointerleave", hideHoverTip);
  addEventListener("pointerdown", ({ target }) => {
    if (view.selected && !canvas.parentNode.contains(target)) {
      view.select(null);
    }
  });
  canvas.addEventListener("dblclick", (event) =>
    view.zoom(ZOOM_STEP ** 2, view.time(event.offsetX)),
  );
}

// The plain wheel always scrolls the page. A pinch on a touchpad comes as the wheel with Ctrl.
function listenToWheel(view) {
  const onWheel = (event) => {
    if (event.ctrlKey || event.metaKey) {
      const notches = event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3);
      view.zoom(ZOOM_STEP ** -notches, view.time(event.offsetX));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan(event.deltaX || event.deltaY);
    } else {
      return;
    }
    event.preventDefault();
  };
  view.canvas.addEventListener("wheel", onWheel, { passive: false });
}

// W, A, S and D are as in Perfetto.
function listenToKeys(view) {
  const pan = (sign) => view.pan((sign * view.right) / 8);
  const sideways = (sign) => (view.selected || view.showsAll() ? view.step(sign, 0) : pan(sign));
  const actions = [
    [["+", "=", "w"], () => view.zoom(ZOOM_STEP)],
    [["-", "s"], () => view.zoom(1 / ZOOM_STEP)],
    [["0", "home"], () => view.zoom(0)],
    [["escape"], () => (view.selected ? view.select(null) : view.zoom(0))],
    [["a"], () => pan(-1)],
    [["d"], () => pan(1)],
    [["arrowleft"], () => sideways(-1)],
    [["arrowright"], () => sideways(1)],
    [["arrowup"], () => view.step(0, -1)],
    [["arrowdown"], () => view.step(0, 1)],
    [["enter", " "], () => view.step(0, 0)],
  ];
  view.canvas.addEventListener("keydown", (event) => {
    const action = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action[1]();
    }
  });
}

function drawButtons(view) {
  const factors = { "Zoom in": ZOOM_STEP, "Zoom out": 1 / ZOOM_STEP, "Show all": 0 };
  return Object.entries(factors).map(([name, factor]) => {
    const button = element("button", {}, name);
    button.addEventListener("click", () => view.zoom(factor));
    return button;
  });
}

// Shows what is in view, and takes another range. Either end may be typed first.
function drawRange(view) {
  const { unit } = view.timeline;
  const fields = ["from", "to"].map((name) => element("input", { "aria-label": `Show ${name}` }));
  view.canvas.addEventListener("painted", () =>
    [view.from, view.to].forEach((time, i) => {
      const shown = view.extent.whole && !isScaled(unit) ? Math.round(time) : time;
      const digits =
        4 + Math.max(0, Math.floor(Math.log10(Math.abs(time) / (view.to - view.from))));
      fields[i].value = quantity(shown, isScaled(unit) ? unit : "", Math.min(digits, 15));
      fields[i].removeAttribute("aria-invalid");
    }),
  );
  const apply = ({ target }) => {
    const shownUnit = isScaled(unit) ? quantity(view.to, unit).split(" ")[1] : unit;
    const [from, to] = fields.map((field) => parseQuantity(field.value, unit, shownUnit));
    if (to > from && to > view.extent.first && from < view.extent.last) {
      view.show(from, Math.min(to, view.extent.last) - Math.max(from, view.extent.first));
    } else {
      target.setAttribute("aria-invalid", "true");
    }
  };
  fields.forEach((field) => field.addEventListener("change", apply));
  return element("span", "range", fields[0], " to ", fields[1], unitIsWord(unit) && ` ${unit}`);
}

function drawSearch(view) {
  const field = element("input", {
    type: "search",
    placeholder: "Find by name",
    "aria-label": "Find a span by name; Enter goes to the next",
  });
  const count = element("span", { class: "faint found", role: "status" });
  let matches = [];
  let at = 0;
  const go = (step) => {
    at = (at + step + matches.length) % matches.length || 0;
    const place = `${quantity(at + 1)} of ${quantity(matches.length)}`;
    count.textContent = matches.length ? place : field.value && "none";
    view.reveal(matches.length ? matches[at].lane.pick(matches[at].index) : null);
  };
  field.addEventListener("input", () => {
    const wanted = field.value.trim().toLowerCase();
    matches = wanted ? view.spansNamed((name) => name.toLowerCase().includes(wanted)) : [];
    go(-at);
  });
  field.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && go(event.shiftKey ? -1 : 1),
  );
  return element("span", "search", field, " ", count);
}

// For a table: what a click on a row does, or null where the timeline has nothing for it. A row
// stands for the span of its name, or else for the stretch from its `start`.
function linkerTo(view) {
  const names = new Set(view.timeline.labels.name);
  const { unit } = view.timeline;
  return (row, columns) => {
    const time = (key) => {
      const own = (columns.find((column) => column.key === key) || {}).unit;
      return parseQuantity(`${row[key]} ${isScaled(own) ? own : ""}`, unit);
    };
    const [name, start, length] = [row[columns[0].key], time("start"), time("seconds")];
    const isInView = start + length > view.extent.first && start < view.extent.last;
    if (!names.has(name) && !isInView) {
      return null;
    }
    const merit = ({ lane, index }) => {
      const [from, to] = [lane.start(index), lane.end(index)];
      return Number.isNaN(start) ? to - from : -Math.abs(from - start);
    };
    return () => {
      view.canvas.scrollIntoView({ block: "nearest" });
      view.canvas.focus({ preventScroll: true });
      const spans = names.has(name) ? view.spansNamed((other) => other === name) : [];
      const best = spans.reduce(
        (one, other) => (merit(other) > merit(one) ? other : one),
        spans[0],
      );
      view.reveal(best ? best.lane.pick(best.index) : view.stretch(start, start + length));
    };
  };
}

// Gives the card, and the function that links a table's row to it.
function drawTimeline(timeline) {
  const { rows, omitted } = makeRows(timeline);
  if (!rows.length) {
    return {};
  }
  const view = new TimelineView(timeline, rows);
  listenToPointers(view);
  listenToWheel(view);
  listenToKeys(view);
  new ResizeObserver(() => view.paint()).observe(view.canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.paint());
  const marks = MARKS.map((name, mark) => [name, `var(--${name.split(" ")[0]})`, mark]).filter(
    ([name, , mark]) => name && list(timeline.tracks).some((track) => track.mark.includes(mark)),
  );
  const help = "Tap or use the arrow keys for details. Pinch or Ctrl+scroll to zoom; drag to pan.";
  const omission = `${omitted} more rows are left out; --trace writes them all.`;
  return {
    linkRow: linkerTo(view),
    card: card(
      timeline.title,
      element("div", "controls", drawButtons(view), drawSearch(view), drawRange(view)),
      view.canvas,
      element("div", "controls", legend(marks), element("span", "faint", help)),
      omitted > 0 && element("p", "faint", omission),
    ),
  };
}
