// A replayed application: its run time, and where its time in MPI goes.
'use strict';

const mostCallsDrawn = 15;
const mpiParts = [
  ['MPI without imbalance', row => row.mpi_s - row.imbalance_s],
  ['waiting for imbalance', row => row.imbalance_s],
];

function callName({call, up_to_bytes: bytes}) {
  return bytes > 0 ? `${call} ≤ ${formatSize(bytes)}` : call;
}

// Only some cases have activities and loads.
function replayBottleneck(view) {
  const {activities} = view;
  if (!activities) return false;
  const [{activity, share}] = objectsOf(activities).sort((a, b) => b.mpi_s - a.mpi_s);
  const [busiest] = loadsOf(view).sort((a, b) => b[1] - a[1]);
  return element(
    'p',
    {},
    `The largest activity in MPI is ${activity} (${share}).`,
    busiest && ` The busiest resource is ${busiest[0]} (${(100 * busiest[1]).toFixed(1)}%).`,
  );
}

function replayAnswer(selection) {
  const {total_s: total, mpi_s: mpi, imbalance_s: imbalance, stalled_s: stalled, view} = selection.row;
  const [longest] = objectsOf(view.calls);
  const name = selection.nameOf(selection.row);
  const summary = element(
    'p',
    {},
    `${name ? `With ${name}, the` : 'The'} run is predicted to take ${rounded(total)} s `,
    `(${rangeText(selection.row, {key: 'total_s', unit: 's'})}). `,
    `The mean rank spends ${rounded(mpi)} s in MPI, `,
    `of which ${rounded(imbalance)} s is waiting for imbalance. `,
    stalled > 0 && `Its computation waits ${rounded(stalled)} s for bandwidth. `,
    longest &&
      `The longest part is ${callName(longest)}, ` +
        `with ${rounded(longest.mpi_s)} s in ${counted(longest.calls, 'call')}.`,
  );
  return [...comparisonAnswer(selection), summary, replayBottleneck(view)];
}

// `parts` has a label and a function from a row to its seconds, for each part of a bar.
function stackedBars(id, description, rows, nameOf, parts) {
  const labels = rows.map(nameOf);
  // Rounding to the rows' nanoseconds removes the error of a subtraction.
  const datasets = parts.map(([label, secondsOf], index) => ({
    label,
    backgroundColor: palette[index],
    data: rows.map(row => Number(secondsOf(row).toFixed(9))),
  }));
  const callbacks = {
    title: ([{dataIndex}]) => wrapped(labels[dataIndex], 100),
    label: ({dataset, raw}) => `${dataset.label}: ${exact(raw)} s`,
    footer: ([{dataIndex}]) => `all MPI: ${exact(rows[dataIndex].mpi_s)} s`,
  };
  return chart(
    {id, description, height: barsHeight(labels, 1)},
    {
      type: 'bar',
      data: {datasets, labels: labelAxis(labels).labels},
      options: {
        indexAxis: 'y',
        interaction: {mode: 'index', axis: 'y', intersect: false},
        plugins: {tooltip: {callbacks}},
        scales: {
          x: {stacked: true, title: axisTitle('Time (s)'), ticks: {callback: exact}},
          y: {...labelAxis(labels), stacked: true},
        },
      },
    },
  );
}

function runTimeSection(selection) {
  if (!('compute_s' in selection.row)) return false;
  const rows = selection.rowsAlong(selection.series ?? selection.axis);
  return section(
    'run-time',
    'Computation and MPI',
    'Means over the ranks.',
    stackedBars(
      'run-time-chart',
      'Time of each case',
      rows,
      row => selection.nameOf(row) || 'the run',
      [...mpiParts, ['computation', row => row.compute_s]],
    ),
  );
}

function callsSection(selection) {
  const {calls, activities} = selection.row.view;
  if (!calls) return false;
  return section(
    'calls',
    caseTitle('The longest calls', selection),
    'Means over the ranks, by function and size.',
    stackedBars(
      'calls-chart',
      'Time by call and size',
      objectsOf(calls).slice(0, mostCallsDrawn),
      callName,
      mpiParts,
    ),
    activities && [element('h3', {}, 'The time in MPI, by activity'), gridTable(activities)],
    collapsed(`All ${counted(calls.rows.length, 'kind')} of call`, () => dataTable('calls', calls)),
  );
}
