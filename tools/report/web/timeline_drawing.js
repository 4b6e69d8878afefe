// Draws a window of a timeline on a canvas.
'use strict';

const activityColours = {
  'software overhead': '#8a94a1',
  'line transfers': '#56b4e9',
  copying: '#009e73',
  reduction: '#f0e442',
  'kernel copy': '#0072b2',
  queueing: '#d55e00',
  compute: '#cc79a7',
  idle: '#e4e7eb',
};

// Some parts of the critical path are no activity of a rank.
function activityColour(name) {
  return activityColours[name] ?? '#6a51a3';
}

// The rows of the ranks from `first` to `last`, in CSS pixels.
class TimelineLayout {
  static left = 64;
  static stepHeight = 18;

  constructor(timeline, width, first, last) {
    Object.assign(this, {width, first, last, left: TimelineLayout.left, right: width - 8});
    const count = last - first + 1;
    // A few ranks have room for their steps below their activities.
    const steps =
      count <= 8 ? timeline.tracks.slice(first, last + 1).flatMap(track => track.steps) : [];
    const depth = d3.max(steps, step => step.depth + 1);
    this.stepsHeight = depth ? TimelineLayout.stepHeight * depth + 6 : 0;
    this.barHeight = clamped(Math.floor(640 / count), 1, 28);
    this.rowHeight = this.stepsHeight + this.barHeight;
    if (this.barHeight >= 4) this.barHeight -= this.barHeight >= 12 ? 3 : 1;
    this.bottom = 4 + count * this.rowHeight + 4;
    this.height = this.bottom + 44;
  }

  get ranks() {
    return d3.range(this.first, this.last + 1);
  }
  barTop(rank) {
    return 4 + (rank - this.first) * this.rowHeight;
  }
  middle(rank) {
    return this.barTop(rank) + this.barHeight / 2;
  }
  rankAt(y) {
    return this.first + Math.floor((y - 4) / this.rowHeight);
  }
}

// The share of each column of pixels that each activity takes, at [column * activities + activity].
function activityShares(track, [from, until], columns) {
  const kinds = report.activityNames.length;
  const shares = new Float32Array(columns * kinds);
  const positionOf = time => clamped(((time - from) / (until - from)) * columns, 0, columns);
  for (
    let slice = track.sliceAt(from);
    slice < track.activities.length && track.bounds[slice] < until;
    ++slice
  ) {
    const start = positionOf(track.bounds[slice]);
    const end = positionOf(track.bounds[slice + 1]);
    for (let column = Math.floor(start); column < end; ++column) {
      shares[column * kinds + track.activities[slice]] +=
        Math.min(end, column + 1) - Math.max(start, column);
    }
  }
  return shares;
}

// Activities that share a column of pixels are stacked in it, so the area of a colour is its time.
function drawActivities(context, timeline, layout, x) {
  const ratio = context.getTransform().a;
  const [columns, height] = [(layout.right - layout.left) * ratio, layout.barHeight * ratio];
  const image = context.createImageData(columns, height);
  const pixels = new Uint32Array(image.data.buffer);
  const colours = new Uint32Array(
    Uint8Array.from(
      report.activityNames.flatMap(name => {
        const {r, g, b} = d3.rgb(activityColour(name));
        return [r, g, b, 255];
      }),
    ).buffer,
  );
  for (const rank of layout.ranks) {
    const shares = activityShares(timeline.tracks[rank], x.domain(), columns);
    pixels.fill(0);
    for (let column = 0; column < columns; ++column) {
      // Rounding differs from column to column, or an activity with a small share would never get a
      // pixel.
      let level = 0.01 + 0.98 * ((column * 0.618034) % 1);
      let y = 0;
      for (let activity = 0; activity < colours.length; ++activity) {
        level += height * shares[column * colours.length + activity];
        for (; y + 1 <= level; ++y) pixels[y * columns + column] = colours[activity];
      }
    }
    context.putImageData(image, layout.left * ratio, layout.barTop(rank) * ratio);
  }
}

// Writes the name inside the visible part of a span, if it fits.
function drawName(context, name, layout, [start, end], y) {
  const [left, right] = [Math.max(start, layout.left), Math.min(end, layout.right)];
  if (right - left > 6.5 * name.length + 8) context.fillText(name, left + 4, y);
}

function drawNames(context, track, rank, layout, x) {
  const [from, until] = x.domain();
  for (
    let slice = track.sliceAt(from);
    slice < track.activities.length && track.bounds[slice] < until;
    ++slice
  ) {
    const span = [x(track.bounds[slice]), x(track.bounds[slice + 1])];
    if (span[1] - span[0] < 30) continue;
    const name = report.activityNames[track.activities[slice]];
    context.fillStyle = d3.lab(activityColour(name)).l < 58 ? '#fff' : '#111';
    drawName(context, name, layout, span, layout.barTop(rank) + 8);
  }
  for (const step of layout.stepsHeight > 0 ? track.steps : []) {
    const top = layout.barTop(rank) + layout.barHeight + step.depth * TimelineLayout.stepHeight;
    const [left, right] = [step.from, step.until].map(time => clamped(x(time), 0, layout.width));
    context.fillStyle = '#f3ecdc';
    context.fillRect(left, top + 1, Math.max(0, right - left - 1), TimelineLayout.stepHeight - 2);
    context.fillStyle = textColour;
    drawName(context, step.name, layout, [left, right], top + TimelineLayout.stepHeight / 2);
  }
}

function drawPath(context, path, layout, x) {
  const [from, until] = x.domain();
  const points = path.flatMap(leg => [leg.from, leg.until].map(time => ({time, rank: leg.rank})));
  const visible = points.filter(
    (point, index) => !(points[index + 1]?.time < from || points[index - 1]?.time > until),
  );
  // In a tall row, the line passes below the names of the activities.
  const lowered = layout.barHeight > 20 ? 6 : 0;
  context.beginPath();
  for (const {time, rank} of visible) context.lineTo(x(time), layout.middle(rank) + lowered);
  for (const [strokeStyle, lineWidth] of [
    ['#ffffffb0', 4],
    ['#111', 2],
  ]) {
    Object.assign(context, {strokeStyle, lineWidth, lineJoin: 'round'}).stroke();
  }
}

function drawAxes(context, layout, x) {
  Object.assign(context, {fillStyle: textColour, textAlign: 'right'});
  const labelStep = 2 ** Math.max(0, Math.ceil(Math.log2(14 / layout.rowHeight)));
  for (const rank of layout.ranks.filter(one => (one - layout.first) % labelStep === 0)) {
    context.fillText(`rank ${rank}`, layout.left - 6, Math.max(6, layout.middle(rank)));
  }
  context.textAlign = 'center';
  context.fillRect(layout.left, layout.bottom + 1, layout.right - layout.left, 1);
  for (const time of x.ticks((layout.right - layout.left) / 110)) {
    context.fillRect(Math.round(x(time)), layout.bottom + 1, 1, 5);
    const label = exact(microseconds(time));
    context.fillText(
      label,
      Math.min(x(time), layout.width - context.measureText(label).width / 2),
      layout.bottom + 16,
    );
  }
  context.fillText(
    'Time since the first rank entered (µs)',
    (layout.left + layout.right) / 2,
    layout.bottom + 35,
  );
}

// `x` is the scale from times to pixels, and `cursor` is the marked slice, if any.
function drawTimeline(canvas, timeline, {layout, x, cursor, showsPath}) {
  const context = sizedContext(canvas, layout.width, layout.height);
  drawActivities(context, timeline, layout, x);
  context.save();
  context.rect(layout.left, 0, layout.right - layout.left, layout.bottom);
  context.clip();
  if (layout.barHeight > 20)
    layout.ranks.forEach(rank => drawNames(context, timeline.tracks[rank], rank, layout, x));
  if (showsPath) drawPath(context, timeline.path, layout, x);
  if (cursor) {
    const {bounds} = timeline.tracks[cursor.rank];
    const [left, right] = [cursor.slice, cursor.slice + 1].map(bound =>
      clamped(x(bounds[bound]), 0, layout.width),
    );
    Object.assign(context, {strokeStyle: failureColour, lineWidth: 2});
    context.strokeRect(
      left - 1,
      layout.barTop(cursor.rank) - 1,
      right - left + 2,
      layout.barHeight + 2,
    );
  }
  context.restore();
  drawAxes(context, layout, x);
}
