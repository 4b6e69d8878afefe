// A replayed application: its totals, where its time in MPI goes, and who sends to whom.
'use strict';

const mostCallsDrawn = 15;

function stackedBars(description, labels, parts) {
  return chart(90 + 24 * labels.length, description, {
    type: 'bar',
    data: {labels, datasets: parts.map(([label, data], index) => ({label, data, backgroundColor: palette[index]}))},
    options: {indexAxis: 'y', scales: {x: {stacked: true, title: {display: true, text: 'seconds'}}, y: {stacked: true}}},
  });
}

function mpiParts(rows) {
  return [['MPI', rows.map(row => row.mpi_s - row.imbalance_s)], ['waiting for imbalance', rows.map(row => row.imbalance_s)]];
}

function totals(rows) {
  const varying = ['machine', 'library', 'nodes', 'network', 'placement', 'settings'].filter(key => distinct(rows, key).length > 1);
  const labels = rows.map(row => varying.map(key => shown(key, row[key])).join(', '));
  const split = report.header.includes('compute_s');
  const parts = split ? [...mpiParts(rows), ['compute', rows.map(row => row.compute_s)]] : [['total', rows.map(row => row.total_s)]];
  return section('Predicted time', split ? 'Means over the ranks.' : 'Of the slowest rank.', stackedBars('Time of each case', labels, parts));
}

function calls(portrait) {
  const rows = portrait.calls.slice(0, mostCallsDrawn);
  const labels = rows.map(row => `${row.call}${row.up_to_bytes > 0 ? ` ≤ ${size(row.up_to_bytes)}` : ''}`);
  return section('The longest calls', portrait.title, stackedBars('Time by call and size', labels, mpiParts(rows)));
}

function traffic(matrix) {
  const most = matrix.flat().reduce((a, b) => Math.max(a, b), 1);
  const cell = (bytes, from, to) => {
    const made = element('td', {title: `${from} → ${to}: ${bytes} bytes`});
    made.style.background = `rgba(0, 114, 178, ${Math.sqrt(bytes / most)})`;
    return made;
  };
  const ranks = matrix.map((row, rank) => element('th', {}, matrix.length <= 32 ? String(rank) : ''));
  return section('Communication matrix', `A row for each sender. The darkest is ${figure(most / 2 ** 20)} MiB.`,
    element('table', {className: 'map'}, element('tr', {}, element('th', {}), ...ranks),
      ...matrix.map((row, from) => element('tr', {}, element('th', {}, String(from)), ...row.map((bytes, to) => cell(bytes, from, to))))));
}
