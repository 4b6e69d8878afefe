// What all charts share: their look, their legend and their axis of values.
'use strict';

// Okabe and Ito's colours, which the colour-blind can tell apart. Curves also differ in marker and
// dash.
const palette = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#222222'];
const markers = [
  ['circle', '●'],
  ['rect', '■'],
  ['triangle', '▲'],
  ['rectRot', '◆'],
];
const dashes = [[], [7, 4], [2, 3]];
const textColour = '#39424e';

Object.assign(Chart.defaults, {
  animation: false,
  maintainAspectRatio: false,
  color: textColour,
  locale: 'en',
});
// A printer needs more pixels than a screen.
Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio);
Chart.defaults.font.family = 'system-ui, sans-serif';
Chart.defaults.plugins.legend.display = false;

function seriesStyle(index) {
  const colour = palette[index % palette.length];
  const [pointStyle, symbol] = markers[index % markers.length];
  return {
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    pointRadius: 3.5,
    pointStyle,
    symbol,
    borderDash: dashes[Math.floor(index / palette.length) % dashes.length],
  };
}

// Chart.js draws its legend on the canvas, where a keyboard cannot reach it.
function legendButton(canvas, dataset, index, hidden) {
  const {label, symbol = '■', borderColor, backgroundColor} = dataset;
  const toggle = ({currentTarget}) => {
    if (!hidden.delete(label)) hidden.add(label);
    currentTarget.ariaPressed = String(!hidden.has(label));
    Chart.getChart(canvas)[hidden.has(label) ? 'hide' : 'show'](index);
  };
  const style = {color: borderColor ?? backgroundColor};
  const marker = element('span', {ariaHidden: 'true', style}, symbol);
  return button([marker, label], toggle, {ariaPressed: String(!hidden.has(label))});
}

// The chart is drawn once its canvas is on the page and has a size. `hidden` holds the labels of
// the data sets that the user has switched off.
function chart({id, description, height, hidden = new Set(), keys}, configuration) {
  const canvas = element('canvas', {id, role: 'img', ariaLabel: description});
  if (keys) onKeys(canvas, keys);
  const {datasets} = configuration.data;
  for (const dataset of datasets) dataset.hidden = datasets.length > 1 && hidden.has(dataset.label);
  const legend = datasets.map((dataset, index) => legendButton(canvas, dataset, index, hidden));
  queueMicrotask(() => canvas.isConnected && new Chart(canvas, configuration));
  return element(
    'figure',
    {},
    element('div', {className: 'chart', style: {height: `${height}px`}}, canvas),
    datasets.length > 1 && element('div', {className: 'legend'}, legend),
  );
}

function axisTitle(text) {
  return {display: true, text};
}

// Logarithmic if the values differ by more than a factor of ten, and otherwise linear from 0.
function valueAxis(title, values) {
  const [least, most] = d3.extent(values.filter(value => value > 0));
  const ticks = {callback: exact, maxRotation: 0};
  if (!(most > 10 * least)) {
    const limits = {min: 0, suggestedMax: most, grace: '5%'};
    return {type: 'linear', ...limits, title: axisTitle(title), ticks};
  }
  const digits = most > 10000 * least ? '1' : '125';
  const afterBuildTicks = axis => {
    axis.ticks = axis.ticks.filter(({value}) =>
      new RegExp(`^[${digits}]\\.000`).test(value.toExponential(3)),
    );
  };
  return {
    type: 'logarithmic',
    min: least / 1.3,
    max: most * 1.3,
    title: axisTitle(`${title}, logarithmic`),
    afterBuildTicks,
    ticks,
  };
}

// Calls `choose(row)` for the point or bar under a click.
function onChartClick(choose) {
  return (event, active, clicked) => {
    const [hit] = clicked.getElementsAtEventForMode(event, 'nearest', {
      intersect: false,
      axis: clicked.config.type === 'bar' ? 'y' : 'xy',
    });
    const row = hit && clicked.data.datasets[hit.datasetIndex].data[hit.index].row;
    // Choosing redraws the chart, which must first finish with this event.
    if (row) setTimeout(choose, 0, row);
  };
}
