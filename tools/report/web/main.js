// Puts the sections together.
'use strict';

// An element whose content is made anew when the selection changes. If `keyOf` is given, the
// content stays for as long as that returns the same.
function following(selection, makeContent, keyOf = () => ({})) {
  const container = element('div');
  let key;
  selection.watch(() => {
    const previous = key;
    key = keyOf();
    if (key !== previous) replaceContent(container, makeContent(selection));
  });
  return container;
}

function caseTitle(title, selection) {
  return titled(title, selection.nameOf(selection.row));
}

// The sections that compare cases.
function chartSections(selection) {
  const hasWinners = !isPlacing && !isValidation;
  const charts = () => [
    plotSection(selection),
    hasWinners && winnerMap(selection),
    algorithmMap(selection),
  ];
  return [
    selection.dimensions.length > 0 && following(selection, charts),
    isReplay && following(selection, runTimeSection),
  ];
}

// The sections about the selected case alone.
function caseSections(selection) {
  const makers = isReplay ? [callsSection] : [explanationSection, timelineSection];
  return [...makers, topologySection].map(make => following(selection, make, () => selection.row));
}

function main() {
  const selection = new CaseSelection();
  document.title = `shmsim ${report.command}`;
  const title = element('h1', {}, document.title);
  const header = element('header', {}, title, textLines(linesOf(report.heading), 4));
  const findings = [
    answerSection(selection),
    warningsSection(selection),
    deploymentSection(),
    isValidation && accuracySection(selection),
  ];
  const menus = menuBar(selection);
  const charts = chartSections(selection);
  const details = caseSections(selection);
  replaceContent(document.querySelector('main'), [
    header,
    // The menus stand above everything that follows them. A command's own headline does not.
    ...(report.answer.headline ? [...findings, menus] : [menus, ...findings]),
    ...(isExplanation ? [...details, ...charts] : [...charts, ...details]),
    trafficSection(),
    rowsSection(selection),
  ]);
  installTooltip();
}

addEventListener('DOMContentLoaded', main);
addEventListener('beforeprint', () => {
  for (const details of document.querySelectorAll('details.more')) details.open = true;
});
