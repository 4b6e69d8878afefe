// The pages of `place`, `tune`, `replay` and `validate`.
'use strict';

// Each command on the page is also in the terminal's text.
function checkCommands(page, count, terminal) {
  const commands = page.all('#deployment code').map(({textContent}) => textContent);
  checkEqual(commands.length, count);
  page.find('#deployment button').click();
  checkEqual(page.window.getSelection().toString(), commands[0], 'the text to copy');
  for (const command of commands) checkContains(terminal, command);
}

// The core of each rank in the topology.
function drawnCores(page) {
  return page
    .all('.core.used')
    .map(({dataset}) => numbersIn(dataset.tip))
    .sort((a, b) => a[1] - b[1])
    .map(([core]) => core);
}

function coresIn(rankfile) {
  return [...rankfile.matchAll(/^rank \d+=\S+ slot=(\d+)$/gm)].map(([, core]) => Number(core));
}

test('place draws the placement of its rankfile, for each case', 'placed', async page => {
  const rankfile = readFile('placed.ranks');
  checkEqual(coresIn(rankfile).length, 16);
  for (const algorithm of ['neighbor', 'recursive_doubling', 'ring']) {
    await page.choose('algorithm', algorithm);
    checkContains(page.text('#topology h2'), 'the recommended placement');
    checkEqual(drawnCores(page), coresIn(rankfile), algorithm);
  }
  checkEqual(await page.saved('#deployment button', 'Save'), rankfile);
  checkCommands(page, 5, readFile('placed.err'));
  checkContains(page.text('#answer h2'), 'in the geometric mean of 3 cases');
});

test(
  'place says what to deploy for a recording, even without --output',
  'placed-recording',
  page => {
    checkCommands(page, 5, readFile('placed-recording.err').replaceAll('FILE', 'rankfile'));
    checkEqual(drawnCores(page), coresIn(page.text('#deployed-file')));
    checkContains(page.text('#selected-case'), `${withCommas(page.json()[0].total_s)} s`);
  },
);

test('tune opens with its gain and what to deploy', 'tuned', async page => {
  const terminal = readFile('tuned.err');
  checkContains(page.text('#answer h2'), /^Predicted speedup.*/m.exec(terminal)[0]);
  checkCommands(page, 1, terminal);
  checkEqual(await page.saved('#deployment button', 'Save'), readFile('tuned.conf'));
  await page.choose('ranks', '16');
  await page.choose('bytes', '4 KiB');
  const latency = page.cells('#explanation').at(-1)[1].split(' ')[0];
  checkEqual(
    latency,
    page
      .json()
      .find(row => row.ranks === 16 && row.bytes === 4096)
      .latency_us.toFixed(latency.split('.')[1].length),
  );
  const rows = page.json().filter(row => row.ranks === 16);
  checkEqual(
    [plotted(page, 0), plotted(page, 1)],
    [rows.map(row => row.default_us), rows.map(row => row.max_us)],
  );
  checkEqual(
    mapNames(page, 'winners')[1],
    rows.map(row => (row.algorithm === 'auto' ? 'the default' : row.algorithm)),
  );
});

test('replay shows the exact cost of each call, and the traffic', 'replayed', async page => {
  for (const library of ['openmpi-4.1', 'mpich-4']) {
    await page.choose('library', library);
    JSON.parse(readFile('calls.json'))
      .filter(row => row.library === library)
      .slice(0, 15)
      .forEach((call, index) =>
        checkContains(
          page.tooltipOf('calls-chart', 0, index),
          `MPI without imbalance: ${withCommas(Number((call.mpi_s - call.imbalance_s).toFixed(9)))} s`,
        ),
      );
  }
  const [best] = page.json().sort((a, b) => a.total_s - b.total_s);
  const overlap = page.json().every(row => row.low_s <= best.high_s);
  checkContains(
    page.text('#answer h2'),
    overlap ? `cannot tell ${best.library} from` : `${best.library} is fastest`,
  );
  checkContains(page.text('#expected-error'), 'Range of the time in MPI');
  checkContains(page.text('#answer'), 'The largest activity in MPI is');

  const flows = JSON.parse(readFile('matrix.json')).flatMap(({from, ...to}) =>
    Object.entries(to).map(flow => [from, ...flow].map(String)),
  );
  await page.expand('#traffic', '#traffic-table');
  checkEqual(
    page.cells('#traffic-table'),
    flows.filter(([, , bytes]) => bytes > 0),
  );
  // A canvas is printed whether or not the browser prints backgrounds.
  check(page.colours('#traffic-matrix')['#08306b'] > 1000, 'the largest flow is drawn');
});

test('validate opens with its scores and its worst cases', 'validated', async page => {
  const scores = readFile('validated.err')
    .split('\n')
    .find(line => line.startsWith('xeon-6126 '));
  checkEqual(page.cells('#answer > .scroll')[0], scores.split(/ +/));
  checkContains(page.text('#answer h2'), `median error is ${scores.split(/ +/)[4]}%`);
  const worst = page
    .json()
    .sort((a, b) => Math.abs(b.error_pct) - Math.abs(a.error_pct))
    .slice(0, 5);
  page.cells('#worst-errors').forEach((cells, index) => {
    checkContains(cells[0], `${worst[index].ranks} ranks`);
    checkContains(cells[3], worst[index].error_pct.toFixed(1));
  });
  await page.click('#worst-errors button', '4 ranks, 64 KiB');
  checkContains(page.text('#selected-case'), 'measured 1,197 µs');
});
