// The pages of `explain`, against its text, its JSON and its trace.
'use strict';

// Each activity's field in the JSON, and its colour.
const activities = {
  'software overhead': ['software_us', '#8a94a1'],
  'line transfers': ['line_transfers_us', '#56b4e9'],
  copying: ['copying_us', '#009e73'],
  reduction: ['reduction_us', '#f0e442'],
  'kernel copy': ['kernel_copy_us', '#0072b2'],
  queueing: ['queueing_us', '#d55e00'],
  idle: ['idle_us', '#e4e7eb'],
};

// The page's table of ranks, as objects.
async function rankTimes(page) {
  await page.expand('#timeline', '#ranks-table');
  await page.showAllRows('ranks');
  const header = page.all('#ranks-table th').map(({textContent}) => textContent);
  return page
    .cells('#ranks-table')
    .map(cells => Object.fromEntries(header.map((name, column) => [name, Number(cells[column])])));
}

function numbersIn(text) {
  return text
    .replaceAll(',', '')
    .match(/-?\d+(\.\d+)?/g)
    .map(Number);
}

async function checkTimeline(page) {
  const [{per_rank: ranks, completion_us: completion}] = page.json();
  const shown = await rankTimes(page);
  checkEqual(shown.length, ranks.length);
  for (const [activity, [field]] of Object.entries(activities)) {
    ranks.forEach((due, rank) =>
      checkNear(shown[rank][activity] ?? 0, due[field], 1e-9, `${activity} of rank ${rank}`),
    );
  }

  const [from, until] = numbersIn(page.text('#path-legend'));
  checkNear(until - from, completion, completion / 200, 'the length of the path');
  const canvas = page.find('#timeline-canvas');
  const lastColumns = canvas
    .getContext('2d')
    .getImageData(canvas.width - 12, 0, 4, canvas.height - 45).data;
  check(
    lastColumns.some(
      (value, at) =>
        at % 4 === 2 && value < 60 && lastColumns[at - 2] < 60 && lastColumns[at + 1] === 255,
    ),
    'the path is drawn to the end',
  );

  // The area of each colour is the time of its activity.
  await page.click('#path-legend', '');
  const pixels = page.colours('#timeline-canvas');
  const shares = amountOf =>
    Object.values(activities)
      .map(amountOf)
      .map((amount, index, all) => amount / sum(all));
  const due = shares(([field]) => sum(ranks.map(rank => rank[field])));
  shares(([, colour]) => pixels[colour] ?? 0).forEach((share, index) =>
    checkNear(
      share,
      due[index],
      0.002 + due[index] / 50,
      `the area of ${Object.keys(activities)[index]}`,
    ),
  );
}

test("a timeline has each rank's time and the whole critical path", 'explained', async page => {
  await checkTimeline(page);
  checkEqual(page.all('#timeline .warning').length, 0, 'notes on merging');
});

test('so has a merged timeline, which says that it was merged', 'merged', async page => {
  check(page.json()[0].reduction_us > 0, 'the call reduces');
  await checkTimeline(page);
  checkContains(page.text('#timeline .warning'), 'were merged with their neighbours');
});

test('the keys lead to single slices, which are those of the trace', 'explained', async page => {
  const events = JSON.parse(readFile('explained.trace')).traceEvents;
  const {tid} = events.find(event => event.args?.name.startsWith('rank 7 '));
  const slices = events.filter(
    event => event.tid === tid && event.ph === 'X' && event.cat !== 'call',
  );
  for (let rank = 0; rank <= 7; ++rank) await page.press('#timeline-canvas', 'ArrowDown');
  await page.press('#timeline-canvas', 'Enter');
  for (let step = 0; step < 20; ++step) {
    await page.press('#timeline-canvas', 'ArrowRight');
    const [, name, times] = /^rank 7 .*: (\D+) for (.*)/.exec(page.text('#timeline-readout'));
    const [length, from] = numbersIn(times);
    // The trace rounds to nanoseconds, and cuts a slice where the critical path enters or leaves
    // it.
    const overlap = ({ts, dur}) =>
      Math.max(0, Math.min(ts + dur, from + length) - Math.max(ts, from));
    checkNear(
      sum(slices.filter(slice => slice.name === name).map(overlap)),
      length,
      0.0011,
      `${name} from ${from}`,
    );
  }
  await page.press('#timeline-canvas', 'Enter');
  const [length] = numbersIn(page.text('#timeline-readout').split(' for ')[1]);
  const [from, until] = numbersIn(page.text('#timeline-range'));
  checkNear(until - from, 3 * length, 1e-5, 'the time in view');
  checkEqual([page.find('#timeline-first').value, page.find('#timeline-last').value], ['7', '7']);
});

test(
  'the wheel zooms the timeline, dragging pans it, and hovering names a slice',
  'explained',
  async page => {
    const canvas = page.find('#timeline-canvas');
    const inView = () => numbersIn(page.text('#timeline-range'));
    const whole = inView();
    await page.send(canvas, 'wheel', {deltaY: -100, ...page.at(canvas, 500, 50)});
    checkEqual(inView(), whole, 'the wheel leaves a timeline without the focus alone');
    canvas.focus();
    await page.send(canvas, 'wheel', {deltaY: -100, ...page.at(canvas, 500, 50)});
    const zoomed = inView();
    check(zoomed[0] > whole[0] && zoomed[1] < whole[1], `zoomed to ${zoomed}`);

    for (const [type, x] of [
      ['mousedown', 500],
      ['mousemove', 450],
      ['mouseup', 450],
    ])
      await page.send(canvas, type, page.at(canvas, x, 50));
    check(inView()[0] > zoomed[0], `panned to ${inView()}`);
    checkNear(inView()[1] - inView()[0], zoomed[1] - zoomed[0], 1e-5, 'the time in view');
    await page.send(canvas, 'mousemove', page.at(canvas, 500, 8));
    check(
      /^rank 0 on core 0, in allgather by \w+: [a-z ]+ for [\d.]+ µs/.test(page.text('#tooltip')),
      page.text('#tooltip'),
    );
    await page.click('#timeline button', 'Whole call');
    checkEqual(inView(), whole);
  },
);

test(
  'the page has every line of the explanation, and opens with the bottleneck',
  'explained',
  page => {
    const terms = page.cells('#explanation').flat().join(' ');
    for (const line of readFile('explained.txt').split('\n').filter(Boolean)) {
      checkContains(/^ {2}\S/.test(line) ? terms : page.text('main'), line.replace(/#+$/, ''));
    }
    const [row] = page.json();
    const [name, [field]] = Object.entries(activities)
      .filter(([activity]) => activity !== 'idle')
      .sort(([, [a]], [, [b]]) => row[b] - row[a])[0];
    checkContains(
      page.text('#answer h2'),
      `the ${name}, with ${Math.round((100 * row[field]) / row.completion_us)}% of the path`,
    );
    checkContains(page.text('#answer'), row.busiest[0].name);
    checkContains(page.text('#topology'), 'directory 0');
  },
);

test(
  'several explained cases are compared, and each has its own explanation',
  'steps',
  async page => {
    checkContains(page.text('#answer'), page.json()[1].difference.verdict);
    checkContains(page.text('#explanation'), 'Steps');
    await page.choose('algorithm', 'ring');
    checkContains(page.text('#explanation'), 'Algorithm ring');
  },
);
