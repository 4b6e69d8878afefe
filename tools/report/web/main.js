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
  const name = selection.nameOf(selection.row);
  return `${title}${name && `: ${name}`}`;
}

function main() {
  const selection = new Selection();
  const ofPlot = selection.dimensions.length === 0 ? [] :
    [following(selection, () => [plotSection(selection), !isPlacing && !isValidation && winnerMap(selection), algorithmMap(selection)])];
  const ofCase = (isReplay ? [callsSection, topologySection] : [explanationSection, timelineSection, topologySection])
    .map(makeSection => following(selection, makeSection, () => selection.row));
  const opening = [answerSection(selection), warningsSection(selection), deploymentSection(), isValidation && accuracySection(selection)];
  // The menus stand above everything that follows them.
  opening.splice(report.answer.headline ? opening.length : 0, 0, menuBar(selection));

  document.title = `shmsim ${report.command}`;
  replaceContent(document.querySelector('main'), [
    element('header', {}, element('h1', {}, document.title), textLines(linesOf(report.heading), 4)), ...opening,
    ...(isExplanation ? [...ofCase, ...ofPlot] : [...ofPlot, isReplay && following(selection, runTimeSection), ...ofCase]),
    trafficSection(), rowsSection(selection)]);
  installTooltip();
}

addEventListener('DOMContentLoaded', main);
addEventListener('beforeprint', () => {
  for (const details of document.querySelectorAll('details.more')) details.open = true;
});
