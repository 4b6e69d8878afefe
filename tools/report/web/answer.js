// The box with which a page opens.
'use strict';

function headline(text) {
  return element('h2', {className: 'headline'}, text);
}

function gridTable({header, rows}) {
  return smallTable(
    header,
    rows.map(cells => cells.map(cell => (typeof cell === 'number' ? exact(cell) : (cell ?? '')))),
  );
}

// What the command itself found, in the terminal's words.
function commandAnswer() {
  const {headline: text, details, tables} = report.answer;
  return [
    text && headline(text),
    ...tables.flatMap(({title, grid}) => [element('h3', {}, title), gridTable(grid)]),
    ...(details ? textLines(withMicroSign(details).trim().split('\n'), 12) : []),
  ];
}

function expectedError() {
  const lines = linesOf(report.expectedError);
  return (
    lines.length > 0 &&
    element('div', {id: 'expected-error'}, element('h3', {}, 'Expected error'), textLines(lines, 2))
  );
}

function selectionAnswer(selection) {
  if (isExplanation && !hasFailed(selection.row)) return bottleneckAnswer(selection);
  return isReplay ? replayAnswer(selection) : comparisonAnswer(selection);
}

// Without a headline of the command's own, the answer is about the selected case.
function answerSection(selection) {
  return element(
    'section',
    {id: 'answer'},
    !report.answer.headline && following(selection, selectionAnswer),
    commandAnswer(),
    isValidation && worstErrors(selection),
    expectedError(),
  );
}
