// Latency against size or ranks, or as bars where there is neither.
'use strict';

// What one row adds to a chart: its own time, and the one that it is compared with.
function traces(rows, view) {
  const groups = [...groupBy(rows, row => view.series ? shown(view.series, row[view.series]) : '')];
  return groups.flatMap(([name, members], index) => {
    const named = what => name && what ? `${name}, ${what}` : name || what || 'latency';
    if (view.tuned) {
      const time = row => row.default_us / row.speedup;
      return [{label: 'default', members, time: row => row.default_us, ran: row => row.default, ...seriesStyle(1), borderDash: dashes[1]},
              {label: 'tuned', members, time, ran: winnerName, ...seriesStyle(0)}];
    }
    const own = {label: named(view.validated ? 'predicted' : ''), members,
                 time: row => row.latency_us, ran: row => row.ran, ...seriesStyle(index)};
    if (!view.validated) return [own];
    return [{...own, pointRadius: members.length > 1 ? 0 : 3.5, pointStyle: 'line'},
            {...own, label: named('measured'), time: row => row.measured_us, ran: () => '',
             showLine: false, pointRadius: 5, backgroundColor: 'transparent'}];
  });
}

function hoverText(context) {
  const {ran, time} = context.raw;
  const name = context.dataset.label;
  return `${name}: ${figure(time)} µs${ran && ran !== name ? ` (${ran})` : ''}`;
}

function lineChart(rows, view) {
  const key = view.along;
  const values = distinct(rows, key).sort((a, b) => a - b);
  // A logarithmic axis has no place for 0, so that sits one step before the least size.
  const logarithmic = key === 'bytes' || values.at(-1) > 16 * values[0] && values.length < 16;
  const position = value => logarithmic ? Math.log2(value || (values[1] ?? 2) / 2) : value;
  const valueAt = new Map(values.map(value => [position(value), value]));
  const datasets = traces(rows, view).map(({members, time, ran, ...style}) => ({
    showLine: true, ...style,
    data: members.map(row => ({x: position(row[key]), y: time(row), time: time(row), ran: ran(row)}))
                 .sort((a, b) => a.x - b.x),
  }));
  const x = {
    title: {display: true, text: key === 'bytes' ? 'Message size (bytes)' : `Number of ${key}`},
    min: position(values[0]), max: position(values.at(-1)),
    afterBuildTicks: axis => { axis.ticks = [...valueAt.keys()].map(value => ({value})); },
    ticks: {callback: at => shown(key, valueAt.get(at)), maxRotation: 0, autoSkipPadding: 12},
  };
  const tooltip = {usePointStyle: true, itemSort: (a, b) => a.raw.time - b.raw.time,
                   callbacks: {title: ([first]) => shown(key, valueAt.get(first.raw.x)), label: hoverText}};
  return chart(400 + 4 * datasets.length, 'Latency curves', {
    type: 'scatter', data: {datasets},
    options: {scales: {x, y: timeAxis('Latency (µs)', datasets.flatMap(({data}) => data.map(point => point.y)))}, plugins: {tooltip}, elements: {point: {hitRadius: 4}},
              datasets: {scatter: {clip: false}},
              interaction: {mode: 'nearest', axis: 'x', intersect: false}},
  });
}

function barChart(rows, view) {
  const bars = traces(rows, view).flatMap(({members, time, ran, label}) => members.map(row => ({
    y: row.found_by && row.found_by !== 'policy' ? `${row.found_by}: ${label}` : label,
    x: time(row), time: time(row), ran: ran(row), speedup: view.tuned ? undefined : row.speedup,
  })));
  const least = Math.min(...bars.map(bar => bar.x));
  const brief = text => text.length > 48 ? `${text.slice(0, 47)}…` : text;
  const label = ({raw}) => `${figure(raw.time)} µs${raw.ran ? ` (${raw.ran})` : ''}` +
                           (raw.speedup ? `, speedup ${raw.speedup.toFixed(2)}` : '');
  return chart(70 + 30 * bars.length, 'Latency of each case', {
    type: 'bar',
    data: {labels: bars.map(bar => bar.y),
           datasets: [{data: bars, backgroundColor: bars.map(bar => bar.x === least ? palette[0] : '#aab3bf')}]},
    options: {indexAxis: 'y', plugins: {legend: {display: false}, tooltip: {callbacks: {label}}},
              scales: {x: {title: {display: true, text: 'Latency (µs)'}},
                       y: {grid: {display: false}, ticks: {autoSkip: false, callback: index => brief(bars[index].y)}}}},
  });
}

function curves(rows, view) {
  const draw = view.along && distinct(rows, view.along).length > 1 ? lineChart : barChart;
  return section('Latency', 'Time for one call; lower is better. Hover for the values.', draw(rows, view));
}
