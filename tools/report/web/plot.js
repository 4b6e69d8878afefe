// The main chart: the cases around the selected one, as curves or as bars.
'use strict';

// A data set for each value of `series`, or two if each row has a value to compare with its own.
function plotDatasets(rows, series, metric) {
  return splitBy(rows, series).flatMap((members, index) => {
    const dataset = (what, key, style) => ({
      label: [series?.phrase(members[0]), what].filter(Boolean).join(', ') || metric.title,
      ...style,
      data: members.map(row => {
        const isOwn = key === metric.key;
        return {row, value: row[key], isOwn, range: isOwn ? rangeOf(row, metric) : undefined};
      }),
    });
    const style = seriesStyle(index);
    if (isTuning && metric.key === report.objectiveColumn) {
      const ofDefault = {
        ...(series ? style : seriesStyle(1)),
        borderDash: dashes[1],
        symbol: '╍',
        pointRadius: 0,
      };
      return [dataset('default', 'default_us', ofDefault), dataset('tuned', metric.key, style)];
    }
    if (!isValidation) return [dataset('', metric.key, style)];
    const ofMeasured = {
      ...style,
      showLine: false,
      pointStyle: 'circle',
      symbol: '○',
      pointRadius: 5,
      backgroundColor: '#ffffff00',
    };
    return [
      dataset('predicted', metric.key, {
        ...style,
        pointStyle: 'circle',
        symbol: '━',
        pointRadius: 1.5,
      }),
      dataset('measured', 'measured_us', ofMeasured),
    ];
  });
}

function pointText({row, value, isOwn}, label, metric) {
  if (value === null) return `${label}: ${row.notes}`;
  const ran = isOwn ? row.view.ran : row.default;
  const speedup = isOwn && metric.key !== 'speedup' && row.speedup && `speedup ${row.speedup}`;
  const remarks = [
    isOwn && rangeText(row, metric),
    ran && !label.includes(ran) && `ran ${ran}`,
    speedup,
    isOwn && row.notes,
  ];
  const remark = remarks.filter(Boolean).join('; ');
  return `${label}: ${withUnit(exact(value), metric)}${remark && ` (${remark})`}`;
}

function plotOptions(selection, titleOf) {
  const {metric} = selection;
  const callbacks = {
    title: ([first]) => wrapped(titleOf(first.raw.row), 100),
    label: ({raw, dataset}) => wrapped(pointText(raw, dataset.label, metric), 100),
  };
  const itemSort = (a, b) => (a.raw.value - b.raw.value) * (metric.higherIsBetter ? -1 : 1);
  return {
    onClick: onChartClick(row => selection.set({row})),
    plugins: {tooltip: {usePointStyle: true, callbacks, itemSort}},
  };
}

// A Chart.js plugin that calls `draw(context, point, shape, area, scales)` for each visible point
// or bar.
function pointPlugin(draw) {
  const afterDatasetDraw = ({ctx, data, chartArea, scales}, {index, meta}) => {
    data.datasets[index].data.forEach((point, position) => {
      ctx.save();
      Object.assign(ctx, {font: '12px system-ui, sans-serif', textBaseline: 'middle'});
      draw(ctx, point, meta.data[position], chartArea, scales);
      ctx.restore();
    });
  };
  return {id: 'points', afterDatasetDraw};
}

function metricTitle({title, unit}) {
  return unit === '×' ? title : `${title} (${unit})`;
}

function showsCurves(selection) {
  const {axis, series} = selection;
  return axis?.isNumeric && axis.valuesIn(selection.rowsAlong(axis, series)).length > 1;
}

// The exact figures of the selected case, for those who cannot hover.
function selectedCaseLine({row, metric}, name) {
  const others = {default_us: 'default', measured_us: 'measured'};
  const parts = [
    pointText({row, value: row[metric.key], isOwn: true}, name, metric),
    ...Object.entries(others).map(([key, what]) => key in row && `${what} ${exact(row[key])} µs`),
    !isValidation && row.validation,
  ];
  return element(
    'p',
    {className: 'readout', id: 'selected-case'},
    element('b', {}, 'Selected: '),
    parts.filter(Boolean).join('; '),
  );
}

function plotSection(selection) {
  const {axis, series, metric} = selection;
  // Another operation may lack the metric, which is not a failure.
  const rows = selection
    .rowsAlong(axis, series)
    .filter(row => row[metric.key] !== null || hasFailed(row));
  const scope = selection.scopeAlong(axis, series);
  const notes = noteLines(rows, selection);
  return section(
    'plot',
    titled(metric.title, scope),
    [
      `${metric.higherIsBetter ? 'Higher' : 'Lower'} is better. `,
      rows.some(row => rangeOf(row, metric)) &&
        `${showsCurves(selection) ? 'A band' : 'A whisker'} should hold 4 measurements in 5. `,
      hint('Click on a case to select it, or use the arrow keys.'),
    ],
    showsCurves(selection) ? curveChart(selection, rows) : barChart(selection, rows),
    selectedCaseLine(selection, selection.nameOf(selection.row)),
    warningBox('note', 'Marked with ! in the chart, or with ✕ if failed', notes),
  );
}
