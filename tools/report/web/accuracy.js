// Predictions against measurements.
'use strict';

function worstErrors(selection) {
  const worst = report.worstRows.map(index => allRows[index]).filter(row => !hasFailed(row));
  const show = row =>
    button(
      selection.nameOf(row) || row.op,
      () => {
        selection.set({row});
        document.getElementById('plot')?.scrollIntoView();
      },
      {className: 'link'},
    );
  return (
    worst.length > 0 &&
    element(
      'div',
      {id: 'worst-errors'},
      element('h3', {}, 'The worst errors'),
      smallTable(
        ['case', 'predicted', 'measured', 'error'],
        worst.map(row => [
          show(row),
          `${rounded(row.latency_us)} µs`,
          `${rounded(row.measured_us)} µs`,
          `${row.error_pct > 0 ? '+' : ''}${row.error_pct.toFixed(1)}%`,
        ]),
      ),
    )
  );
}

function accuracySection(selection) {
  const rows = allRows.filter(row => !hasFailed(row));
  if (rows.length === 0) return false;
  const times = rows.flatMap(row => [row.latency_us, row.measured_us]);
  const x = valueAxis('Measured (µs)', times);
  const y = valueAxis('Predicted (µs)', times);
  const datasets = [...groupBy(rows, row => row.op)].map(([op, members], index) => ({
    label: op,
    ...seriesStyle(index),
    borderWidth: 1,
    backgroundColor: `${seriesStyle(index).borderColor}55`,
    data: members.map(row => ({x: row.measured_us, y: row.latency_us || y.min, row})),
  }));
  const end = x.max ?? d3.max(times);
  datasets.push({
    label: 'no error',
    symbol: '━',
    data: [
      {x: x.min, y: y.min},
      {x: end, y: end},
    ],
    showLine: true,
    borderColor: textColour,
    borderWidth: 1,
    pointRadius: 0,
    pointHitRadius: 0,
  });
  const label = ({raw: {row}}) => [
    selection.nameOf(row),
    `predicted ${exact(row.latency_us)} µs, measured ${exact(row.measured_us)} µs`,
    `error ${row.error_pct}%`,
  ];
  return section(
    'accuracy',
    'Predicted against measured',
    ['Above the line, the prediction is too slow. ', hint('Click on a case to select it.')],
    chart(
      {id: 'accuracy-chart', description: 'Predicted against measured latency', height: 440},
      {
        type: 'scatter',
        data: {datasets},
        options: {
          scales: {x, y},
          onClick: onChartClick(row => selection.set({row})),
          plugins: {tooltip: {filter: ({raw}) => raw.row, callbacks: {label}}},
        },
      },
    ),
  );
}
