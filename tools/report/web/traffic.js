// The bytes that each rank of a recording sends to each.
'use strict';

function drawTraffic(canvas, matrix, {margin, cell, colourOf}) {
  const side = margin + cell * matrix.length;
  const context = sizedContext(canvas, side, side);
  matrix.forEach((line, from) =>
    line.forEach((bytes, to) => {
      context.fillStyle = colourOf(bytes);
      const gap = cell > 8 ? 1 : 0;
      context.fillRect(margin + cell * to, margin + cell * from, cell - gap, cell - gap);
    }),
  );
  Object.assign(context, {fillStyle: textColour, textAlign: 'center'});
  const labelStep = 2 ** Math.max(0, Math.ceil(Math.log2(24 / cell)));
  for (let rank = 0; rank < matrix.length; rank += labelStep) {
    const middle = margin + cell * (rank + 0.5);
    context.fillText(rank, middle, margin / 2);
    context.fillText(rank, margin / 2, middle);
  }
}

function trafficSection() {
  const matrix = report.traffic;
  if (matrix.length === 0) return false;
  const most = d3.max(matrix, line => d3.max(line));
  // The square root keeps small flows visible beside large ones.
  const colourOf = bytes =>
    bytes > 0 ? d3.interpolateBlues(0.2 + 0.8 * Math.sqrt(bytes / most)) : '#f1f3f5';
  const layout = {margin: 30, cell: clamped(Math.floor(640 / matrix.length), 1, 40), colourOf};
  const canvas = element('canvas', {
    id: 'traffic-matrix',
    role: 'img',
    ariaLabel: 'Bytes from each rank to each',
  });
  drawTraffic(canvas, matrix, layout);

  canvas.addEventListener('mousemove', event => {
    const {left, top, width} = canvas.getBoundingClientRect();
    const scale = (layout.margin + layout.cell * matrix.length) / width;
    const [from, to] = [event.clientY - top, event.clientX - left].map(at =>
      Math.floor((at * scale - layout.margin) / layout.cell),
    );
    const bytes = matrix[from]?.[to];
    canvas.dataset.tip =
      bytes === undefined ? '' : `rank ${from} to rank ${to}: ${exact(bytes)} bytes`;
  });
  const flows = () =>
    matrix.flatMap((line, from) =>
      line.map((bytes, to) => [from, to, bytes]).filter(([, , bytes]) => bytes > 0),
    );
  return section(
    'traffic',
    'Communication matrix',
    `A row for each sender, and a column for each receiver. The darkest cell is ${exact(most)} bytes.`,
    canvas,
    collapsed('As a table', () =>
      dataTable('traffic', {header: ['from', 'to', 'bytes'], rows: flows()}),
    ),
  );
}
