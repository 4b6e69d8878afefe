// The range of each prediction, in charts, answers and tables.
'use strict';

// The opacity of the chart at a point of a data set, moved to another value.
function opacityAt(page, dataset, index, value) {
  const {ctx, scales, config, currentDevicePixelRatio: ratio} = page.chart();
  const {x, y} = page.chart().getDatasetMeta(dataset).data[index];
  const at =
    config.type === 'bar'
      ? [scales.x.getPixelForValue(value), y]
      : [x + 4, scales.y.getPixelForValue(value)];
  return ctx.getImageData(...at.map(pixels => Math.floor(pixels * ratio)), 1, 1).data[3];
}

// Lines of the grid and the curve itself cross a few of the points.
function usualOpacity(page, dataset, index, from, to) {
  const shares = [0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9];
  const values = shares.map(share => from + share * (to - from));
  return page.window.d3.median(values, value => opacityAt(page, dataset, index, value));
}

test('a band covers the range of a curve, and goes when that is hidden', 'close', async page => {
  const {low_us: low, high_us: high} = page.json()[0];
  check(page.chart().scales.y.max >= high, 'the axis has room for the band');
  check(usualOpacity(page, 0, 0, low, high) > 0, 'the range is shaded');
  checkEqual(usualOpacity(page, 0, 0, low / 2, low), 0, 'below the range');
  checkContains(page.tooltipOf('plot-chart', 0, 0), `range ${low.toPrecision(3)} to`);
  for (const machine of ['40.toml', '41.toml']) await page.click('#plot .legend button', machine);
  checkEqual(usualOpacity(page, 0, 0, low, high), 0, 'without the curves');
});

test('a bar has a whisker, and a machine that is far ahead wins', 'apart', page => {
  const {latency_us: latency, high_us: high} = page.json()[1];
  check(page.chart().scales.x.max >= high, 'the axis has room for the whisker');
  check(usualOpacity(page, 0, 1, latency, high) > 0, 'the whisker is drawn');
  checkContains(page.text('#answer h2'), '40.toml is fastest');
  checkEqual(
    column(page, 'high_us').map(Number),
    page.json().map(row => row.high_us),
  );
});

test('machines whose ranges overlap have no clear winner', 'close', page => {
  checkContains(page.text('#answer h2'), 'The ranges cannot tell 40.toml from 41.toml');
  checkContains(page.text('#winners'), '40.toml (ranges overlap)');
  checkContains(page.text('#expected-error'), 'In 2 of 2 comparisons');
});

test('the range of a rate is the inverse of that of its latency', 'rates', async page => {
  await page.choose('op', 'bandwidth');
  const {bytes, low_us: low, high_us: high} = page.json()[0];
  const [least, most] = page.chart().data.datasets[0].data[0].range;
  checkNear(least, bytes / high, least / 1000, 'least');
  checkNear(most, bytes / low, most / 1000, 'most');
});

test('a native run has no range', 'native', page => {
  check(!/range|4 measurements in 5/i.test(page.text('#plot')), page.text('#plot'));
});
