// The timeline: a canvas of rows under a time axis, with zoom, pan and hover.
/* global element, card, list, printable, showTip, hideTip, exactQuantity, isScaled, roundTicks */
/* global legend, makeRows, MARKS */
/* exported drawTimeline */

const FRAME = { axis: 22, widestGutter: 170, tickSpacing: 110 };
const FONT = "11px system-ui, sans-serif";
const INKS = ["text", "faint", "rule", "critical", "waiting", "fault", "counter", "on-span"];
const LONGEST_WRITTEN_NAME = 120;
const ZOOM_STEP = 1.6;
const DEEPEST_ZOOM = 1e9;

function extentOf(timeline) {
  const extent = { first: Infinity, last: -Infinity, whole: true };
  const include = (time) => {
    extent.first = Math.min(extent.first, time);
    extent.last = Math.max(extent.last, time);
    extent.whole = extent.whole && Number.isInteger(time);
  };
  for (const track of list(timeline.tracks)) {
    track.start.forEach((start, span) => {
      include(start);
      include(start + track.duration[span]);
    });
  }
  list(timeline.counters).forEach((counter) => counter.time.forEach(include));
  extent.last = extent.last > extent.first ? extent.last : extent.first + 1;
  return extent;
}

class TimelineView {
  constructor(timeline, rows) {
    Object.assign(this, { timeline, rows, extent: extentOf(timeline), left: 0, right: 1 });
    [this.from, this.to] = [this.extent.first, this.extent.last];
    this.canvas = element("canvas", { tabindex: 0, role: "img", "aria-label": timeline.title });
    this.range = element("span", "faint range");
    this.pen = this.canvas.getContext("2d");
    this.height = FRAME.axis;
    for (const row of rows) {
      row.top = this.height + row.gap;
      this.height = row.top + row.height;
    }
    this.canvas.style.height = `${this.height}px`;
  }

  x(time) {
    return this.left + ((time - this.from) * (this.right - this.left)) / (this.to - this.from);
  }

  time(x) {
    return this.from + ((x - this.left) * (this.to - this.from)) / (this.right - this.left);
  }

  // Writes as much of a text as fits, or nothing where too little would.
  write(text, x, y, room) {
    const whole = printable(text.slice(0, LONGEST_WRITTEN_NAME));
    const width = this.pen.measureText(whole).width;
    const fitting = Math.floor((whole.length * room) / width) - 2;
    if (width <= room || fitting >= 3) {
      this.pen.fillText(width <= room ? whole : whole.slice(0, fitting) + "…", x, y, room);
    }
  }

  show(from, length) {
    const { first, last } = this.extent;
    this.from = Math.max(first, Math.min(from, last - length));
    this.to = Math.min(last, this.from + length);
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.paint());
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    const all = this.extent.last - this.extent.first;
    const least = this.extent.whole ? Math.min(all, 2) : all / DEEPEST_ZOOM;
    const length = Math.max(least, Math.min(all, (this.to - this.from) / factor));
    this.show(around - ((around - this.from) * length) / (this.to - this.from), length);
  }

  pan(pixels) {
    this.show(this.time(this.left + pixels), this.to - this.from);
  }

  prepare() {
    const { canvas, pen } = this;
    const style = getComputedStyle(canvas);
    const names = INKS.concat([0, 1, 2, 3, 4, 5].map((i) => `span-${i}`));
    this.ink = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.right = canvas.clientWidth;
    canvas.width = Math.round(this.right * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    pen.textBaseline = "middle";
    const texts = this.rows.flatMap((row) => [row.name, row.caption || ""]);
    const widest = Math.max(...texts.map((text) => pen.measureText(printable(text)).width));
    this.left = Math.ceil(Math.min(widest + 12, FRAME.widestGutter, this.right / 3));
  }

  paintAxis() {
    const unit = isScaled(this.timeline.unit) ? this.timeline.unit : "";
    const count = Math.max(2, (this.right - this.left) / FRAME.tickSpacing);
    for (const tick of roundTicks(this.from, this.to, count, this.extent.whole ? 1 : 0)) {
      const x = Math.round(this.x(tick));
      this.pen.fillStyle = this.ink.rule;
      this.pen.fillRect(x, 4, 1, this.height);
      this.pen.fillStyle = this.ink.faint;
      this.write(exactQuantity(tick, unit), x + 4, FRAME.axis / 2, this.right - x - 4);
    }
  }

  paint() {
    this.prepare();
    this.paintAxis();
    for (const row of this.rows) {
      this.pen.fillStyle = this.ink.text;
      this.write(row.name, 0, row.top + 7, this.left - 8);
      this.pen.fillStyle = this.ink.faint;
      this.write(row.caption || "", 0, row.top + (row.name ? 22 : row.height / 2), this.left - 8);
      row.paint(this.pen, this);
    }
    const { unit } = this.timeline;
    const end = (time, shown) => exactQuantity(this.extent.whole ? Math.round(time) : time, shown);
    const text = `${end(this.from, isScaled(unit) ? unit : "")} to ${end(this.to, unit)}`;
    this.range.textContent = printable(text);
  }

  hover(event) {
    const { offsetX: x, offsetY: y } = event;
    const row = this.rows.find((other) => y >= other.top && y < other.top + other.height);
    const slack = this.time(2) - this.time(0);
    const lines = row && x >= this.left && row.describe(this.time(x), y, slack);
    if (lines) {
      showTip(event, ...lines);
    } else {
      hideTip();
    }
  }
}

function listenToPointer(view) {
  const { canvas } = view;
  let draggedFrom = null;
  canvas.addEventListener("pointerdown", (event) => {
    draggedFrom = event.clientX;
    canvas.setPointerCapture(event.pointerId);
    hideTip();
  });
  canvas.addEventListener("lostpointercapture", () => (draggedFrom = null));
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("pointermove", (event) => {
    if (draggedFrom === null) {
      view.hover(event);
    } else {
      view.pan(draggedFrom - event.clientX);
      draggedFrom = event.clientX;
    }
  });
  canvas.addEventListener("dblclick", (event) =>
    view.zoom(ZOOM_STEP ** 2, view.time(event.offsetX)),
  );
}

function listenToWheel(view) {
  const onWheel = (event) => {
    const showsAll = view.from <= view.extent.first && view.to >= view.extent.last;
    if (event.offsetX < view.left || (showsAll && event.deltaY > 0 && !event.ctrlKey)) {
      return; // the page scrolls
    }
    event.preventDefault();
    hideTip();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan(event.deltaX);
    } else {
      const notches = event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 150 : 4);
      view.zoom(ZOOM_STEP ** -notches, view.time(event.offsetX));
    }
  };
  view.canvas.addEventListener("wheel", onWheel, { passive: false });
}

// Each has a button's text, its keys, and what it does. W, A, S and D are as in Perfetto.
function actionsOn(view) {
  return [
    ["Zoom in", ["+", "=", "w"], () => view.zoom(ZOOM_STEP)],
    ["Zoom out", ["-", "s"], () => view.zoom(1 / ZOOM_STEP)],
    ["Show all", ["0", "Escape"], () => view.zoom(0)],
    ["", ["ArrowLeft", "a"], () => view.pan(-view.right / 8)],
    ["", ["ArrowRight", "d"], () => view.pan(view.right / 8)],
  ];
}

function drawControls(view) {
  const actions = actionsOn(view);
  view.canvas.addEventListener("keydown", (event) => {
    const action = actions.find(([, keys]) => keys.includes(event.key));
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action[2]();
    }
  });
  const buttons = actions
    .filter(([name]) => name)
    .map(([name, , act]) => {
      const button = element("button", {}, name);
      button.addEventListener("click", act);
      return button;
    });
  const marks = MARKS.map((name, mark) => [name, `var(--${name.split(" ")[0]})`, mark]).filter(
    ([name, , mark]) =>
      name && list(view.timeline.tracks).some((track) => track.mark.includes(mark)),
  );
  const help = element("span", "faint", "Scroll to zoom, drag to pan.");
  return element("div", "controls", buttons, help, legend(marks), view.range);
}

function drawTimeline(timeline) {
  const { rows, omitted } = makeRows(timeline);
  if (!rows.length) {
    return null;
  }
  const view = new TimelineView(timeline, rows);
  listenToPointer(view);
  listenToWheel(view);
  new ResizeObserver(() => view.paint()).observe(view.canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.paint());
  const omission = `${omitted} more rows are left out; --trace writes them all.`;
  return card(
    timeline.title,
    drawControls(view),
    view.canvas,
    omitted > 0 && element("p", "faint", omission),
  );
}
