// Predicted against measured, for all rows at once.
'use strict';

function accuracy(rows, view) {
  const times = rows.flatMap(row => [row.latency_us, row.measured_us]);
  const x = timeAxis('Measured (µs)', times);
  const y = timeAxis('Predicted (µs)', times);
  const datasets = [...groupBy(rows, row => row.op)].map(([op, members], index) => ({
    label: op, ...seriesStyle(index), borderWidth: 1, backgroundColor: `${palette[index % palette.length]}55`,
    data: members.map(row => ({x: row.measured_us, y: row.latency_us, row})),
  }));
  datasets.push({label: 'exact', data: [{x: x.min, y: y.min}, {x: x.max, y: y.max}], showLine: true,
                 borderColor: '#39424e', borderWidth: 1, pointRadius: 0, pointHitRadius: 0, pointStyle: 'line'});
  const label = ({raw: {row}}) => row ? [
    view.varying.map(key => `${key} ${shown(key, row[key])}`).join(', '),
    `predicted ${figure(row.latency_us)} µs, measured ${figure(row.measured_us)} µs, error ${row.error_pct}%`] : '';
  const errors = rows.map(row => Math.abs(row.error_pct)).sort((a, b) => a - b);
  const median = (errors[(errors.length - 1) >> 1] + errors[errors.length >> 1]) / 2;
  return section('Predicted against measured',
    `${rows.length} cases, with a median error of ${median.toFixed(1)}%. Above the line, the prediction is too slow.`,
    chart(480, 'Predicted against measured latency', {
      type: 'scatter', data: {datasets},
      options: {scales: {x, y}, plugins: {tooltip: {callbacks: {label}}}},
    }));
}
