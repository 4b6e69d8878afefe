// The explanation of the selected case, in the terminal's words.
'use strict';

function factList(facts) {
  return element(
    'dl',
    {},
    facts.flatMap(({label, lines}) => [
      element('dt', {}, label),
      element(
        'dd',
        {},
        lines.map(line => element('div', {}, withMicroSign(line), ' ')),
      ),
    ]),
  );
}

function bottleneckAnswer(selection) {
  const {bottleneck, cause, evidence, whatRuns, path, contention} = selection.row.view.explanation;
  const name = selection.nameOf(selection.row);
  // The busiest resource is worth knowing whatever the bottleneck is.
  const facts = [...new Set([...evidence, 'Busiest'])].flatMap(label =>
    [...whatRuns, ...path, ...contention].filter(
      fact => fact.label === label && fact.lines[0] !== 'none',
    ),
  );
  return [
    headline(`The bottleneck${name && ` of ${name}`} is ${bottleneck}`),
    element('p', {}, `${cause} The latency is ${rounded(selection.row.latency_us)} µs.`),
    factList(facts),
  ];
}

function termTable(terms) {
  return smallTable(
    ['part', 'time', 'share', ''],
    terms.map(({name, us, share, note}) => [
      name.startsWith('=') ? element('b', {}, name) : name,
      `${us} µs`,
      share === null ? '' : `${Math.round(100 * share)}%`,
      share === null
        ? element('span', {}, withMicroSign(note))
        : shareBar(share, activityColour(name)),
    ]),
  );
}

function explanationSection(selection) {
  const {explanation} = selection.row.view;
  return (
    explanation &&
    section(
      'explanation',
      caseTitle('Where the time goes', selection),
      'The critical path is the chain of work for which the end of a typical call had to wait.',
      element(
        'div',
        {className: 'columns'},
        element('div', {}, factList(explanation.path), termTable(explanation.terms)),
        factList([...explanation.whatRuns, ...explanation.contention]),
      ),
    )
  );
}
