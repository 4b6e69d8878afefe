// The columns that a chart can show, with their units.
'use strict';

// `usualFor` matches the operations whose own unit the metric is.
const metrics = [
  {key: 'latency_us', title: 'Latency', unit: 'µs'},
  {key: 'max_us', title: 'Latency of the slowest rank', unit: 'µs'},
  {key: 'min_us', title: 'Latency of the fastest rank', unit: 'µs'},
  {key: 'mb_per_s', title: 'Bandwidth', unit: 'MB/s', higherIsBetter: true, usualFor: /bandwidth/},
  {
    key: 'messages_per_us',
    title: 'Message rate',
    unit: 'messages/µs',
    higherIsBetter: true,
    usualFor: /^message_rate$/,
  },
  {
    key: 'updates_per_s',
    title: 'Update rate',
    unit: 'updates/s',
    higherIsBetter: true,
    usualFor: /^gups$/,
  },
  {key: 'pure_us', title: 'Latency without computation', unit: 'µs'},
  {key: 'overlap_pct', title: 'Overlap', unit: '%', higherIsBetter: true},
  {key: 'total_s', title: 'Run time', unit: 's'},
  {key: 'mpi_s', title: 'Time in MPI', unit: 's'},
  {key: 'speedup', title: 'Speedup', unit: '×', higherIsBetter: true},
];

// The metrics that these rows have. The first is the usual one.
function metricsOf(rows) {
  // Measurements are latencies, so nothing else could be compared with them.
  const present = isValidation
    ? []
    : metrics.filter(({key}) => rows.some(row => typeof row[key] === 'number'));
  const usual =
    present.find(({key}) => key === report.objectiveColumn) ??
    present.find(({usualFor}) => usualFor?.test(rows[0].op)) ??
    present[0] ??
    metrics[0];
  return [usual, ...present.filter(metric => metric !== usual)];
}

// The range of a row's value, as [least, most], or nothing. It is stated for the latency, from
// which the other times and the rates take it in proportion.
function rangeOf(row, {key, higherIsBetter}) {
  if (key === 'total_s') return [row.low_s, row.high_s];
  if (key === 'speedup' || !row.low_us || !row[key]) return undefined;
  if (key === 'latency_us') return [row.low_us, row.high_us];
  const factors = [row.low_us / row.latency_us, row.high_us / row.latency_us];
  return higherIsBetter
    ? factors.reverse().map(factor => row[key] / factor)
    : factors.map(factor => row[key] * factor);
}

function rangeText(row, metric) {
  const range = rangeOf(row, metric);
  return range && `range ${withUnit(range.map(rounded).join(' to '), metric)}`;
}

function withUnit(text, {unit}) {
  return unit === '×' ? `${text}×` : `${text} ${unit}`;
}

// The rows with that metric, best first. On a tie, as in the terminal, an algorithm that ran
// itself beats one that fell back to it.
function ranked(rows, {key, higherIsBetter}) {
  return rows
    .filter(row => row[key] !== null)
    .sort(
      (a, b) =>
        (higherIsBetter ? b[key] - a[key] : a[key] - b[key]) ||
        a.latency_us - b.latency_us ||
        Boolean(a.view.substituted) - Boolean(b.view.substituted),
    );
}
