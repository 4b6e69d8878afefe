// Decides from the columns what to draw, and offers a choice of whatever else varies.
'use strict';

const mostRowsListed = 1000;

// Which columns go along the curves, between them and down the map. The rest are chosen from.
function viewOf(rows) {
  const tuned = report.header.includes('default_us');
  const placed = report.header.includes('found_by');
  const varying = ['op', 'algorithm', 'library', 'settings', 'placement', 'machine', 'type', 'reduction', 'root',
                   'method', 'buffers', 'network', 'nodes', 'ranks', 'bytes']
    .filter(key => distinct(rows, key).length > 1 && !(tuned && key === 'algorithm'));
  const along = placed ? undefined : ['bytes', 'ranks', 'nodes'].find(key => varying.includes(key));
  const rivals = varying.filter(key => key !== along && key !== 'op');
  const series = tuned ? undefined : placed ? 'placement' : rivals[0];
  const down = rivals.includes('ranks') || along === 'ranks' ? 'ranks' : rivals.find(key => key !== 'algorithm') ?? 'ranks';
  return {tuned, placed, validated: report.header.includes('measured_us'), varying, along, series, down,
          chosen: varying.filter(key => key !== along && key !== series)};
}

// A menu for each key, each narrowed by those before it, so that every choice has rows.
function explorer(rows, view) {
  const menus = element('div', {className: 'choices'});
  const charts = element('div', {});
  const picks = new Map();
  const draw = () => {
    let left = rows;
    menus.replaceChildren(...view.chosen.map(key => {
      const values = distinct(left, key);
      if (!values.includes(picks.get(key))) picks.set(key, key === 'ranks' ? values.at(-1) : values[0]);
      left = left.filter(row => row[key] === picks.get(key));
      const menu = element('select', {onchange: () => { picks.set(key, values[menu.selectedIndex]); draw(); }},
        ...values.map(value => element('option', {selected: value === picks.get(key)}, shown(key, value))));
      return element('label', {}, key, menu);
    }));

    for (const canvas of charts.querySelectorAll('canvas')) Chart.getChart(canvas)?.destroy();
    charts.replaceChildren(curves(left, view));
    const mapped = rows.filter(row => row.ran && view.chosen.every(key => key === view.down || row[key] === picks.get(key)));
    if (!view.placed && mapped.length > 1) charts.append(winners(mapped, view));
  };
  draw();
  return element('div', {}, menus, charts);
}

function listing() {
  const {header, rows} = report;
  const line = (tag, cells) => element('tr', {}, ...cells.map(cell => element(tag, {}, String(cell ?? ''))));
  const title = rows.length > mostRowsListed ? `The first ${mostRowsListed} of ${rows.length} rows` : 'All rows';
  return element('details', {}, element('summary', {}, title), element('div', {className: 'scroll'},
    element('table', {className: 'rows'}, line('th', header),
            ...rows.slice(0, mostRowsListed).map(row => line('td', header.map(key => row[key]))))));
}

function main() {
  document.title = `shmsim ${report.command}`;
  const lines = report.heading.trim().split('\n');
  const remarks = [...lines.slice(4), ...report.remarks];
  document.body.append(element('h1', {}, document.title), element('p', {className: 'lines'}, lines.slice(0, 4).join('\n')));

  const rows = report.rows.filter(row => row.latency_us > 0);
  if (rows.length > 0) {
    const view = viewOf(rows);
    if (view.validated) document.body.append(accuracy(rows, view));
    document.body.append(explorer(rows, view));
  }
  if (report.header.includes('total_s')) document.body.append(totals(report.rows));
  for (const portrait of report.portraits) {
    if (portrait.calls.length > 0) document.body.append(calls(portrait));
    document.body.append(topology(portrait));
    if (portrait.trace) document.body.append(timeline(portrait));
  }
  if (report.portraits[0]?.traffic.length > 0) document.body.append(traffic(report.portraits[0].traffic));
  if (remarks.length > 0) document.body.append(section('Notes', remarks.join('\n')));
  document.body.append(listing());
}

main();
