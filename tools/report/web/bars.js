// Bars over a dimension whose values are names.
'use strict';

function drawWhisker(context, [left, right], y) {
  Object.assign(context, {strokeStyle: '#111', lineWidth: 1});
  context.beginPath();
  for (const x of [left, right]) {
    context.moveTo(x, y - 4);
    context.lineTo(x, y + 4);
  }
  context.moveTo(left, y);
  context.lineTo(right, y);
  context.stroke();
}

// Draws each bar's range, writes its value after that, and frames the selected one.
function labelBar(selection) {
  return (context, {row, value, isOwn, range}, bar, area, scales) => {
    const end = value === null ? area.left : bar.x;
    const whisker = range?.map(limit => scales.x.getPixelForValue(limit));
    if (whisker) drawWhisker(context, whisker, bar.y);
    const noted = isOwn && row.notes;
    context.fillStyle = value === null ? failureColour : noted ? warningColour : textColour;
    context.fillText(
      value === null ? '✕ failed' : `${rounded(value)}${noted ? ' !' : ''}`,
      (whisker?.[1] ?? end) + 6,
      bar.y,
    );
    if (row !== selection.row || !isOwn) return;
    Object.assign(context, {strokeStyle: '#111', lineWidth: 2});
    context.strokeRect(area.left, bar.y - bar.height / 2, end - area.left, bar.height);
  };
}

// The axis on which each bar, or group of bars, has its label. Data points refer to them by index.
function labelAxis(labels) {
  const ticks = {autoSkip: false, callback: index => wrapped(labels[index])};
  return {
    type: 'category',
    labels: labels.map((label, index) => String(index)),
    grid: {display: false},
    ticks,
  };
}

function barsHeight(labels, barsPerLabel) {
  const lines = d3.max(labels, label => wrapped(label).length);
  return 64 + labels.length * (10 + Math.max(15 * lines, 16 * barsPerLabel, 20));
}

function barChart(selection, rows) {
  const {metric} = selection;
  const [outer, inner] = [selection.axis, selection.series].filter(
    dimension => dimension?.valuesIn(rows).length > 1,
  );
  const groups = splitBy(rows, outer);
  const labelIndex = new Map(
    groups.flatMap((group, index) => group.map(row => [row, String(index)])),
  );
  const origin = row =>
    row.found_by && row.placement !== recommendedPlacement ? `${row.found_by}: ` : '';
  const nameOf = row => origin(row) + (outer ? outer.label(row[outer.key]) : selection.nameOf(row));
  const labels = groups.map(([row]) => nameOf(row));

  const datasets = plotDatasets(rows, inner, metric).map(({label, borderColor, data}) => ({
    label,
    backgroundColor: data[0].isOwn ? borderColor : `${borderColor}66`,
    data: data.map(point => ({...point, x: point.value, y: labelIndex.get(point.row)})),
  }));
  const keys = selection.arrowKeys(inner, outer);
  const height = barsHeight(labels, datasets.length);
  return chart(
    {
      id: 'plot-chart',
      description: `${metric.title} of each case`,
      height,
      hidden: selection.hiddenCurves,
      keys,
    },
    {
      type: 'bar',
      data: {datasets},
      plugins: [pointPlugin(labelBar(selection))],
      options: {
        ...plotOptions(selection, nameOf),
        indexAxis: 'y',
        layout: {padding: {right: 72}},
        interaction: {mode: 'nearest', axis: 'y', intersect: false},
        scales: {
          x: {
            title: axisTitle(metricTitle(metric)),
            suggestedMax: d3.max(rows, row => rangeOf(row, metric)?.[1]),
            ticks: {callback: exact},
          },
          y: {...labelAxis(labels), title: outer && axisTitle(outer.title)},
        },
      },
    },
  );
}
