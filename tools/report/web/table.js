// Tables of any length, which sort, filter, and save as CSV.
'use strict';

// A filter is a comparison such as ">= 4K" or "= ring", a number that the cell must equal, or text
// that it must contain.
function cellFilter(text) {
  const [, operator, operand] = /^(<=|>=|<|>|=)?\s*(.*)$/.exec(text.trim().toLowerCase());
  const limit = operand.startsWith('-') ? Number(operand) : magnitudeOf(operand);
  const compare = {
    '<': cell => cell < limit,
    '<=': cell => cell <= limit,
    '>': cell => cell > limit,
    '>=': cell => cell >= limit,
  };
  const textOf = cell => String(cell ?? '').toLowerCase();
  if (!operator || !operand) return cell => cell === limit || textOf(cell).includes(operand);
  if (operator === '=') return cell => cell === limit || textOf(cell) === operand;
  return cell => typeof cell === 'number' && compare[operator](cell);
}

// As `--format csv` does, this puts an apostrophe before text that a spreadsheet would run as a
// formula.
function csvOf(header, rows) {
  const field = cell => (typeof cell === 'string' && /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell);
  return `${d3.csvFormatRows([header, ...rows.map(cells => cells.map(field))])}\n`;
}

// DataTables treats cells as markup unless it is told to escape them.
function tableColumn(rows, column) {
  const isNumeric = rows.every(cells => typeof cells[column] !== 'string');
  return {
    data: column,
    render: jQuery.fn.dataTable.render.text(),
    defaultContent: '',
    searchable: false,
    type: isNumeric ? 'num' : 'string',
    className: isNumeric ? 'figure' : '',
  };
}

// The page has its own filters, since DataTables' search knows no comparisons.
function tableOptions() {
  const lengths = [25, 100, 1000];
  return {
    order: [],
    orderCellsTop: true,
    orderClasses: false,
    deferRender: true,
    autoWidth: false,
    searching: false,
    // The table, and below it the count of rows, the pages and their length.
    dom: '<"scroll"t><"controls"ipl>',
    pageLength: lengths[0],
    lengthMenu: [
      [...lengths, -1],
      [...lengths, 'all'],
    ],
    language: {
      info: 'Rows _START_ to _END_ of _TOTAL_',
      infoEmpty: 'No rows',
      emptyTable: 'No row matches the filters',
      lengthMenu: 'Show _MENU_',
    },
  };
}

// Calls `onFilter` with a test for rows, whenever the user types in a filter.
function tableHead(header, shown, onFilter) {
  const inputs = shown.map(column =>
    element('input', {
      type: 'search',
      placeholder: 'filter',
      ariaLabel: `Filter ${header[column]}`,
    }),
  );
  const oninput = () => {
    const tests = inputs.map(input => cellFilter(input.value));
    onFilter(cells => tests.every((test, index) => test(cells[shown[index]])));
  };
  const headings = shown.map(column => element('th', {}, header[column]));
  const filters = inputs.map(input => element('td', {}, input));
  return element(
    'thead',
    {oninput},
    element('tr', {}, headings),
    element('tr', {className: 'filters'}, filters),
  );
}

// `name` names the table and its file. The file has all columns, and the table those in `shown`.
function dataTable(name, {header, rows}, {shown = [...header.keys()], onChoose} = {}) {
  let api;
  const head = tableHead(header, shown, test => api.clear().rows.add(rows.filter(test)).draw());
  const table = element('table', {id: `${name}-table`, className: 'rows'}, head);
  const columns = shown.map(column => tableColumn(rows, column));
  const createdRow = (line, cells) => {
    if (!onChoose) return;
    line.onclick = () => onChoose(cells);
    onKeys(line, {Enter: line.onclick});
  };
  // DataTables needs the table to be on the page.
  queueMicrotask(() => {
    api = jQuery(table).DataTable({...tableOptions(), data: rows, columns, createdRow});
  });

  const save = () =>
    saveFile(`${name}.csv`, csvOf(header, api.rows({order: 'current'}).data().toArray()));
  const help =
    'Click on a heading to sort. A filter is text, or a comparison such as >=4K or =ring.';
  const controls = element('div', {className: 'controls'}, button('Save as CSV', save), hint(help));
  return element('div', {}, controls, table);
}

function rowsSection(selection) {
  const {header, rows} = report.grid;
  const isConstant = column => rows.every(cells => cells[column] === rows[0][column]);
  const results = [...metrics.map(({key}) => key), 'low_us', 'high_us', 'low_s', 'high_s'];
  const isResult = column => results.includes(header[column]) && rows[0][column] !== null;
  const shown = [...header.keys()].filter(column => !isConstant(column) || isResult(column));
  const shared = [...header.keys()].filter(
    column => !shown.includes(column) && (rows[0][column] ?? '') !== '',
  );
  return section(
    'rows',
    rows.length > 1 ? `All ${exact(rows.length)} rows` : 'The row',
    `In every row: ${shared.map(column => `${header[column]} ${rows[0][column]}`).join(', ')}.`,
    dataTable(report.command, report.grid, {
      shown,
      onChoose: cells => selection.set({row: allRows[rows.indexOf(cells)]}),
    }),
  );
}
