// What the user has chosen: one case, and how to plot the cases around it.
'use strict';

// More curves than this are hard to tell apart, unless they compete.
const mostUsualCurves = 8;

class CaseSelection {
  #listeners = [];
  #followsNodes = hasRanksPerNode();
  #varyingIn = new Map(); // The dimensions that vary within each operation.
  #hasChosenChart = false;
  dimensions = findDimensions();
  hiddenCurves = new Set();
  // These are changed only through `set`. The axis and the series are dimensions, or undefined.
  row;
  axis;
  series;
  chosenMetric;

  constructor() {
    for (const [op, rows] of groupBy(allRows, row => row.op)) {
      this.#varyingIn.set(
        op,
        this.dimensions.filter(({key}) => distinct(rows, key).length > 1),
      );
    }
    this.row = allRows[report.openingRow] ?? this.#usualRow();
    Object.assign(this, this.#usualChart());
  }

  // Curves over the size, the nodes or the ranks, with one for each competitor.
  #usualChart() {
    const varying = this.#varyingIn.get(this.row.op);
    const named = (...keys) =>
      keys.map(key => varying.find(dimension => dimension.key === key)).filter(Boolean);
    if (isPlacing) return {axis: undefined, series: named('placement')[0]};
    const settings = varying.filter(({key}) => key.startsWith('set:')).reverse();
    const competing = [
      ...named('algorithm', 'library'),
      ...settings,
      ...named('placement', 'machine', 'network'),
    ];
    const axis =
      named('bytes', 'nodes', 'ranks')[0] ??
      settings.find(({isNumeric}) => isNumeric) ??
      competing[1];
    const rows = this.rowsOfOperation;
    const few = varying.filter(dimension => dimension.valuesIn(rows).length <= mostUsualCurves);
    // A tuned case has two curves of its own.
    const candidates = isTuning ? [] : [...competing, ...few];
    const series = candidates.find(dimension => this.heldBeside(axis).includes(dimension));
    if (axis || series) return {axis, series};
    return {axis, series: varying[0] ?? this.dimensions[0]};
  }

  // The largest and fastest case of the first operation, if possible among those with a timeline.
  #usualRow() {
    const rows = allRows.filter(row => row.op === allRows[0].op);
    const detailed = rows.filter(row => row.view.timeline);
    const best = ranked(detailed.length > 0 ? detailed : rows, metricsOf(rows)[0]);
    return best.sort((a, b) => b.ranks - a.ranks || b.bytes - a.bytes)[0] ?? rows[0];
  }

  get rowsOfOperation() {
    return allRows.filter(row => row.op === this.row.op);
  }

  get metric() {
    const offered = metricsOf(this.rowsOfOperation);
    return offered.includes(this.chosenMetric) ? this.chosenMetric : offered[0];
  }

  // The dimensions that keep the selected case's value while the given ones vary.
  heldBeside(...free) {
    const held = this.dimensions.filter(dimension => !free.includes(dimension));
    if (!this.#followsNodes) return held;
    // With a fixed number of ranks per node, the ranks and the nodes change together.
    const ranksVary = free.some(dimension => dimension?.key === 'ranks');
    return held.filter(({key}) => key !== 'ranks' && !(key === 'nodes' && ranksVary));
  }

  // The rows that differ from the selected one only in the given dimensions.
  rowsAlong(...free) {
    return this.#agreeingIn(this.heldBeside(...free));
  }

  #agreeingIn(dimensions) {
    return allRows.filter(row => dimensions.every(({key}) => row[key] === this.row[key]));
  }

  // Leaves out what all cases of the row's operation share, such as the size of a barrier.
  nameOf(row, dimensions = this.dimensions) {
    return dimensions
      .filter(
        dimension => dimension.key === 'op' || this.#varyingIn.get(row.op).includes(dimension),
      )
      .map(dimension => dimension.phrase(row))
      .join(', ');
  }

  // Names what the rows along the given dimensions have in common.
  scopeAlong(...free) {
    return this.nameOf(this.row, this.heldBeside(...free));
  }

  #rowsOffering(dimension) {
    return this.#agreeingIn(this.dimensions.slice(0, this.dimensions.indexOf(dimension)));
  }

  valuesOffered(dimension) {
    return dimension.valuesIn(this.#rowsOffering(dimension));
  }

  // Selects the case with that value which is otherwise most like the selected one.
  choose(dimension, value) {
    let rows = this.#rowsOffering(dimension).filter(row => row[dimension.key] === value);
    for (const {key} of this.dimensions) {
      const alike = rows.filter(row => row[key] === this.row[key]);
      if (alike.length > 0) rows = alike;
    }
    this.set({row: rows[0]});
  }

  // Actions for `onKeys`, which move the selection along two dimensions.
  arrowKeys(horizontal, vertical) {
    return {
      ArrowLeft: () => this.#step(horizontal, -1),
      ArrowRight: () => this.#step(horizontal, 1),
      ArrowUp: () => this.#step(vertical, -1),
      ArrowDown: () => this.#step(vertical, 1),
    };
  }

  // Moves to the next or the previous case along a dimension, if there is one.
  #step(dimension, direction) {
    if (!dimension) return;
    const rows = this.rowsAlong(dimension);
    const values = dimension.valuesIn(rows);
    const value = values[values.indexOf(this.row[dimension.key]) + direction];
    if (value !== undefined) this.set({row: rows.find(row => row[dimension.key] === value)});
  }

  // Another operation gets its usual chart, until the user chooses one.
  set(changes) {
    const {op} = this.row;
    Object.assign(this, changes);
    this.#hasChosenChart ||= 'axis' in changes;
    if (this.row.op !== op && !this.#hasChosenChart) Object.assign(this, this.#usualChart());
    for (const listener of this.#listeners) listener();
  }

  // Calls the listener now, and after every change.
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }
}
