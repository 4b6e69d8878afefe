// What to hand to a real job, ready to copy.
'use strict';

// Where the browser refuses the clipboard, the text is left selected.
function copyButton(source, what) {
  const copy = async ({target}) => {
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      target.textContent = 'Copied';
    } catch {
      target.textContent = 'Press Ctrl+C';
    }
  };
  const onblur = ({target}) => {
    target.textContent = 'Copy';
  };
  return button('Copy', copy, {ariaLabel: `Copy ${what}`, onblur});
}

function instructionLine({label, command}) {
  if (!command) return element('p', {}, label);
  const code = element('code', {}, command);
  return element(
    'div',
    {className: 'instruction'},
    label && element('span', {}, label),
    code,
    copyButton(code, `the command ${label}`),
  );
}

function deployedFile({fileName, fileText, fileWasWritten}) {
  const baseName = fileName.split('/').at(-1);
  const text = element('pre', {id: 'deployed-file'}, fileText);
  return element(
    'details',
    {},
    element(
      'summary',
      {},
      fileWasWritten
        ? `The file ${fileName}, as it was written`
        : `The file ${baseName}, which you need to save first`,
    ),
    element(
      'div',
      {className: 'controls'},
      button('Save', () => saveFile(baseName, fileText)),
      copyButton(text, 'the file'),
    ),
    text,
  );
}

function deploymentSection() {
  const {instructions, remarks, fileName} = report.deployment;
  return (
    (instructions.length > 0 || remarks) &&
    section(
      'deployment',
      'What to deploy',
      '',
      instructions.map(instructionLine),
      remarks && element('p', {className: 'lines'}, remarks.trim()),
      fileName && deployedFile(report.deployment),
    )
  );
}
