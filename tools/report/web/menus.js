// The menus that select a case, and the axis, series and metric of the chart.
'use strict';

// The element stays while its options change, so that it keeps the keyboard's focus.
function menu(selection, {id, title, values, label, current, choose}) {
  let offered = [];
  const select = element('select', {id, onchange: () => choose(offered[select.selectedIndex])});
  const labelled = element('label', {}, title, select);
  selection.watch(() => {
    const now = values();
    if (now.length !== offered.length || now.some((value, index) => value !== offered[index])) {
      select.replaceChildren(...now.map(value => element('option', {}, label(value))));
    }
    offered = now;
    select.selectedIndex = offered.indexOf(current());
  });
  return labelled;
}

function caseMenus(selection) {
  return selection
    .heldBeside()
    .map(dimension =>
      menu(selection, {
        id: `menu-${dimension.key}`,
        title: dimension.title,
        values: () => selection.valuesOffered(dimension),
        label: value => dimension.label(value),
        current: () => selection.row[dimension.key],
        choose: value => selection.choose(dimension, value),
      }),
    );
}

function chartMenus(selection) {
  // Choosing the other role's dimension swaps the two.
  const role = (name, other) =>
    menu(selection, {
      id: `menu-${name}`,
      title: name,
      values: () => [undefined, ...selection.dimensions],
      label: dimension => dimension?.title ?? 'none',
      current: () => selection[name],
      choose: dimension =>
        selection.set({
          [name]: dimension,
          [other]: dimension && dimension === selection[other] ? selection[name] : selection[other],
        }),
    });
  return [
    role('axis', 'series'),
    role('series', 'axis'),
    menu(selection, {
      id: 'menu-metric',
      title: 'value',
      values: () => metricsOf(selection.rowsOfOperation),
      label: ({title}) => title.toLowerCase(),
      current: () => selection.metric,
      choose: chosenMetric => selection.set({chosenMetric}),
    }),
  ];
}

function menuBar(selection) {
  const group = (title, menus) =>
    element('div', {role: 'group', ariaLabel: title}, element('b', {}, title), menus);
  return (
    selection.dimensions.length > 0 &&
    element(
      'nav',
      {id: 'menus'},
      group('Case', caseMenus(selection)),
      group('Chart', chartMenus(selection)),
    )
  );
}
