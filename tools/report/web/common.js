// What all sections share. Text reaches the page as text nodes or on a canvas, never as markup.
'use strict';

const report = JSON.parse(document.getElementById('data').textContent);

// Okabe and Ito's colours, which the colour-blind can tell apart. Nothing is told by colour alone.
const palette = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#222222'];
const markers = ['circle', 'rect', 'triangle', 'rectRot', 'star', 'crossRot'];
const dashes = [[], [7, 4], [2, 3]];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = '#39424e';
Chart.defaults.font.family = 'system-ui, sans-serif';
Chart.defaults.plugins.legend.position = 'bottom';
Object.assign(Chart.defaults.plugins.legend.labels, {usePointStyle: true, boxHeight: 7, padding: 14});

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function section(title, caption, ...content) {
  return element('section', {}, element('h2', {}, title),
                 element('p', {className: 'caption'}, caption), ...content);
}

// Returns the chart's box. The chart is drawn once that is on the page and has a size.
function chart(height, description, configuration) {
  const canvas = element('canvas', {role: 'img', ariaLabel: description});
  const box = element('div', {className: 'chart'}, canvas);
  box.style.height = `${height}px`;
  queueMicrotask(() => new Chart(canvas, configuration));
  return box;
}

function distinct(rows, key) {
  return [...new Set(rows.map(row => row[key]))];
}

function groupBy(items, labelOf) {
  const groups = new Map();
  for (const item of items) {
    const label = labelOf(item);
    if (!groups.has(label)) groups.set(label, []);
    groups.get(label).push(item);
  }
  return groups;
}

function figure(value) {
  return String(Number(value.toPrecision(3)));
}

function size(bytes) {
  for (const [unit, name] of [[2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [2 ** 10, 'KiB']]) {
    if (bytes >= unit && bytes % unit === 0) return `${bytes / unit} ${name}`;
  }
  return `${bytes} B`;
}

function shown(key, value) {
  return key === 'bytes' ? size(value) : String(value === '' ? 'none' : value);
}

function seriesStyle(index) {
  const colour = palette[index % palette.length];
  return {borderColor: colour, backgroundColor: colour, borderWidth: 2, pointRadius: 3.5,
          pointStyle: markers[index % markers.length],
          borderDash: dashes[Math.floor(index / palette.length) % dashes.length]};
}

// With ticks at 1, 2 and 5, or only at 1 if the decades are many.
function timeAxis(title, times) {
  const min = times.reduce((a, b) => Math.min(a, b)) / 1.3;
  const max = times.reduce((a, b) => Math.max(a, b)) * 1.3;
  const afterBuildTicks = axis => {
    const steps = max / min > 10000 ? [1] : max / min > 8 ? [1, 2, 5] : null;
    if (steps) axis.ticks = axis.ticks.filter(tick => steps.includes(Number(tick.value.toExponential(3).split('e')[0])));
  };
  return {type: 'logarithmic', min, max, title: {display: true, text: title}, afterBuildTicks,
          ticks: {callback: figure, maxRotation: 0}};
}
