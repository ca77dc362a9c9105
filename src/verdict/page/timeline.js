// The timeline's view: a canvas of rows under a time axis, the range in view, and what is selected.
/* global element, list, printable, showTip, pinTip, hideTip, hideHoverTip */
/* global exactQuantity, isScaled, roundTicks, firstIndex, MARKS */
/* exported TimelineView */

const FRAME = { axis: 22, widestGutter: 170, tickSpacing: 110 };
const FONT = "11px system-ui, sans-serif";
const INKS = [
  "text",
  "faint",
  "rule",
  "critical",
  "waiting",
  "fault",
  "error",
  "counter",
  "on-span",
];
const LONGEST_WRITTEN_NAME = 120;
const REVEALED = { leastPixels: 12, shareOfView: 0.3 };
const ROOM_AFTER_A_STUCK_WAIT = 0.5; // of the timeline, for its name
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
  const endsStuck = list(timeline.tracks).some((track) =>
    track.start.some((start, span) => start === extent.last && MARKS[track.mark[span]] === "fault"),
  );
  extent.last += endsStuck ? (extent.last - extent.first) * ROOM_AFTER_A_STUCK_WAIT : 0;
  return extent;
}

class TimelineView {
  constructor(timeline, rows) {
    Object.assign(this, { timeline, rows, extent: extentOf(timeline), left: 0, right: 1 });
    [this.from, this.to] = [this.extent.first, this.extent.last];
    this.canvas = element("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `${timeline.title}: the arrow keys go from span to span`,
    });
    this.lanes = rows.flatMap((row) => row.lanes).filter((lane) => lane.count);
    this.selected = null;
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

  // Writes as much of a text as fits, or nothing where too little would. The names of rows differ
  // at their ends, as "device 0, stream 7" does from the next.
  write(text, x, y, room, keepsEnd = false) {
    const whole = printable(text.slice(0, LONGEST_WRITTEN_NAME));
    const width = this.pen.measureText(whole).width;
    const fitting = Math.floor((whole.length * room) / width) - 2;
    if (width <= room || fitting >= 3) {
      const cut = keepsEnd ? "…" + whole.slice(-fitting) : whole.slice(0, fitting) + "…";
      this.pen.fillText(width <= room ? whole : cut, x, y, room);
    }
  }

  show(from, length) {
    const { first, last } = this.extent;
    this.from = Math.max(first, Math.min(from, last - length));
    this.to = Math.min(last, this.from + length);
    this.repaint();
  }

  showsAll() {
    return this.from <= this.extent.first && this.to >= this.extent.last;
  }

  repaint() {
    hideHoverTip();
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
    const count = Math.max(3, (this.right - this.left) / FRAME.tickSpacing);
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
      this.write(row.name, 0, row.top + 7, this.left - 8, true);
      this.pen.fillStyle = this.ink.faint;
      this.write(row.caption || "", 0, row.top + (row.name ? 22 : row.height / 2), this.left - 8);
      row.paint(this.pen, this);
    }
    this.paintSelection();
    this.canvas.dispatchEvent(new Event("painted"));
  }

  // Its tip follows it, and goes when it leaves the view.
  paintSelection() {
    if (!this.selected) {
      return;
    }
    const { from, to, top, height, lines } = this.selected;
    const [left, right] = [Math.max(this.left, this.x(from)), Math.min(this.right, this.x(to))];
    if (left > right + 1) {
      hideTip();
      return;
    }
    this.pen.strokeStyle = this.ink.text;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left - 1, top - 1, right - left + 1, height + 1);
    pinTip(this.canvas, left, top + height - 8, lines);
  }

  // A track named "idle" says why all others have a gap.
  idleAt(time) {
    const lane = this.lanes.find(({ row }) => row && row.name === "idle");
    const pick = lane && lane.pickAt(time, 0);
    return pick && !pick.isGap ? pick : null;
  }

  pickAt(x, y, slackPixels) {
    const row = this.rows.find((other) => y >= other.top && y < other.top + other.height);
    const slack = this.time(slackPixels) - this.time(0);
    const pick = row && x >= this.left - slackPixels ? row.pickAt(this.time(x), y, slack) : null;
    const idle = row && x >= this.left && (!pick || pick.isGap) && this.idleAt(this.time(x));
    return idle || pick;
  }

  stretch(from, to) {
    const idle = this.idleAt((from + to) / 2);
    const lines = [[from, to].map((time) => exactQuantity(time, this.timeline.unit)).join(" to ")];
    const isThatGap = idle && idle.to - idle.from > (to - from) * 0.99;
    return isThatGap
      ? idle
      : { from, to, top: FRAME.axis, height: this.height - FRAME.axis, lines };
  }

  hover(event, pick) {
    if (pick) {
      showTip(event.clientX, event.clientY, pick.lines);
    } else {
      hideHoverTip();
    }
  }

  select(pick) {
    this.selected = pick;
    hideTip();
    this.repaint();
  }

  // Selects it, after moving and zooming no more than it takes to see it.
  reveal(pick) {
    if (pick) {
      const [length, middle] = [pick.to - pick.from, (pick.from + pick.to) / 2];
      const isThin = length > 0 && this.x(pick.to) - this.x(pick.from) < REVEALED.leastPixels;
      const wanted = isThin ? length / REVEALED.shareOfView : Math.max(length, this.to - this.from);
      if (isThin || pick.from < this.from || pick.to > this.to) {
        this.show(middle - wanted / 2, wanted);
      }
    }
    this.select(pick);
  }

  // Goes along the lane, or to another. With nothing selected, it takes the first span in view.
  step(along, across) {
    const was = this.selected && this.selected.lane ? this.selected : null;
    const within = (number, count) => Math.max(0, Math.min(count - 1, number));
    const lane =
      this.lanes[was ? within(this.lanes.indexOf(was.lane) + across, this.lanes.length) : 0];
    const time = was ? (was.from + was.to) / 2 : this.from;
    const index =
      was && was.lane === lane
        ? was.index + along - (was.isGap && along > 0 ? 1 : 0)
        : firstIndex(0, lane.count, (at) => lane.end(at) >= time);
    const pick = lane.pick(within(index, lane.count));
    if (pick.to < this.from || pick.from > this.to) {
      this.show(pick.from - (this.to - this.from) / 2, this.to - this.from);
    }
    this.select(pick);
  }

  // In order of time. A task that is on several tracks counts once.
  spansNamed(isWanted) {
    const wanted = this.timeline.labels.name.map(isWanted);
    const found = new Map();
    for (const lane of this.lanes.filter(({ row }) => row)) {
      for (let index = 0; index < lane.count; index++) {
        const key = wanted[lane.label(index)] && `${lane.label(index)} ${lane.start(index)}`;
        if (key && !found.has(key)) {
          found.set(key, { lane, index });
        }
      }
    }
    const start = ({ lane, index }) => lane.start(index);
    return [...found.values()].sort((one, other) => start(one) - start(other));
  }
}
