// The section with one call of the selected case, rank by rank.
'use strict';

const timelineHelp =
  'Drag to pan. To zoom, click on the timeline and turn the wheel, or press + and −. ' +
  'The arrow keys move from slice to slice, or pan with Shift. ' +
  'Enter or a double click shows one slice, and Esc the whole call.';

function mergingNotes({grain, path, legsBeforeMerging}) {
  const notes = [];
  if (grain > 0) {
    const limit = rounded(microseconds(grain));
    notes.push(
      `Activities shorter than ${limit} µs were merged with their neighbours. ` +
        "Their order there is lost, but each rank's time in each activity is exact.",
    );
  }
  if (path.length < legsBeforeMerging) {
    notes.push(
      `The ${exact(legsBeforeMerging)} legs of the critical path were merged into ` +
        `${exact(path.length)}, each drawn on the rank of its longest leg.`,
    );
  }
  return notes;
}

function timelineLegend(timeline, viewer) {
  const showPath = element('input', {
    type: 'checkbox',
    checked: true,
    onchange: () => {
      viewer.showsPath = showPath.checked;
      viewer.draw();
    },
  });
  const [from, until] = [timeline.path[0].from, timeline.path.at(-1).until].map(time =>
    rounded(microseconds(time)),
  );
  return element(
    'div',
    {className: 'legend'},
    timeline.usedActivities
      .map(activity => report.activityNames[activity])
      .map(name => legendEntry(activityColour(name), name)),
    element('label', {id: 'path-legend'}, showPath, `━ critical path, from ${from} to ${until} µs`),
  );
}

function timelineContent(timeline) {
  const rankInput = (end, label) =>
    element('input', {
      id: `timeline-${end}`,
      type: 'number',
      min: 0,
      max: timeline.tracks.length - 1,
      ariaLabel: label,
      onchange: ({target}) => viewer.show({[end]: Math.round(target.value)}),
    });
  const [first, last] = [rankInput('first', 'First rank'), rankInput('last', 'Last rank')];
  const range = element('span', {id: 'timeline-range'});
  const readout = element('p', {id: 'timeline-readout', className: 'readout', ariaLive: 'polite'});
  const viewer = new TimelineViewer(timeline, () => {
    [first.value, last.value] = [viewer.layout.first, viewer.layout.last];
    const [from, until] = viewer.x.domain().map(time => exact(microseconds(Math.round(time) || 0)));
    range.textContent = `${from} to ${until} µs`;
    readout.textContent = viewer.cursor
      ? timeline.describeSlice(viewer.cursor.rank, viewer.cursor.slice)
      : '';
  });

  const frame = element('div', {}, viewer.canvas);
  const fit = () => {
    const width = frame.clientWidth;
    if (width > 2 * TimelineLayout.left && width !== viewer.layout?.width) viewer.show({width});
  };
  queueMicrotask(fit);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(frame);
  return [
    warningBox('note', 'Merged to fit the page', mergingNotes(timeline)),
    element(
      'div',
      {className: 'controls'},
      button('Zoom in', () => viewer.zoomBy(2)),
      button('Zoom out', () => viewer.zoomBy(0.5)),
      button('Whole call', () => viewer.showAll()),
      element('span', {}, 'ranks ', first, ' to ', last),
      range,
    ),
    frame,
    timelineLegend(timeline, viewer),
    readout,
    hint(timelineHelp),
    collapsed('The time of each rank, in µs', () => dataTable('ranks', timeline.rankGrid)),
  ];
}

// For a case that has no timeline on this page.
function otherTimelines(selection) {
  const rows = allRows.filter(row => row.view.timeline);
  const select = element(
    'select',
    {id: 'other-timelines', ariaLabel: 'Cases with a timeline'},
    rows.map(row => element('option', {}, selection.nameOf(row))),
  );
  const likeness = row =>
    selection.dimensions.filter(({key}) => row[key] === selection.row[key]).length;
  select.selectedIndex = rows.map(likeness).indexOf(d3.max(rows, likeness));
  const show = () => {
    selection.set({row: rows[select.selectedIndex]});
    document.getElementById('timeline-canvas').focus();
  };
  const leftOut =
    `This page has the timelines of ${rows.length} of its ${exact(allRows.length)} cases, ` +
    'and this is not one of them. To get it, give this case alone to shmsim explain, with --report.';
  return [
    element('p', {}, selection.row.view.whyNoTimeline ?? leftOut),
    rows.length > 0 && element('div', {className: 'controls'}, select, button('Show', show)),
  ];
}

function timelineSection(selection) {
  const {timeline} = selection.row.view;
  if (isReplay || selection.row.backend === 'native') return false;
  return section(
    'timeline',
    caseTitle('Timeline', selection),
    timeline && 'What each rank does during one typical call.',
    timeline ? timelineContent(new Timeline(timeline)) : otherTimelines(selection),
  );
}
