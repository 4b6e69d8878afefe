// The machine as boxes within boxes, with each rank on its core and each link's load beside its part.
'use strict';

const levels = [
  {key: 'socket', name: 'Socket', links: () => []},
  {key: 'numa', name: 'NUMA node', links: number => [[`memory ${number}`, 'memory']]},
  {key: 'l3', name: 'L3', links: number => [[`L3 ${number}`, 'cache'], [`die link to L3 ${number}`, 'link in'],
                                            [`die link from L3 ${number}`, 'link out']]},
];
const mostOtherLinks = 12;
const leastLoad = 0.005;

function loadBar(name, label, share) {
  const fill = element('span', {});
  fill.style.width = `${Math.min(100, 100 * share)}%`;
  return element('div', {className: 'load', title: `${name}: busy ${(100 * share).toFixed(1)}% of the time`},
                 label, element('span', {className: 'bar'}, fill),
                 element('span', {className: 'share'}, `${Math.round(100 * share)}%`));
}

function topology(portrait) {
  const loads = new Map(Object.entries(portrait.loads));
  const take = ([name, label]) => {
    const share = loads.get(name);
    return loads.delete(name) && share >= leastLoad ? [loadBar(name, label, share)] : [];
  };
  const seated = groupBy(portrait.ranks.map((at, rank) => ({...at, rank})).filter(at => at.node === 0), at => at.core);
  const core = number => {
    const ranks = (seated.get(number) ?? []).map(at => at.rank).join(',');
    return element('span', {className: ranks ? 'core used' : 'core', title: `core ${number}${ranks && `: rank ${ranks}`}`}, ranks);
  };
  const parts = (threads, [level, ...below]) => element('div', {className: 'parts'}, ...(!level
    ? distinct(threads, 'core').map(core)
    : [...groupBy(threads, thread => thread[level.key])].map(([number, inside]) =>
        element('div', {className: `part ${level.key}`}, `${level.name} ${number}`, parts(inside, below),
                ...level.links(number).flatMap(take)))));

  const hasLoads = loads.size > 0;
  const boxes = parts(portrait.threads, levels);
  const others = [...loads].filter(([name, share]) => share >= leastLoad && !name.startsWith('page tables'))
                           .sort((a, b) => b[1] - a[1]).slice(0, mostOtherLinks);
  const nodes = distinct(portrait.ranks, 'node').length;
  return section(`Topology${portrait.title && `: ${portrait.title}`}`,
    `${nodes > 1 ? `The first of ${nodes} nodes. ` : ''}Numbers are ranks, on their cores.` +
    (hasLoads ? ' Bars are the share of the time for which a link is busy.' : portrait.trace ? ' No copy is long enough to load a link.' : ''),
    boxes, element('div', {className: 'links'}, ...others.map(([name, share]) => loadBar(name, name, share))));
}
