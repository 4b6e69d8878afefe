// What the user has chosen: one case, and how to plot the cases around it.
'use strict';

// More curves than this are hard to tell apart, unless they compete.
const mostUsualCurves = 8;

class Selection {
  #listeners = [];
  #followsNodes = hasRanksPerNode();
  dimensions = findDimensions();
  hiddenCurves = new Set();
  // These are changed only through `set`. The axis and the series are dimensions, or undefined.
  row;
  axis;
  series;
  chosenMetric;

  constructor() {
    this.row = allRows[report.openingRow] ?? this.#usualRow();
    const varying = this.dimensions.filter(dimension => dimension.valuesIn(this.rowsOfOperation).length > 1);
    const named = (...keys) => keys.map(key => varying.find(dimension => dimension.key === key)).filter(Boolean);
    const settings = varying.filter(({key}) => key.startsWith('set:')).reverse();
    const competing = [...named('algorithm', 'library'), ...settings, ...named('placement', 'machine', 'network')];
    if (isPlacing) {
      [this.series] = named('placement');
      return;
    }
    this.axis = named('bytes', 'nodes', 'ranks')[0] ?? settings.find(({isNumeric}) => isNumeric) ?? competing[1];
    const few = isTuning ? [] : varying.filter(dimension => dimension.valuesIn(this.rowsOfOperation).length <= mostUsualCurves);
    const free = this.heldBeside(this.axis);
    this.series = [...(isTuning ? [] : competing), ...few].find(dimension => free.includes(dimension));
    if (!this.axis && !this.series) [this.series] = this.dimensions;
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
    const followsOthers = ({key}) =>
      this.#followsNodes && (key === 'ranks' || (key === 'nodes' && free.some(dimension => dimension?.key === 'ranks')));
    return this.dimensions.filter(dimension => !free.includes(dimension) && !followsOthers(dimension));
  }

  // The rows that differ from the selected one only in the given dimensions.
  rowsAlong(...free) {
    return this.#agreeingIn(this.heldBeside(...free));
  }

  #agreeingIn(dimensions) {
    return allRows.filter(row => dimensions.every(({key}) => row[key] === this.row[key]));
  }

  // Names what the rows along the given dimensions have in common.
  scopeAlong(...free) {
    return this.heldBeside(...free).map(dimension => dimension.phrase(this.row)).join(', ');
  }

  nameOf(row) {
    return this.dimensions.map(dimension => dimension.phrase(row)).join(', ');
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

  // Moves to the next or the previous case along a dimension, if there is one.
  step(dimension, direction) {
    if (!dimension) return;
    const rows = this.rowsAlong(dimension);
    const values = dimension.valuesIn(rows);
    const value = values[values.indexOf(this.row[dimension.key]) + direction];
    if (value !== undefined) this.set({row: rows.find(row => row[dimension.key] === value)});
  }

  set(changes) {
    Object.assign(this, changes);
    for (const listener of this.#listeners) listener();
  }

  // Calls the listener now, and after every change.
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }
}
