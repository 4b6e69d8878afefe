// Which algorithm wins, by size and by ranks or whatever else varies.
'use strict';

// Light enough for black letters, which tell the algorithms apart where the tints repeat.
const tints = ['#77aadd', '#ee8866', '#44bb99', '#eedd88', '#ffaabb', '#99ddff', '#bbcc33'];

function winnerName(row) {
  return row.algorithm === 'auto' || !row.algorithm.startsWith(row.ran) ? row.ran : row.algorithm;
}

function winners(rows, view) {
  const lines = groupBy(rows, row => row[view.down]);
  const sizes = distinct(rows, 'bytes').sort((a, b) => a - b);
  const keys = new Map();
  const keyOf = name => {
    if (!keys.has(name)) {
      const kept = name === 'the default';
      const index = keys.size - Number(keys.has('the default'));
      keys.set(name, {letter: kept ? '·' : String.fromCharCode(65 + index % 26) + (index < 26 ? '' : Math.floor(index / 26)),
                      tint: kept ? '#eceef1' : tints[index % tints.length]});
    }
    return keys.get(name);
  };
  const tinted = (made, key) => { made.style.background = key.tint; return made; };

  const cell = rivals => {
    if (rivals.length === 0) return element('td', {});
    const [best, second] = [...groupBy([...rivals].sort((a, b) => a.latency_us - b.latency_us), winnerName).values()].map(same => same[0]);
    const kept = view.tuned && best.algorithm === 'auto';
    const key = keyOf(kept ? 'the default' : best.ran);
    let title = `${winnerName(best)}: ${figure(best.latency_us)} µs`;
    if (second) title += `\nnext, ${winnerName(second)}: ${figure(second.latency_us)} µs`;
    if (view.tuned && !kept) title += `\ndefault, ${best.default}: ${figure(best.default_us)} µs`;
    if (best.flags) title += `\n${best.flags}`;
    const gain = view.tuned && !kept ? [element('small', {}, `${best.speedup.toFixed(1)}×`)] : [];
    return tinted(element('td', {title}, element('b', {}, key.letter), ...gain), key);
  };

  const table = element('table', {className: 'map'},
    element('tr', {}, element('th', {}, view.down), ...sizes.map(bytes => element('th', {}, size(bytes)))),
    ...[...lines].map(([value, members]) => element('tr', {}, element('th', {}, shown(view.down, value)),
      ...sizes.map(bytes => cell(members.filter(row => row.bytes === bytes))))));
  const legend = element('div', {className: 'legend'}, ...[...keys].map(([name, key]) =>
    element('span', {}, tinted(element('b', {}, key.letter), key), name)));

  const contest = view.tuned || view.series === 'algorithm';
  return section(contest ? 'The winner' : 'What runs',
                 `By message size and ${view.down}${view.tuned ? ', with its speedup over the default' : ''}. Hover for the times.`,
                 element('div', {className: 'scroll'}, table), legend);
}
