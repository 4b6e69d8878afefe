// The data that page_data.cpp writes. Its fields are those of `Page` and `Report`, except for these:
//
//   grid        The rows, as a header and arrays of cells.
//   views       One for each row. `topology` and `placement` are indices into the next two.
//   topologies  For each hardware thread, [socket, NUMA node, L3, core].
//   placements  For each rank of the first node, [rank, core].
//   loadNames   The names to which the `loads` of a view refer by index.
'use strict';

const report = JSON.parse(document.getElementById('data').textContent);

function objectsOf({header, rows}) {
  return rows.map(cells => {
    const object = {};
    header.forEach((name, column) => {
      object[name] = cells[column];
    });
    return object;
  });
}

// Each has its columns, its `view`, and a `set:KEY` for each of its settings.
const allRows = objectsOf(report.grid).map((row, index) => {
  row.view = report.views[index];
  row.ppn = row.ranks / row.nodes;
  for (const [, key, value] of row.settings.matchAll(/([^;=]+)=(.*?)(?=;[^;=]+=|$)/g)) {
    row[`set:${key}`] = value;
  }
  return row;
});

// The columns tell what kind of result the rows are.
const isTuning = report.grid.header.includes('default_us');
const isPlacing = report.grid.header.includes('found_by');
const isValidation = report.grid.header.includes('measured_us');
const isExplanation = report.grid.header.includes('completion_us');
const isReplay = report.grid.header.includes('total_s');

// `place` opens with a case in the placement that it hands to the launchers.
const recommendedPlacement =
  isPlacing && report.deployment.fileName ? allRows[report.openingRow].placement : undefined;

// The name of each link or lock, and the share of the time for which it is busy.
function loadsOf({loads = []}) {
  return loads.map(([name, share]) => [report.loadNames[name], share]);
}

function hasFailed(row) {
  return row.latency_us === null;
}

function distinct(rows, key) {
  return [...new Set(rows.map(row => row[key]))];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
