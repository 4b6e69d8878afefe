// The table of all rows, and users' text.
'use strict';

function column(page, name) {
  const index = page.all('#rows thead th').findIndex(({textContent}) => textContent === name);
  return page.cells('#rows').map(cells => cells[index]);
}

async function filter(page, name, text) {
  const input = page.find(`#rows [aria-label="Filter ${name}"]`);
  input.value = text;
  await page.send(input, 'input');
}

test('the table has every row, and sorts, filters and saves them', 'many', async page => {
  const rows = page.json();
  await page.showAllRows('simulate');
  checkEqual(
    column(page, 'latency_us').map(Number),
    rows.map(row => row.latency_us),
  );

  await filter(page, 'bytes', '>1K');
  await page.click('#rows th', 'bytes');
  await page.click('#rows th', 'bytes');
  const due = rows.filter(row => row.bytes > 1024).reverse();
  checkEqual(
    column(page, 'bytes').map(Number),
    due.map(row => row.bytes),
  );
  checkEqual(page.window.d3.csvParseRows(await page.saved('#rows button', 'Save')), [
    Object.keys(rows[0]),
    ...due.map(row => Object.values(row).map(cell => String(cell ?? ''))),
  ]);

  await page.press('#rows tbody tr', 'Enter');
  checkContains(page.text('#selected-case'), `1100 B: ${rows.at(-1).latency_us} µs`);
});

test("names from a user's files stay text", 'markup', async page => {
  const name = page.json().at(-1).library;
  checkContains(name, '</script><img');
  await page.choose('library', name);
  await page.send(page.find('#algorithms td'), 'mousemove');
  checkEqual(page.labels()[1], name);
  checkContains(page.text('#topology h2'), name);
  const {csvParseRows} = page.window.d3;
  checkEqual(
    csvParseRows(await page.saved('#rows button', 'Save')),
    csvParseRows(readFile('markup.csv')),
  );

  await filter(page, 'library', 'img src');
  checkEqual(column(page, 'library'), [name, name]);
  checkEqual([page.all('img').length, window.injected], [0, undefined]);
});

test('a filter takes a size as the page or the terminal writes it', 'many', async page => {
  for (const size of ['1K', '1 KiB', '= 1 KiB']) {
    await filter(page, 'bytes', size);
    checkContains(page.text('#rows .dataTables_info'), 'Rows 1 to 1 of 1');
  }
});
