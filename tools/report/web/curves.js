// Curves over a dimension whose values are numbers.
'use strict';

// Returns the axis, and a function from a value to its position on it.
function dimensionAxis(dimension, values) {
  const numbers = values.map(magnitudeOf);
  const [least] = numbers.filter(number => number > 0);
  // Values that double from one to the next are spread evenly. Then 0 is one step before the least.
  const isLogarithmic =
    numbers.at(-1) >= 8 * least && d3.median(numbers) < (least + numbers.at(-1)) / 3;
  const positionOf = value =>
    isLogarithmic ? Math.log2(magnitudeOf(value) || least / 2) : magnitudeOf(value);
  const valueAt = new Map(values.map(value => [positionOf(value), value]));
  // Chart.js skips ticks as if they were evenly spaced, which these need not be.
  const afterBuildTicks = axis => {
    const labelWidth = 16 + 7 * d3.max(values, value => dimension.label(value).length);
    const leastGap = ((axis.max - axis.min) * labelWidth) / axis.chart.width;
    axis.ticks = [];
    for (const value of valueAt.keys()) {
      if (!(value - axis.ticks.at(-1)?.value < leastGap)) axis.ticks.push({value});
    }
  };
  const axis = {
    type: 'linear',
    title: axisTitle(dimension.title),
    afterBuildTicks,
    min: positionOf(values[0]),
    max: positionOf(values.at(-1)),
    ticks: {callback: at => dimension.label(valueAt.get(at)), maxRotation: 0, autoSkip: false},
  };
  return {axis, positionOf};
}

function markPoint(selection) {
  return (context, {row, value, isOwn}, shape, area) => {
    if (!isOwn) return;
    // A failed case has no value, so its mark is at the top.
    const [x, y] = [shape.x, value === null ? area.top + 8 : shape.y];
    Object.assign(context, {
      font: 'bold 14px system-ui, sans-serif',
      textAlign: 'center',
      lineWidth: 1.5,
      strokeStyle: '#111',
      fillStyle: value === null ? failureColour : warningColour,
    });
    if (value === null) context.fillText('✕', x, y);
    else if (row.notes) context.fillText('!', x, y - 13);
    if (row !== selection.row) return;
    context.beginPath();
    context.arc(x, y, 8, 0, 2 * Math.PI);
    context.stroke();
  };
}

// A Chart.js plugin that shades the range of each visible curve, behind all curves. A band has a
// gap where its curve has one.
const bandPlugin = {
  id: 'bands',
  beforeDatasetsDraw(drawn) {
    const {ctx, data, scales} = drawn;
    const band = d3
      .area()
      .defined(({range}) => range)
      .x(({x}) => scales.x.getPixelForValue(x))
      .y0(({range}) => scales.y.getPixelForValue(range[0]))
      .y1(({range}) => scales.y.getPixelForValue(range[1]))
      .context(ctx);
    const visible = data.datasets.filter((dataset, index) => drawn.isDatasetVisible(index));
    ctx.save();
    // Many bands on top of each other would hide the grid.
    ctx.globalAlpha = Math.min(0.16, 0.5 / visible.length);
    for (const dataset of visible) {
      ctx.fillStyle = dataset.borderColor;
      ctx.beginPath();
      band(dataset.data);
      ctx.fill();
    }
    ctx.restore();
  },
};

function curveChart(selection, rows) {
  const {axis, series, metric} = selection;
  const {axis: x, positionOf} = dimensionAxis(axis, axis.valuesIn(rows));
  const datasets = plotDatasets(rows, series, metric);
  const y = valueAxis(
    metricTitle(metric),
    datasets.flatMap(({data}) => data.flatMap(({value, range}) => range ?? value)),
  );
  for (const {data} of datasets) {
    // Null leaves a gap in the curve. A logarithmic axis has no place for 0, so that is drawn at
    // its end.
    for (const point of data)
      Object.assign(point, {
        x: positionOf(point.row[axis.key]),
        y: point.value === 0 ? y.min : point.value,
      });
    data.sort((a, b) => a.x - b.x);
  }
  const keys = selection.arrowKeys(axis, series);
  return chart(
    {
      id: 'plot-chart',
      description: `${metric.title} by ${axis.title}`,
      height: 400,
      hidden: selection.hiddenCurves,
      keys,
    },
    {
      type: 'line',
      data: {datasets},
      plugins: [bandPlugin, pointPlugin(markPoint(selection))],
      options: {
        ...plotOptions(selection, row => axis.phrase(row)),
        scales: {x, y},
        layout: {padding: {top: 8, right: 12}},
        datasets: {line: {clip: false}},
        interaction: {mode: 'nearest', axis: 'x', intersect: false},
      },
    },
  );
}
