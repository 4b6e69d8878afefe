// One call, rank by rank, from the events of its trace.
'use strict';

const activityColours = new Map([
  ['software overhead', '#8a94a1'], ['line transfers', '#56b4e9'], ['copying', '#009e73'],
  ['reduction', '#f0e442'], ['kernel copy', '#0072b2'], ['queueing', '#d55e00'],
  ['compute', '#cc79a7'], ['idle', '#e4e7eb'],
]);

// Neighbours of one kind would show a seam.
function joined(slices) {
  const runs = [];
  for (const slice of slices) {
    const last = runs.at(-1);
    if (last?.tid === slice.tid && slice.ts - last.ts - last.dur < 1e-6) last.dur += slice.dur;
    else runs.push({...slice});
  }
  return runs;
}

function timeline(portrait) {
  const events = portrait.trace.traceEvents;
  const tracks = new Map(events.filter(event => event.name === 'thread_name' && event.args.name.startsWith('rank'))
                               .map(event => [event.tid, event.args.name.split(' on ')[0]]));
  const slices = events.filter(event => event.ph === 'X' && event.cat !== 'call' && tracks.has(event.tid));
  const datasets = [...groupBy(slices, slice => slice.name)].map(([label, members]) => ({
    label, backgroundColor: activityColours.get(label), grouped: false, barPercentage: 0.8, categoryPercentage: 1,
    pointStyle: 'rect', order: 1, inflateAmount: 0,
    data: joined(members).map(({ts, dur, tid}) => ({x: [ts, ts + dur], y: tracks.get(tid)})),
  }));
  const path = slices.filter(slice => slice.cat === 'critical path').sort((a, b) => a.ts - b.ts)
    .flatMap(({ts, dur, tid}) => [ts, ts + dur].map(x => ({x, y: tracks.get(tid)})));
  datasets.push({type: 'line', label: 'critical path', data: path, borderColor: '#111', borderWidth: 2, borderJoinStyle: 'round',
                 pointRadius: 0, pointHitRadius: 0, pointStyle: 'line', order: 0});

  const label = ({dataset, raw: {x}}) =>
    Array.isArray(x) ? `${dataset.label}: ${figure(x[1] - x[0])} µs, from ${figure(x[0])} µs` : '';
  const end = slices.reduce((latest, {ts, dur}) => Math.max(latest, ts + dur), 0);
  const rowHeight = Math.max(4, Math.min(22, 700 / tracks.size));
  return section(`Timeline${portrait.title && `: ${portrait.title}`}`,
    'One typical call. The black line is its critical path: the work and the stores that its end had to wait for.',
    chart(100 + rowHeight * tracks.size, 'Timeline of one call', {
      type: 'bar', data: {labels: [...tracks.values()], datasets},
      options: {indexAxis: 'y', plugins: {tooltip: {callbacks: {label}}},
                scales: {x: {min: 0, max: end, ticks: {includeBounds: false}, title: {display: true, text: 'Time since the first rank entered (µs)'}},
                         y: {grid: {display: false}}}},
    }));
}
