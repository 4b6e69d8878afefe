// The machine as boxes within boxes, with each rank on its core and each link's load beside its
// part.
'use strict';

// `links` gives the names of a part's links in the simulator, and their labels inside its box.
const topologyLevels = [
  {key: 'socket', name: 'Socket', links: () => []},
  {key: 'numa', name: 'NUMA node', links: number => [[`memory ${number}`, 'memory']]},
  {
    key: 'l3',
    name: 'L3',
    links: number => [
      [`L3 ${number}`, 'cache'],
      [`die link to L3 ${number}`, 'link in'],
      [`die link from L3 ${number}`, 'link out'],
    ],
  },
];
const mostOtherLoads = 12;
const leastLoad = 0.005;

function loadBar(name, label, share) {
  return element(
    'div',
    {className: 'load', dataset: {tip: `${name}: busy ${(100 * share).toFixed(2)}% of the time`}},
    element('span', {}, label),
    shareBar(share, palette[1]),
    element('span', {className: 'share'}, `${Math.round(100 * share)}%`),
  );
}

function coreBox(core, ranks) {
  const names = ranks.map(([rank]) => rank).join(',');
  return element(
    'span',
    {
      className: names ? 'core used' : 'core',
      dataset: {tip: `core ${core}${names && `: rank ${names}`}`},
    },
    names,
  );
}

// The boxes of one level, with those of the levels below inside them. Each box removes the loads
// that it shows from `loads`.
function machineBoxes(threads, [level, ...below], ranksOn, loads) {
  const takeLoad = ([link, label]) => {
    const name = loads.has(link) ? link : `${link} of node 0`;
    const share = loads.get(name);
    return loads.delete(name) && loadBar(name, label, share);
  };
  const box = ([number, inside]) => {
    const content = [
      machineBoxes(inside, below, ranksOn, loads),
      ...level.links(number).map(takeLoad),
    ];
    return element('div', {className: `part ${level.key}`}, `${level.name} ${number}`, content);
  };
  const boxes = level
    ? [...groupBy(threads, thread => thread[level.key])].map(box)
    : distinct(threads, 'core').map(core => coreBox(core, ranksOn.get(core) ?? []));
  return element('div', {className: 'parts'}, boxes);
}

function loadList(loads) {
  const bars = loads.map(([name, share]) => loadBar(name, name, share));
  return element('div', {className: 'links'}, bars);
}

function topologySection(selection) {
  const {view, nodes} = selection.row;
  const loads = new Map(loadsOf(view).filter(([, share]) => share >= leastLoad));
  const caption = [
    nodes > 1 && `The first of ${nodes} nodes. `,
    'Numbers are ranks, on their cores.',
    loads.size > 0 && ' Bars are the share of the time for which a link or a lock is busy.',
  ];
  const threads = objectsOf({
    header: ['socket', 'numa', 'l3', 'core'],
    rows: report.topologies[view.topology],
  });
  const ranksOn = groupBy(report.placements[view.placement], ([, core]) => core);
  const machine = machineBoxes(threads, topologyLevels, ranksOn, loads);

  const others = [...loads].sort((a, b) => b[1] - a[1]);
  const rest = others.splice(mostOtherLoads);
  return section(
    'topology',
    caseTitle('Topology', selection),
    caption,
    machine,
    loadList(others),
    rest.length > 0 && collapsed(`${rest.length} more`, () => loadList(rest)),
  );
}
