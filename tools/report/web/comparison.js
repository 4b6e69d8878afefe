// The answer of a sweep: which of the plotted cases wins, and by how much.
'use strict';

// An algorithm is named by what ran, if that is not what was asked for.
function competitorName(dimension, row) {
  return dimension.key === 'algorithm' && row.view.substituted
    ? row.view.ran
    : dimension.phrase(row);
}

// Whether the ranges leave it open which of two machines or libraries is faster. Other competitors
// share most of their error, so their ranges say nothing about their order.
function rangesOverlap(best, other, dimension) {
  if (dimension.key !== 'machine' && dimension.key !== 'library') return false;
  const time = {key: isReplay ? 'total_s' : 'latency_us'};
  const [first, second] = [rangeOf(best, time), rangeOf(other, time)];
  return Boolean(first && second) && first[0] <= second[1] && second[0] <= first[1];
}

// The best of the rows, and its margin over the next best. `tied` is a row that the ranges cannot
// tell from it. Nothing if all failed.
function outcomeOf(rows, dimension, metric) {
  const [best, ...others] = ranked(rows, metric);
  if (!best) return undefined;
  // Two names can lead to one algorithm, which is not its own runner-up.
  const next = others.find(row => dimension.key !== 'algorithm' || row.view.ran !== best.view.ran);
  const [first, second] = [best[metric.key], next?.[metric.key]];
  const ratio = metric.higherIsBetter ? first / second : second / first;
  const margin = first === second ? 1 : ratio;
  const tied = others.find(row => rangesOverlap(best, row, dimension));
  return {best, next, margin, tied, name: competitorName(dimension, best)};
}

// What a map or a table calls the winner. A failed rival was not beaten, and a tie has no winner,
// except that the terminal names the first of equal algorithms.
function winnerName({next, margin, tied, name}, rows, dimension) {
  if (next && margin === 1 && dimension.key !== 'algorithm') return 'a tie';
  if (tied) return `${name} (ranges overlap)`;
  return rows.some(hasFailed) ? `${name} (a rival failed)` : name;
}

// The dimension whose values compete in the chart, if any, and the chart's other one.
function competitionIn(selection) {
  const {axis, series} = selection;
  const rows = selection.rowsAlong(axis, series);
  const competing = [series, axis].find(
    dimension => dimension?.competes && dimension.valuesIn(rows).length > 1,
  );
  return {competing, across: competing === axis ? series : axis};
}

function valueText(row, metric) {
  return withUnit(rounded(row[metric.key]), metric);
}

// `scope` is empty, or text such as " for 8 ranks".
function winnerSentence({best, next, margin, tied, name}, scope, dimension, metric) {
  const value = valueText(best, metric);
  if (!next) return `Only ${name} runs${scope}: ${value}`;
  const other = competitorName(dimension, next);
  if (margin === 1) return `${name} ties with ${other}${scope}: ${value}`;
  if ([best, next].some(row => row.notes?.includes('not comparable'))) {
    return `The times of ${name} and ${other}${scope} are not comparable`;
  }
  if (tied) {
    return (
      `The ranges cannot tell ${name} from ${competitorName(dimension, tied)}${scope}: ` +
      `${value} against ${valueText(tied, metric)}`
    );
  }
  // There is no ratio to a call that takes no time.
  let lead = Number.isFinite(margin) ? `${margin.toFixed(2)} times as fast as` : 'ahead of';
  if (margin < 1.005) lead = 'within 1% of';
  return `${name} is fastest${scope}: ${value}, ${lead} ${other} (${valueText(next, metric)})`;
}

// A line for each range of the axis that has one winner.
function winnerRanges(selection, competing, across) {
  const groups = splitBy(selection.rowsAlong(competing, across), across);
  if (groups.length < 2) return false;
  const ranges = [];
  for (const rows of groups) {
    const outcome = outcomeOf(rows, competing, selection.metric);
    const name = outcome ? winnerName(outcome, rows, competing) : 'all failed';
    const margin = outcome?.margin;
    if (!across.isNumeric || ranges.at(-1)?.name !== name)
      ranges.push({name, labels: [], margins: []});
    ranges.at(-1).labels.push(across.label(rows[0][across.key]));
    if (Number.isFinite(margin)) ranges.at(-1).margins.push(margin);
  }
  const span = texts => [...new Set([texts[0], texts.at(-1)])].join(' to ');
  return smallTable(
    [across.title, 'fastest', 'times as fast as the next'],
    ranges.map(({name, labels, margins}) => [
      element('span', {}, span(labels)),
      element('b', {}, name),
      element('span', {}, span(margins.sort((a, b) => a - b).map(margin => margin.toFixed(2)))),
    ]),
  );
}

// For a chart in which nothing competes.
function rangeAnswer(selection) {
  const {row, metric} = selection;
  const along = selection.axis ?? selection.series;
  const rows = ranked(selection.rowsAlong(along), metric);
  const name = selection.nameOf(row) || row.op || 'the recording';
  const result = hasFailed(row)
    ? `${name} ${row.notes}`
    : [`${metric.title} for ${name}: ${valueText(row, metric)}`, rangeText(row, metric)]
        .filter(Boolean)
        .join(', ');
  if (!along || rows.length < 2) return [headline(result)];
  const [best, worst] = [rows[0], rows.at(-1)].map(
    one => `${valueText(one, metric)} for ${along.phrase(one)}`,
  );
  return [headline(result), element('p', {}, `It goes from ${best} to ${worst}.`)];
}

function comparisonAnswer(selection) {
  const {competing, across} = competitionIn(selection);
  const outcome =
    competing && outcomeOf(selection.rowsAlong(competing), competing, selection.metric);
  if (!outcome) return rangeAnswer(selection);
  const scope = selection.scopeAlong(competing);
  return [
    headline(winnerSentence(outcome, scope && ` for ${scope}`, competing, selection.metric)),
    across && winnerRanges(selection, competing, across),
  ];
}
