// For the drawings that are not charts.
'use strict';

// Returns a context whose unit is a CSS pixel, on a cleared canvas with the screen's resolution.
function sizedContext(canvas, width, height) {
  const ratio = Math.ceil(devicePixelRatio);
  Object.assign(canvas, {width: width * ratio, height: height * ratio});
  canvas.style.width = `${width}px`;
  const context = canvas.getContext('2d');
  context.scale(ratio, ratio);
  return Object.assign(context, {font: '12px system-ui, sans-serif', textBaseline: 'middle'});
}

function clamped(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
