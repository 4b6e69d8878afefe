// Maps of which competitor wins, and of which algorithm runs, over two dimensions.
'use strict';

// The dimension for a map's lines: the ranks or the nodes if they vary, or else another one.
function lineDimension(selection, ...free) {
  const others = selection
    .heldBeside(...free)
    .filter(
      dimension =>
        dimension.key !== 'op' &&
        dimension.valuesIn(selection.rowsAlong(dimension, ...free)).length > 1,
    );
  return others.find(({key}) => key === 'ranks' || key === 'nodes') ?? others[0];
}

function exactLine(name, row, metric) {
  const range = rangeText(row, metric);
  return `${name}: ${withUnit(exact(row[metric.key]), metric)}${range ? ` (${range})` : ''}`;
}

function winnerCell(rows, competing, metric) {
  const outcome = outcomeOf(rows, competing, metric);
  if (!outcome) return {row: rows[0], name: 'failed'};
  const {best, next, name} = outcome;
  const lines = [exactLine(name, best, metric)];
  if (next) lines.push(`next, ${exactLine(competitorName(competing, next), next, metric)}`);
  return {row: best, name: winnerName(outcome, rows, competing), tip: lines.join('\n')};
}

function winnerMap(selection) {
  const {competing, across} = competitionIn(selection);
  if (!competing || !across) return false;
  const {metric} = selection;
  return mapSection(selection, {
    id: 'winners',
    title: 'The winner',
    caption: `The fastest ${competing.title}`,
    across,
    down: lineDimension(selection, across, competing),
    competing,
    cellOf: rows => winnerCell(rows, competing, metric),
  });
}

function tunedCell([row], metric) {
  const lines = [
    exactLine(row.view.ran, row, metric),
    `default, ${row.default}: ${exact(row.default_us)} µs`,
    row.flags,
  ];
  const tip = lines.join('\n').trim();
  if (row.algorithm === 'auto') return {row, name: 'the default', tip};
  return {row, name: row.algorithm, tip, remark: `${row.speedup.toFixed(2)}×`};
}

function ranCell([row], metric) {
  if (hasFailed(row)) return {row, name: 'failed'};
  const name = row.view.ran || row.protocol;
  return {row, name, tip: exactLine(name, row, metric)};
}

// Each cell of this map is one case.
function algorithmMap(selection) {
  const {axis, series, metric} = selection;
  const hasAlgorithms = selection.rowsOfOperation.some(row => row.view.ran);
  if (!axis || !hasAlgorithms || [axis.key, series?.key].includes('algorithm')) return false;
  const ofTuning = {
    id: 'winners',
    title: 'The winner',
    caption: 'The tuned algorithm and its speedup over the default',
  };
  const ofSweep = {id: 'algorithms', title: 'What runs', caption: 'The algorithm that runs'};
  return mapSection(selection, {
    ...(isTuning ? ofTuning : ofSweep),
    across: axis,
    down: series ?? lineDimension(selection, axis),
    cellOf: rows => (isTuning ? tunedCell : ranCell)(rows, metric),
  });
}
