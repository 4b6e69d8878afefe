// Maps of which competitor wins, and of which algorithm runs, over two dimensions.
'use strict';

// Light enough for black letters, which tell the names apart where the tints repeat.
const tints = ['#77aadd', '#ee8866', '#44bb99', '#eedd88', '#ffaabb', '#99ddff', '#bbcc33'];
const fixedSymbols = [['the default', {letter: '·', tint: '#eceef1'}], ['failed', {letter: '✕', tint: '#fbe3e4'}]];

function mapSymbols(names) {
  const symbols = new Map(fixedSymbols.filter(([name]) => names.includes(name)));
  names.filter(name => !symbols.has(name)).forEach((name, index) => {
    const letter = String.fromCharCode(65 + index % 26) + (Math.floor(index / 26) || '');
    symbols.set(name, {letter, tint: tints[index % tints.length]});
  });
  return symbols;
}

// `cellOf(rows)` gives the row that a cell stands for, its name, its tooltip and perhaps a remark.
function mapTable(selection, {id, rows, across, down, cellOf}) {
  const columns = across.valuesIn(rows);
  const lines = groupBy(rows, row => down && row[down.key]);
  const cells = (down?.valuesIn(rows) ?? [undefined]).map(value => {
    const groups = groupBy(lines.get(value), row => row[across.key]);
    return {value, cells: columns.map(column => groups.has(column) && {rows: groups.get(column), ...cellOf(groups.get(column))})};
  });
  const symbols = mapSymbols(distinct(cells.flatMap(line => line.cells.filter(Boolean)), 'name'));
  if (symbols.size === 1) return element('p', {}, 'In every case: ', element('b', {}, [...symbols.keys()]));

  const cellElement = cell => !cell ? element('td') : element('td', {
    className: cell.rows.includes(selection.row) ? 'selected' : '', style: {background: symbols.get(cell.name).tint},
    dataset: {tip: [cell.tip, ...distinct(cell.rows, 'notes')].filter(Boolean).join('\n')},
    onclick: () => selection.set({row: cell.row}),
  }, element('b', {}, symbols.get(cell.name).letter), cell.remark && element('small', {}, cell.remark),
     cell.name !== 'failed' && cell.rows.some(row => row.notes) && element('small', {}, '!'));
  const table = element('table', {id, className: 'map'},
    element('tr', {}, element('th', {}, down?.title),
            columns.map(column => element('th', {style: {width: `${100 / columns.length}%`}}, across.label(column)))),
    cells.map(line => element('tr', {}, element('th', {}, down?.label(line.value)), line.cells.map(cellElement))));
  onKeys(table, {ArrowLeft: () => selection.step(across, -1), ArrowRight: () => selection.step(across, 1),
                 ArrowUp: () => selection.step(down, -1), ArrowDown: () => selection.step(down, 1)});
  return [element('div', {className: 'scroll'}, table),
          element('div', {className: 'legend'}, [...symbols].map(([name, {letter, tint}]) =>
            element('span', {}, element('b', {style: {background: tint}}, letter), name)))];
}

// The dimension for a map's lines: the ranks or the nodes if they vary, or else another one.
function lineDimension(selection, ...free) {
  const others = selection.heldBeside(...free).filter(dimension =>
    dimension.key !== 'op' && dimension.valuesIn(selection.rowsAlong(dimension, ...free)).length > 1);
  return others.find(({key}) => key === 'ranks' || key === 'nodes') ?? others[0];
}

function mapSection(selection, {title, caption, competing, ...map}) {
  const free = [map.across, map.down, competing];
  const rows = selection.rowsAlong(...free);
  const scope = selection.scopeAlong(...free);
  const by = [map.across, map.down].filter(Boolean).map(dimension => dimension.title).join(' and ');
  return rows.length > 1 &&
    section(map.id, `${title}${scope && `: ${scope}`}`, `${caption}, by ${by}.`, mapTable(selection, {...map, id: `${map.id}-map`, rows}));
}

function exactLine(name, row, metric) {
  return `${name}: ${withUnit(exact(row[metric.key]), metric)}`;
}

function winnerMap(selection) {
  const {competing, across} = competitionIn(selection);
  const {metric} = selection;
  const cellOf = rows => {
    const {best, next, name} = outcomeOf(rows, competing, metric) ?? {};
    if (!best) return {row: rows[0], name: 'failed'};
    const second = next ? `\nnext, ${exactLine(competitorName(competing, next), next, metric)}` : '';
    return {row: best, name, tip: exactLine(name, best, metric) + second};
  };
  return competing && across && mapSection(selection, {
    id: 'winners', title: 'The winner', caption: `The fastest ${competing.title}`,
    across, down: lineDimension(selection, across, competing), competing, cellOf});
}

function tunedCell([row], metric) {
  const tip = `${exactLine(row.view.ran, row, metric)}\ndefault, ${row.default}: ${exact(row.default_us)} µs\n${row.flags}`.trim();
  return row.algorithm === 'auto' ? {row, name: 'the default', tip}
                                  : {row, name: row.algorithm, tip, remark: `${row.speedup.toFixed(2)}×`};
}

function ranCell([row], metric) {
  const name = row.view.ran || row.protocol;
  return hasFailed(row) ? {row, name: 'failed'} : {row, name, tip: exactLine(name, row, metric)};
}

// Each cell of this map is one case.
function algorithmMap(selection) {
  const {axis, series, metric} = selection;
  if (!axis || !selection.rowsOfOperation.some(row => row.view.ran) || [axis.key, series?.key].includes('algorithm')) return false;
  const layout = {across: axis, down: series ?? lineDimension(selection, axis)};
  return mapSection(selection, isTuning
    ? {id: 'winners', title: 'The winner', caption: 'The tuned algorithm and its speedup over the default', ...layout, cellOf: rows => tunedCell(rows, metric)}
    : {id: 'algorithms', title: 'What runs', caption: 'The algorithm that runs', ...layout, cellOf: rows => ranCell(rows, metric)});
}
