// Unpacks a timeline. Times are picoseconds since the first rank's entry.
'use strict';

function microseconds(picoseconds) {
  return picoseconds / 1e6;
}

class RankTrack {
  constructor({name, entry, slices, steps}, stepNames) {
    const kinds = report.activityNames.length;
    this.name = name;
    this.activities = Uint8Array.from(slices, packed => packed % kinds);
    // Slice i lasts from bounds[i] to bounds[i + 1].
    this.bounds = new Float64Array(slices.length + 1).fill(entry);
    this.totals = Array(kinds).fill(0);
    slices.forEach((packed, index) => {
      const length = Math.floor(packed / kinds);
      this.bounds[index + 1] = this.bounds[index] + length;
      this.totals[packed % kinds] += length;
    });
    // Steps nest, and each comes before those inside it.
    let open = [];
    this.steps = steps.map(([nameIndex, from, until]) => {
      open = [...open.filter(end => end > from), until];
      return {name: stepNames[nameIndex], from, until, depth: open.length - 1};
    });
  }

  get entry() {
    return this.bounds[0];
  }
  get exit() {
    return this.bounds.at(-1);
  }

  // The index of the slice at that time, or of the nearest one.
  sliceAt(time) {
    return clamped(d3.bisectRight(this.bounds, time) - 1, 0, this.activities.length - 1);
  }
}

class Timeline {
  constructor({grain, stepNames, ranks, path, legsBeforeMerging}) {
    this.grain = grain;
    this.legsBeforeMerging = legsBeforeMerging;
    this.tracks = ranks.map(rank => new RankTrack(rank, stepNames));
    this.path = path.map(([rank, from, until]) => ({rank, from, until}));
    // The path can begin with a store that a rank issued before any rank entered.
    this.start = Math.min(0, this.path[0].from);
    this.end = Math.max(
      this.start + 1,
      d3.max(this.tracks, track => track.exit),
    );
  }

  describeSlice(rank, slice) {
    const {name, activities, bounds, steps} = this.tracks[rank];
    if (activities.length === 0) return `${name}: the call takes no time`;
    const [from, until] = bounds.subarray(slice);
    const overlaps = span => span.from < until && span.until > from;
    const where = [name, ...steps.filter(overlaps).map(step => `in ${step.name}`)].join(', ');
    const [length, start] = [until - from, from].map(time => exact(microseconds(time)));
    const activity = report.activityNames[activities[slice]];
    let text = `${where}: ${activity} for ${length} µs, from ${start} µs`;
    if (this.path.some(leg => leg.rank === rank && overlaps(leg))) text += ', on the critical path';
    // A merged run of activities is shorter than two grains.
    if (until - from < 2 * this.grain) text += ' (may be merged from several pieces)';
    return text;
  }

  // The time of each rank by activity, in microseconds.
  get rankGrid() {
    const used = this.usedActivities;
    return {
      header: ['rank', 'entry', 'exit', ...used.map(activity => report.activityNames[activity])],
      rows: this.tracks.map(({entry, exit, totals}, rank) => [
        rank,
        ...[entry, exit, ...used.map(activity => totals[activity])].map(microseconds),
      ]),
    };
  }

  get usedActivities() {
    return [...report.activityNames.keys()].filter(activity =>
      this.tracks.some(({totals}) => totals[activity] > 0),
    );
  }
}
