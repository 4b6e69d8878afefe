// The part of a timeline that is in view, and how the mouse and the keyboard change it.
'use strict';

// The view can narrow down to this many picoseconds.
const narrowestView = 1000;

class TimelineViewer {
  canvas = element('canvas', {
    id: 'timeline-canvas',
    role: 'img',
    ariaLabel: 'Timeline of one call',
  });
  showsPath = true;
  cursor; // The marked slice, as {rank, slice}.
  layout;
  x; // The scale from times to pixels.
  #timeline;
  #onChange;
  #wholeCall;
  #zoom = d3.zoom();

  constructor(timeline, onChange) {
    this.#timeline = timeline;
    this.#onChange = onChange;
    this.#installZoom();
    this.#listen();
  }

  #installZoom() {
    const {start, end} = this.#timeline;
    let wheelTurn;
    // These come before D3's listeners, which stop the events that they handle.
    this.canvas.addEventListener('mousedown', () => this.canvas.focus({preventScroll: true}));
    this.canvas.addEventListener('wheel', event => {
      wheelTurn = event.deltaY;
      // The wheel scrolls the page until the user has turned to the timeline.
      if (!event.ctrlKey && document.activeElement !== this.canvas)
        event.stopImmediatePropagation();
    });
    this.#zoom
      .scaleExtent([1, Math.max(1, (end - start) / narrowestView)])
      // D3 would ignore the wheel with Ctrl, which is also how a touchpad reports a pinch.
      .filter(() => true)
      .wheelDelta(() => clamped(-wheelTurn / 50, -0.5, 0.5))
      .on('zoom', () => this.draw());
    d3.select(this.canvas).call(this.#zoom).on('dblclick.zoom', null);
  }

  #sliceUnder({clientX, clientY}) {
    const {left, top} = this.canvas.getBoundingClientRect();
    const rank = this.layout.rankAt(clientY - top);
    if (!this.layout.ranks.includes(rank) || clientX - left < this.layout.left) return undefined;
    const time = this.x.invert(clientX - left);
    const track = this.#timeline.tracks[rank];
    return time >= track.entry && time < track.exit
      ? {rank, slice: track.sliceAt(time)}
      : undefined;
  }

  #listen() {
    this.canvas.addEventListener('mousemove', event => {
      const under = this.#sliceUnder(event);
      this.canvas.dataset.tip = under ? this.#timeline.describeSlice(under.rank, under.slice) : '';
    });
    this.canvas.addEventListener('click', event => this.#mark(this.#sliceUnder(event)));
    this.canvas.addEventListener('dblclick', () => this.zoomToCursor());
    const sideways = direction => event =>
      event.shiftKey ? this.#pan(direction) : this.#moveCursor(0, direction);
    onKeys(this.canvas, {
      '+': () => this.zoomBy(2),
      '=': () => this.zoomBy(2),
      '-': () => this.zoomBy(0.5),
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      ArrowUp: () => this.#moveCursor(-1, 0),
      ArrowDown: () => this.#moveCursor(1, 0),
      Enter: () => this.zoomToCursor(),
      Escape: () => this.showAll(),
    });
  }

  draw() {
    this.x = d3.zoomTransform(this.canvas).rescaleX(this.#wholeCall);
    drawTimeline(this.canvas, this.#timeline, this);
    this.#onChange();
  }

  // Whatever is not given stays as it is.
  show({
    width = this.layout.width,
    first = this.layout?.first ?? 0,
    last = this.layout?.last ?? Infinity,
    times = this.x?.domain(),
  }) {
    const {start, end, tracks} = this.#timeline;
    const firstRank = clamped(first, 0, tracks.length - 1);
    this.layout = new TimelineLayout(
      this.#timeline,
      width,
      firstRank,
      clamped(last, firstRank, tracks.length - 1),
    );
    const {left, right, bottom} = this.layout;
    this.#wholeCall = d3.scaleLinear().domain([start, end]).range([left, right]);
    const extent = [
      [left, 0],
      [right, bottom],
    ];
    this.#zoom.extent(extent).translateExtent(extent);

    const [from, until] = times ?? [start, end];
    const scale = clamped((end - start) / (until - from), ...this.#zoom.scaleExtent());
    const centred = d3.zoomIdentity
      .translate((left + right) / 2, 0)
      .scale(scale)
      .translate(-this.#wholeCall((from + until) / 2), 0);
    d3.select(this.canvas).call(
      this.#zoom.transform,
      this.#zoom.constrain()(centred, extent, extent),
    );
  }

  showAll() {
    this.show({first: 0, last: Infinity, times: [this.#timeline.start, this.#timeline.end]});
  }

  // Zooms around the marked slice, or else around the middle.
  zoomBy(factor) {
    const [from, until] = this.x.domain();
    const middle = d3.mean(this.cursor ? this.#cursorTimes : [from, until]);
    const half = (until - from) / factor / 2;
    this.show({times: [middle - half, middle + half]});
  }

  // Shows the marked slice alone on its rank, with as much time again on either side.
  zoomToCursor() {
    if (!this.cursor) return;
    const [from, until] = this.#cursorTimes;
    this.show({
      first: this.cursor.rank,
      last: this.cursor.rank,
      times: [2 * from - until, 2 * until - from],
    });
  }

  #pan(direction) {
    const [from, until] = this.x.domain();
    this.show({times: [from, until].map(time => time + (direction * (until - from)) / 4)});
  }

  get #cursorTimes() {
    const {bounds} = this.#timeline.tracks[this.cursor.rank];
    return [bounds[this.cursor.slice], bounds[this.cursor.slice + 1] ?? bounds[0]];
  }

  #mark(cursor) {
    this.cursor = cursor;
    this.draw();
  }

  // The first move marks the first slice in view. The view follows the mark.
  #moveCursor(byRanks, bySlices) {
    const {tracks} = this.#timeline;
    const {first, last} = this.layout;
    const [from, until] = this.x.domain();
    const rank = this.cursor ? clamped(this.cursor.rank + byRanks, 0, tracks.length - 1) : first;
    const slice = this.cursor
      ? tracks[rank].sliceAt(d3.mean(this.#cursorTimes)) + bySlices
      : tracks[rank].sliceAt(from);
    this.cursor = {rank, slice: clamped(slice, 0, tracks[rank].activities.length - 1)};

    const [start, end] = this.#cursorTimes;
    const delay = start >= until || end <= from ? (start + end - from - until) / 2 : 0;
    const shift = rank - clamped(rank, first, last);
    this.show({first: first + shift, last: last + shift, times: [from + delay, until + delay]});
  }
}
