// A table over two dimensions, in which a letter and a tint stand for each name.
'use strict';

// Light enough for black letters, which tell the names apart where the tints repeat.
const tints = ['#77aadd', '#ee8866', '#44bb99', '#eedd88', '#ffaabb', '#99ddff', '#bbcc33'];
const fixedSymbols = [
  ['the default', {letter: '·', tint: '#eceef1'}],
  ['failed', {letter: '✕', tint: '#fbe3e4'}],
];

function mapSymbols(names) {
  const symbols = new Map(fixedSymbols.filter(([name]) => names.includes(name)));
  const others = names.filter(name => !symbols.has(name));
  others.forEach((name, index) => {
    const letter = String.fromCharCode(65 + (index % 26)) + (Math.floor(index / 26) || '');
    symbols.set(name, {letter, tint: tints[index % tints.length]});
  });
  return symbols;
}

function mapLegend(symbols) {
  const entries = [...symbols].map(([name, {letter, tint}]) => legendEntry(tint, name, letter));
  return element('div', {className: 'legend'}, entries);
}

function mapCell(selection, {rows, row, name, tip, remark}, {letter, tint}) {
  const notes = distinct(rows, 'notes').filter(Boolean);
  const properties = {
    className: rows.includes(selection.row) ? 'selected' : '',
    style: {background: tint},
    dataset: {tip: [tip, ...notes].join('\n').trim()},
    onclick: () => selection.set({row}),
  };
  const marks = [remark, notes.length > 0 && name !== 'failed' && '!'].filter(Boolean);
  return element(
    'td',
    properties,
    element('b', {}, letter),
    marks.map(mark => element('small', {}, mark)),
  );
}

function mapTable(selection, rows, {id, across, down, cellOf}) {
  const columns = across.valuesIn(rows);
  const lines = splitBy(rows, down).map(members => {
    const groups = groupBy(members, row => row[across.key]);
    const cells = columns
      .map(column => groups.get(column))
      .map(group => group && {rows: group, ...cellOf(group)});
    return {label: down?.label(members[0][down.key]), cells};
  });
  const names = distinct(
    lines.flatMap(({cells}) => cells.filter(Boolean)),
    'name',
  );
  if (names.length === 1) return element('p', {}, 'In every case: ', element('b', {}, names));

  const symbols = mapSymbols(names);
  const line = (label, cells) => element('tr', {}, element('th', {}, label), cells);
  const style = {width: `${100 / columns.length}%`};
  const headings = columns.map(column => element('th', {style}, across.label(column)));
  const draw = cell => (cell ? mapCell(selection, cell, symbols.get(cell.name)) : element('td'));
  const body = lines.map(({label, cells}) => line(label, cells.map(draw)));
  const table = element(
    'table',
    {id: `${id}-map`, className: 'map'},
    line(down?.title, headings),
    body,
  );
  onKeys(table, selection.arrowKeys(across, down));
  return [element('div', {className: 'scroll'}, table), mapLegend(symbols)];
}

// The map has a column for each value of `across`, and a line for each of `down`. The rows of a
// cell differ in `competing`, if that is given. `cellOf(rows)` returns the row that stands for
// them, a name, a tooltip and perhaps a remark.
function mapSection(selection, map) {
  const {id, title, caption, across, down, competing} = map;
  const rows = selection.rowsAlong(across, down, competing);
  if (rows.length < 2) return false;
  const heading = titled(title, selection.scopeAlong(across, down, competing));
  const by = down ? `${across.title} and ${down.title}` : across.title;
  return section(id, heading, `${caption}, by ${by}.`, mapTable(selection, rows, map));
}
