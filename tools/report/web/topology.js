// The machine as boxes within boxes, with each rank on its core and each link's load beside its part.
'use strict';

// `links` gives the names of a part's links in the simulator, and their labels inside its box.
const topologyLevels = [
  {key: 'socket', name: 'Socket', links: () => []},
  {key: 'numa', name: 'NUMA node', links: number => [[`memory ${number}`, 'memory']]},
  {key: 'l3', name: 'L3', links: number => [[`L3 ${number}`, 'cache'], [`die link to L3 ${number}`, 'link in'],
                                            [`die link from L3 ${number}`, 'link out']]},
];
const mostOtherLoads = 12;
const leastLoad = 0.005;

function loadBar(name, label, share) {
  return element('div', {className: 'load', dataset: {tip: `${name}: busy ${(100 * share).toFixed(2)}% of the time`}},
                 element('span', {}, label), shareBar(share, palette[1]),
                 element('span', {className: 'share'}, `${Math.round(100 * share)}%`));
}

function coreBox(core, ranks) {
  const names = ranks.map(([rank]) => rank).join(',');
  return element('span', {className: names ? 'core used' : 'core', dataset: {tip: `core ${core}${names && `: rank ${names}`}`}}, names);
}

function topologySection(selection) {
  const {view, nodes} = selection.row;
  const loads = new Map(Object.entries(view.loads ?? {}).filter(([, share]) => share >= leastLoad));
  const hasLoads = loads.size > 0;
  const takeLoad = ([name, label]) => {
    const share = loads.get(name);
    return loads.delete(name) && loadBar(name, label, share);
  };
  const ranksOn = groupBy(report.placements[view.placement], ([, core]) => core);
  const boxes = (threads, [level, ...below]) => element('div', {className: 'parts'}, !level
    ? distinct(threads, 'core').map(core => coreBox(core, ranksOn.get(core) ?? []))
    : [...groupBy(threads, thread => thread[level.key])].map(([number, inside]) =>
        element('div', {className: `part ${level.key}`}, `${level.name} ${number}`, boxes(inside, below), level.links(number).map(takeLoad))));
  const machine = boxes(report.topologies[view.topology].map(([socket, numa, l3, core]) => ({socket, numa, l3, core})), topologyLevels);

  // The loads that no box has taken.
  const others = [...loads].sort((a, b) => b[1] - a[1]);
  const bars = some => element('div', {className: 'links'}, some.map(([name, share]) => loadBar(name, name, share)));
  return section('topology', caseTitle('Topology', selection),
    `${nodes > 1 ? `The first of ${nodes} nodes. ` : ''}Numbers are ranks, on their cores.` +
    (hasLoads ? ' Bars are the share of the time for which a link or a lock is busy.' : ''),
    machine, bars(others.slice(0, mostOtherLoads)),
    others.length > mostOtherLoads && collapsed(`${others.length - mostOtherLoads} more`, () => bars(others.slice(mostOtherLoads))));
}
