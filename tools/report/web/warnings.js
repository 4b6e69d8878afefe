// The command's failures and notes, and the notes of single cases.
'use strict';

const warningColour = '#b35c00';
const failureColour = '#c1121f';

// A line for each distinct note of these rows, with the first few cases to which it applies.
function noteLines(rows, selection) {
  const mostNamed = 3;
  return [
    ...groupBy(
      rows.filter(row => row.notes),
      row => row.notes,
    ),
  ].map(([note, noted]) => {
    const names = noted.slice(0, mostNamed).map(row => selection.nameOf(row));
    if (noted.length > mostNamed) names.push(`and ${exact(noted.length - mostNamed)} more`);
    return noted.length === rows.length ? note : `${note} (${names.join('; ')})`;
  });
}

function warningBox(className, title, lines) {
  return (
    lines.length > 0 &&
    element(
      'div',
      {className: `warning ${className}`},
      element('h3', {}, title),
      textLines(lines, 4),
    )
  );
}

function warningsSection(selection) {
  const ofRows = noteLines(
    allRows.filter(row => !hasFailed(row)),
    selection,
  );
  // With CSV and JSON, the command's notes repeat what the page shows elsewhere.
  const shown = [report.heading, report.expectedError, ...ofRows].join('\n');
  const notes = [...ofRows, ...report.notes.filter(note => !shown.includes(note))];
  const failed = allRows.filter(hasFailed).length;
  return element(
    'div',
    {id: 'warnings'},
    warningBox(
      'failure',
      failed > 0 ? counted(failed, 'failed case') : 'Failures',
      report.failures,
    ),
    warningBox('note', 'Notes', notes),
  );
}
