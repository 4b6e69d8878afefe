// Builds elements. Text reaches the page as text nodes or on a canvas, and never as markup.
'use strict';

// Children that are empty, false or missing are left out.
function element(tag, properties = {}, ...children) {
  const {style, dataset, ...others} = properties;
  const made = Object.assign(document.createElement(tag), others);
  Object.assign(made.style, style);
  Object.assign(made.dataset, dataset);
  made.append(...children.flat().filter(Boolean));
  return made;
}

function section(id, title, caption, ...content) {
  return element(
    'section',
    {id},
    element('h2', {}, title),
    caption && element('p', {className: 'caption'}, caption),
    ...content,
  );
}

// Advice on using the page, which is not printed.
function hint(text) {
  return element('span', {className: 'help'}, text);
}

function button(label, onclick, properties = {}) {
  return element('button', {type: 'button', onclick, ...properties}, label);
}

// The content is made when the user first opens it.
function collapsed(summary, makeContent) {
  const details = element('details', {}, element('summary', {}, summary));
  details.addEventListener('toggle', () => details.append(makeContent()), {once: true});
  return details;
}

// Shows the first few lines, and the others on request or on paper.
function textLines(lines, mostShown) {
  const paragraph = some => element('p', {className: 'lines'}, some.join('\n'));
  if (lines.length <= mostShown + 1) return [paragraph(lines)];
  const rest = lines.slice(mostShown);
  return [
    paragraph(lines.slice(0, mostShown)),
    element(
      'details',
      {className: 'more'},
      element('summary', {}, `${rest.length} more lines`),
      paragraph(rest),
    ),
  ];
}

function linesOf(text) {
  return text.split('\n').filter(line => line.trim());
}

// A table of a few rows. A cell is text or an element. Columns of figures are aligned to the right.
function smallTable(header, rows) {
  const isFigure = cell => typeof cell === 'string' && /^([-+]?[\d.,]+( ?\S{1,10})?)?$/.test(cell);
  const classes = header.map((name, column) =>
    rows.every(row => isFigure(row[column])) ? 'figure' : '',
  );
  const line = tag => cells =>
    element(
      'tr',
      {},
      cells.map((cell, column) => element(tag, {className: classes[column]}, cell)),
    );
  return element(
    'div',
    {className: 'scroll'},
    element(
      'table',
      {className: 'small'},
      element('thead', {}, line('th')(header)),
      element('tbody', {}, rows.map(line('td'))),
    ),
  );
}

function legendEntry(background, name, letter) {
  return element('span', {}, element('b', {style: {background}}, letter), name);
}

function shareBar(share, colour) {
  return element(
    'span',
    {className: 'bar'},
    element('span', {style: {width: `${Math.min(100, 100 * share)}%`, background: colour}}),
  );
}

// Keeps the keyboard's focus, if the new content has an element with the same id.
function replaceContent(container, content) {
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  for (const canvas of container.querySelectorAll('canvas')) Chart.getChart(canvas)?.destroy();
  for (const table of container.querySelectorAll('table.dataTable'))
    jQuery(table).DataTable().destroy();
  container.replaceChildren(...[content].flat().filter(Boolean));
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

// `actions` has a function for each name of a key.
function onKeys(target, actions) {
  target.tabIndex = 0;
  target.addEventListener('keydown', event => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.altKey || event.metaKey)
      return;
    event.preventDefault();
    actions[event.key](event);
  });
  return target;
}

function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  element('a', {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href));
}
