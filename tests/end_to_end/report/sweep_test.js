// The pages of `simulate` and `run`.
'use strict';

const sweepSizes = new Map([
  [8, '8 B'],
  [512, '512 B'],
  [8192, '8 KiB'],
  [65536, '64 KiB'],
  [262144, '256 KiB'],
]);

function plotted(page, dataset) {
  return page.chart().data.datasets[dataset].data.map(({y}) => y);
}

// The name of the algorithm in each cell of a map, line by line.
function mapNames(page, id) {
  const names = new Map(
    page
      .all(`#${id} .legend span`)
      .map(({firstChild, lastChild}) => [firstChild.textContent, lastChild.textContent]),
  );
  return page
    .all(`#${id} tr`)
    .slice(1)
    .map(line => [...line.querySelectorAll('td b')].map(({textContent}) => names.get(textContent)));
}

test('curves and their tooltips have the exact figures of the JSON', 'sweep', async page => {
  checkEqual(page.labels(), ['auto', 'binomial', 'chain:segsize=64K']);
  for (const ranks of [4, 8]) {
    await page.choose('ranks', String(ranks));
    page.labels().forEach((algorithm, dataset) => {
      const due = page
        .json()
        .filter(row => row.ranks === ranks && row.algorithm === algorithm)
        .map(row => row.latency_us);
      checkEqual(plotted(page, dataset), due, algorithm);
      due.forEach((us, index) =>
        checkContains(
          page.tooltipOf('plot-chart', dataset, index),
          `${algorithm}: ${withCommas(us)} µs`,
        ),
      );
    });
  }
  check(page.colours('#plot-chart')['#d55e00'] > 1000, 'the second curve is drawn');
});

test('the answer names the winner, its margin and the expected error', 'sweep', async page => {
  await page.choose('ranks', '8');
  for (const [bytes, label] of sweepSizes) {
    await page.choose('bytes', label);
    const [best, ...others] = page
      .json()
      .filter(row => row.ranks === 8 && row.bytes === bytes)
      .sort((a, b) => a.latency_us - b.latency_us);
    const next = others.find(row => row.ran !== best.ran);
    check(page.text('#answer h2').startsWith(best.ran), page.text('#answer h2'));
    checkContains(page.text('#answer h2'), `is fastest for 8 ranks, ${label}:`);
    checkContains(
      page.text('#answer h2'),
      `${(next.latency_us / best.latency_us).toFixed(2)} times as fast as ${next.ran}`,
    );
  }
  checkContains(page.text('#expected-error'), readFile('sweep.txt').trim().split('\n').at(-1));
});

test('the map has the winners of the terminal, with their parameters', 'sweep', page => {
  const due = readFile('sweep.txt')
    .split('\n')
    .filter(line => /\d\*/.test(line))
    .map(line => line.split(/ +/).at(-3));
  // For `auto`, the map also has the parameters that the library chose.
  checkEqual(
    mapNames(page, 'winners')
      .flat()
      .map((name, at) => (name.startsWith(`${due[at]}:`) ? due[at] : name)),
    due,
  );
  check(due.includes('chain:segsize=64K'), 'an algorithm with a parameter wins somewhere');
});

test('a menu keeps the focus and the hidden curves', 'sweep', async page => {
  await page.click('#plot .legend button', 'binomial');
  await page.choose('ranks', '4');
  checkEqual(page.document.activeElement.id, 'menu-ranks');
  checkEqual(
    [0, 1, 2].map(dataset => page.chart().isDatasetVisible(dataset)),
    [true, false, true],
  );
});

test(
  'the topology and the timeline follow the menus, the keys and the map',
  'sweep',
  async page => {
    for (const ranks of [4, 8]) {
      await page.choose('ranks', String(ranks));
      checkEqual(page.all('.core.used').length, ranks);
      await page.click('#winners td', '');
      checkEqual(page.find('#timeline-last').value, '3');
    }
    await page.press('#plot-chart', 'ArrowRight');
    checkEqual(page.document.activeElement.id, 'plot-chart');
    checkContains(page.text('#timeline h2'), '4 ranks, 512 B');
    await page.press('#winners-map', 'ArrowDown');
    checkContains(page.text('#topology h2'), '8 ranks, 512 B');
  },
);

test('a click on a point of a curve selects its case', 'sweep', async page => {
  const {x, y} = page.chart().getDatasetMeta(1).data[3];
  const canvas = page.find('#plot-chart');
  await page.send(canvas, 'click', page.at(canvas, x, y));
  await until(
    () => page.text('#selected-case').includes('64 KiB, binomial'),
    'the case is selected',
  );
});

test('a case without a timeline says so, and leads to one that has it', 'many', async page => {
  await page.choose('bytes', '2 B');
  checkContains(page.text('#timeline'), 'timelines of 24 of its 1,100 cases');
  await page.click('#timeline button', 'Show');
  checkEqual(page.document.activeElement.id, 'timeline-canvas');
});

test('any option that varies can be the axis', 'sweep', async page => {
  await page.choose('bytes', '8 KiB');
  await page.choose('axis', 'ranks');
  checkEqual(
    plotted(page, 1),
    page
      .json()
      .filter(row => row.bytes === 8192 && row.algorithm === 'binomial')
      .map(row => row.latency_us),
  );
  await page.choose('axis', 'algorithm');
  checkEqual([page.chart().config.type, page.labels()], ['bar', ['4 ranks', '8 ranks']]);
});

test('"What runs" has a line for each library', 'libraries', page => {
  checkEqual(
    mapNames(page, 'algorithms').map(line => line.map(name => name.split(':')[0])),
    ['openmpi-4.1', 'mpich-4'].map(library =>
      page
        .json()
        .filter(row => row.library === library)
        .map(row => row.ran),
    ),
  );
});

test(
  'a sweep with ranks per node has curves over the nodes, or over the ranks',
  'nodes',
  async page => {
    const due = page
      .json()
      .filter(row => row.algorithm === 'tree')
      .map(row => row.latency_us);
    checkEqual([page.chart().options.scales.x.title.text, plotted(page, 1)], ['nodes', due]);
    await page.choose('axis', 'ranks');
    checkEqual([page.chart().options.scales.x.title.text, plotted(page, 1)], ['ranks', due]);
  },
);

test('each operation is drawn in its own unit', 'rates', async page => {
  for (const [op, column, unit] of [
    ['bandwidth', 'mb_per_s', 'MB/s'],
    ['message_rate', 'messages_per_us', 'messages/µs'],
    ['gups', 'updates_per_s', 'updates/s'],
  ]) {
    await page.choose('op', op);
    checkContains(page.chart().options.scales.y.title.text, `(${unit})`);
    checkEqual(
      plotted(page, 0),
      page
        .json()
        .filter(row => row.op === op && row.ranks === 2)
        .map(row => row[column]),
    );
  }
  await page.choose('series', 'operation');
  checkEqual(page.labels(), ['gups'], 'the operations with updates');
  await page.choose('metric', 'latency');
  checkEqual(page.labels(), ['bandwidth', 'message_rate', 'gups']);
  checkContains(page.chart().options.scales.y.title.text, '(µs)');
});

test('each setting is an option of its own', 'settings', page => {
  checkEqual(page.chart().options.scales.x.title.text, 'segment');
  checkEqual(
    page.labels(),
    ['DIRECT', 'BATCHED', 'CONSRV'].map(method => `ARMCI_IOV_METHOD=${method}`),
  );
  checkEqual(
    plotted(page, 1),
    page
      .json()
      .filter(row => row.settings.includes('BATCHED'))
      .map(row => row.latency_us),
  );
});

test('a failed case is a gap in its curve, and is named', 'gaps', page => {
  const due = page.json().map(row => row.latency_us);
  check(due.slice(1, -1).includes(null), 'a case inside the curve failed');
  checkEqual(plotted(page, 0), due);
  checkEqual(
    page.chart().getDatasetMeta(0).dataset.segments.length,
    due.filter((us, at) => us && !due[at - 1]).length,
    'pieces',
  );
  checkContains(
    page.text('#warnings .failure'),
    `${due.filter(us => us === null).length} of 8 cases failed`,
  );
  checkContains(page.text('#plot .warning'), 'failed: it is in none of the journals');
});

test('an oversubscribed run says so at the top, at the chart and in tooltips', 'native', page => {
  for (const text of [
    page.text('#warnings'),
    page.text('#plot .warning'),
    page.tooltipOf('plot-chart', 0, 0),
  ]) {
    checkContains(text, 'oversubscribed: ranks shared hardware threads');
  }
  checkEqual(
    page.all('.core.used').map(({textContent}) => textContent),
    ['0,1'],
  );
});

test('equal times have no winner', 'tied', page => {
  checkContains(page.text('#answer h2'), 'ties with');
  checkContains(page.text('#answer table'), 'a tie');
  checkContains(page.text('#winners'), 'a tie');
});

test('times that are not comparable have no winner', 'native-rivals', page => {
  checkContains(page.text('#answer h2'), 'are not comparable');
});
