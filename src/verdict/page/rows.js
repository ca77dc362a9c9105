// The rows of a timeline: tracks of spans, and counters. Each paints itself on a canvas for a view,
// and says what lies at a place, as a pick: its times, its rows of pixels, and the lines of its tip.
// The keys walk along lanes, whose items are in order of time. A counter is one lane of samples.
//
// A frame costs about as much as the canvas has pixels, however many spans there are: those that
// share a pixel are stepped over by binary search, and painted as one.
/* global list, quantity, exactQuantity, unitIsWord */
/* exported MARKS, makeRows, firstIndex */

const MARKS = ["", "critical path", "waiting", "fault"];
const MARK_INKS = ["", "critical", "waiting", "fault"];
const SPAN_COLOURS = 6;
const LANE = { tallest: 22, shortest: 3, labelled: 11, roomForAll: 400, tallestTrack: 240 };
const COUNTER_HEIGHT = 34;
const ROW_GAP = 10;
const MOST_ROWS = 120;
const INSTANT = { width: 7, faultWidth: 10, mostListed: 4 };
const WIDEST_THIN_SPAN = 3;
const NARROWEST_WAIT = 0.25; // pixels; with all narrower ones painted, a busy device looks idle
const NARROWEST_LABELLED_SPAN = 14;

// The first index from `low` up to `high` at which `isPast` holds, or `high`.
function firstIndex(low, high, isPast) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// For each lane, the numbers of its spans in order of time.
function lanesOf(track, wanted) {
  const lanes = [];
  track.lane.forEach((lane, span) => {
    if (wanted(span)) {
      (lanes[lane] = lanes[lane] || []).push(span);
    }
  });
  return lanes;
}

function describeStretch(from, to, unit, length = to - from) {
  const [start, end, duration] = [from, to, length].map((time) => exactQuantity(time, unit));
  return length ? `${start} to ${end} (${duration})` : `at ${start}`;
}

class SpanLane {
  constructor(row, spans, number) {
    Object.assign(this, { row, spans, number, count: spans.length });
  }

  start(index) {
    return this.row.track.start[this.spans[index]];
  }

  end(index) {
    return this.row.end(this.spans[index]);
  }

  label(index) {
    return this.row.track.label[this.spans[index]];
  }

  name(index) {
    return this.row.timeline.labels.name[this.label(index)];
  }

  pick(index) {
    const { track, timeline, name, top, laneHeight: height } = this.row;
    const [span, from, to] = [this.spans[index], this.start(index), this.end(index)];
    const lines = [
      this.name(index),
      timeline.labels.detail[this.label(index)],
      describeStretch(from, to, timeline.unit, track.duration[span]),
      [name, MARKS[track.mark[span]]].filter(Boolean).join(", "),
    ];
    return { lane: this, index, from, to, top: top + this.number * height, height, lines };
  }

  // What takes no time comes first, as it could not be reached otherwise.
  pickAt(time, slack) {
    const first = firstIndex(0, this.count, (at) => this.end(at) >= time - slack);
    const past = firstIndex(first, this.count, (at) => this.start(at) > time + slack);
    const near = Array.from({ length: past - first }, (_, i) => first + i);
    const instants = near.filter((at) => this.start(at) === this.end(at));
    const under = near.find((at) => this.start(at) <= time && time < this.end(at));
    if (!instants.length) {
      return near.length ? this.pick(under === undefined ? first : under) : this.gapBefore(first);
    }
    const pick = this.pick(instants[0]);
    const others = instants.slice(1, INSTANT.mostListed).map((at) => `then ${this.name(at)}`);
    return { ...pick, lines: [...pick.lines, ...others] };
  }

  gapBefore(index) {
    if (index === 0 || index === this.count) {
      return null;
    }
    const [from, to] = [this.end(index - 1), this.start(index)];
    const lines = [
      `${this.row.name}: a gap`,
      describeStretch(from, to, this.row.timeline.unit),
      `after ${this.name(index - 1)}`,
      `before ${this.name(index)}`,
    ];
    return { ...this.pick(index), from, to, lines, isGap: true };
  }
}

class TrackRow {
  constructor(timeline, track, colourOf, gap) {
    Object.assign(this, { timeline, track, colourOf, gap, name: track.name });
    this.lanes = Array.from(
      lanesOf(track, () => true),
      (spans = [], i) => new SpanLane(this, spans, i),
    );
    this.instantLanes = lanesOf(track, (span) => !track.duration[span]);
    // These are painted again on top, so that none is lost among its neighbours.
    this.urgentLanes = lanesOf(track, (span) => ["critical", "fault"].includes(this.markInk(span)));
  }

  setLaneHeight(wanted) {
    this.laneHeight = Math.min(wanted, LANE.tallestTrack / this.lanes.length);
    this.height = Math.max(LANE.labelled + 3, this.laneHeight * this.lanes.length);
  }

  markInk(span) {
    return MARK_INKS[this.track.mark[span]];
  }

  end(span) {
    return this.track.start[span] + this.track.duration[span];
  }

  paint(pen, view) {
    const stride = Math.ceil(1 / this.laneHeight); // lanes thinner than a pixel are sampled
    this.lanes.forEach(
      ({ spans }, lane) => lane % stride === 0 && this.paintLane(pen, view, spans, lane),
    );
    this.urgentLanes.forEach((spans, lane) => this.paintLane(pen, view, spans, lane));
    this.instantLanes.forEach((spans, lane) => this.paintInstants(pen, view, spans, lane));
  }

  // What takes no time is a wedge over its neighbours. A fault, such as a stuck wait, is a bar.
  paintInstants(pen, view, spans, lane) {
    const { start, label } = this.track;
    const top = this.top + lane * this.laneHeight;
    const isLast = (span) => span === this.lanes[lane].spans[this.lanes[lane].count - 1];
    let lastX = -Infinity;
    for (const span of spans.filter((one) => start[one] >= view.from && start[one] <= view.to)) {
      const x = Math.round(view.x(start[span]));
      if (this.markInk(span) === "fault") {
        pen.fillStyle = view.ink.fault;
        pen.fillRect(x - INSTANT.faultWidth / 2, top, INSTANT.faultWidth, this.laneHeight - 1);
        pen.fillStyle = view.ink.error;
        const [name, left] = [this.timeline.labels.name[label[span]], x + INSTANT.faultWidth];
        view.write(isLast(span) ? name : "", left, top + this.laneHeight / 2, view.right - left);
      } else if (x >= lastX + INSTANT.width) {
        pen.fillStyle = view.ink.text;
        const half = INSTANT.width / 2;
        pen.fill(
          new Path2D(`M${x - half} ${top}h${INSTANT.width}l${-half} ${this.laneHeight / 2}`),
        );
        lastX = x;
      }
    }
  }

  // The boxes to paint for a lane, in whole pixels. Thin neighbours of one colour become one box.
  boxesOf(view, spans) {
    const { start, duration, label } = this.track;
    const boxes = [];
    let last = {};
    let i = firstIndex(0, spans.length, (at) => this.end(spans[at]) >= view.from);
    while (i < spans.length && start[spans[i]] <= view.to) {
      const span = spans[i];
      const ink = this.markInk(span) || this.colourOf(label[span]);
      const left = Math.round(Math.max(view.left, view.x(start[span])));
      const right = Math.max(left + 1, Math.round(Math.min(view.right, view.x(this.end(span)))));
      const width = view.x(view.from + duration[span]) - view.left;
      const wide = width > WIDEST_THIN_SPAN;
      const isPainted = ink !== "waiting" || width >= NARROWEST_WAIT;
      if (isPainted && !wide && !last.wide && last.ink === ink && last.right >= left) {
        last.right = right;
      } else if (isPainted) {
        boxes.push((last = { span, ink, left, right, wide }));
      }
      const covered = view.time(right);
      const shows = (at) => this.end(spans[at]) > covered || start[spans[at]] >= covered;
      i = firstIndex(i + 1, spans.length, shows);
    }
    return boxes;
  }

  paintLane(pen, view, spans, lane) {
    const top = this.top + lane * this.laneHeight;
    const height = Math.max(1, this.laneHeight - (this.laneHeight > LANE.shortest ? 1 : 0));
    for (const { span, ink, left, right, wide } of this.boxesOf(view, spans)) {
      pen.fillStyle = view.ink[ink];
      pen.fillRect(left, top, right - left - (wide ? 1 : 0), height);
      if (wide && right - left >= NARROWEST_LABELLED_SPAN && height >= LANE.labelled) {
        pen.fillStyle = view.ink[ink === "waiting" ? "faint" : "on-span"];
        const name = this.timeline.labels.name[this.track.label[span]];
        view.write(name, left + 3, top + height / 2, right - left - 5);
      }
    }
  }

  pickAt(time, y, slack) {
    const number = Math.floor((y - this.top) / this.laneHeight);
    return this.lanes[Math.min(number, this.lanes.length - 1)].pickAt(time, slack);
  }
}

class CounterRow {
  constructor(timeline, counter, underTrack) {
    Object.assign(this, {
      timeline,
      counter,
      height: COUNTER_HEIGHT,
      gap: underTrack ? 3 : ROW_GAP,
    });
    this.ceiling = counter.value.reduce((most, value) => Math.max(most, value), counter.capacity);
    this.lanes = [this];
    this.count = counter.time.length;
    this.name = underTrack ? "" : counter.name;
    const ceiling = quantity(this.ceiling, unitIsWord(counter.unit) ? "" : counter.unit);
    this.caption = counter.capacity === this.ceiling ? `in use, of ${ceiling}` : `up to ${ceiling}`;
  }

  sampleAt(time) {
    return firstIndex(0, this.counter.time.length, (at) => this.counter.time[at] > time) - 1;
  }

  // Each column of pixels shows its mean over time, and more faintly its peak.
  paint(pen, view) {
    const { time, value, capacity } = this.counter;
    const floor = this.top + this.height;
    const scale = this.height / (this.ceiling || 1);
    const columns = [];
    let i = this.sampleAt(view.from);
    pen.fillStyle = view.ink.counter;
    for (let x = view.left; x < view.right; x++) {
      const [from, to] = [view.time(x), view.time(x + 1)];
      let [peak, sum, since] = [value[i] || 0, 0, from];
      for (; time[i + 1] < to; since = time[++i]) {
        sum += (value[i] || 0) * (time[i + 1] - since);
        peak = Math.max(peak, value[i + 1]);
      }
      const mean = (sum + (value[i] || 0) * (to - since)) / (to - from);
      columns.push({ peak, mean });
    }
    for (const [key, opacity] of [
      ["peak", 0.35],
      ["mean", 1],
    ]) {
      pen.globalAlpha = opacity;
      columns.forEach((column, x) => pen.fillRect(view.left + x, floor, 1, -column[key] * scale));
    }
    if (capacity > 0) {
      pen.fillStyle = view.ink.rule;
      pen.fillRect(view.left, floor - capacity * scale - 1, view.right - view.left, 1);
    }
  }

  start(index) {
    return this.counter.time[index];
  }

  end(index) {
    return this.counter.time[Math.min(index + 1, this.count - 1)];
  }

  pick(index) {
    const { name, unit, capacity, value } = this.counter;
    const [from, to] = [this.start(index), this.end(index)];
    const amount = quantity(value[index], unit);
    const lines = [
      name,
      capacity ? `${amount} of ${quantity(capacity, unit)}` : amount,
      to > from
        ? describeStretch(from, to, this.timeline.unit)
        : `from ${exactQuantity(from, this.timeline.unit)}`,
    ];
    return { lane: this, index, from, to, top: this.top, height: this.height, lines };
  }

  pickAt(time) {
    return this.sampleAt(time) < 0 ? null : this.pick(this.sampleAt(time));
  }
}

// "alu 0" and "alu 1" are slots of one engine, and are drawn close together.
function engineOf(track) {
  return track.name.replace(/ \d+$/, " ");
}

// Where many spans share few names, as operations do, colour tells the names apart.
function makeTrackRows(timeline) {
  const tracks = list(timeline.tracks).filter((track) => track.start.length);
  const spanCount = tracks.reduce((sum, track) => sum + track.start.length, 0);
  const numbers = new Map();
  const nameNumbers = timeline.labels.name.map((name) => {
    numbers.set(name, numbers.has(name) ? numbers.get(name) : numbers.size);
    return numbers.get(name);
  });
  const inks = Array.from({ length: SPAN_COLOURS }, (_, i) => `span-${i}`);
  const byName = numbers.size * 8 <= spanCount;
  return tracks.slice(0, MOST_ROWS).map((track, i) => {
    const colourOf = (label) => inks[(byName ? nameNumbers[label] : i) % SPAN_COLOURS];
    const continues = i > 0 && engineOf(tracks[i - 1]) === engineOf(track);
    return new TrackRow(timeline, track, colourOf, continues ? 0 : ROW_GAP);
  });
}

// A counter with a track's name goes under that track. Also gives how many rows were left out.
function makeRows(timeline) {
  const tracks = makeTrackRows(timeline);
  const laneCount = tracks.reduce((sum, row) => sum + row.lanes.length, 0);
  const laneHeight = Math.floor(LANE.roomForAll / laneCount);
  const counters = new Set(
    list(timeline.counters).filter((counter) => counter.value.some(Boolean)),
  );
  const wanted = counters.size + list(timeline.tracks).filter((track) => track.start.length).length;
  const rows = tracks.flatMap((row) => {
    row.setLaneHeight(Math.max(LANE.shortest, Math.min(LANE.tallest, laneHeight)));
    const counter = [...counters].find((other) => other.name === row.name);
    return counters.delete(counter) ? [row, new CounterRow(timeline, counter, true)] : [row];
  });
  const others = [...counters].slice(0, MOST_ROWS);
  const shown = rows.concat(others.map((counter) => new CounterRow(timeline, counter, false)));
  shown.splice(MOST_ROWS);
  return { rows: shown, omitted: wanted - shown.length };
}
