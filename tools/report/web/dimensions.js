// The options in which the rows differ. Each can be an axis, a series or a menu.
'use strict';

// These describe the work. Any other option is a way of doing it, so its values compete.
const workloadKeys = [
  'op',
  'type',
  'reduction',
  'root',
  'method',
  'buffers',
  'iterations',
  'ppn',
  'nodes',
  'ranks',
  'bytes',
];
// Their values are clear without a title.
const selfEvidentKeys = ['op', 'bytes', 'algorithm', 'library', 'machine', 'network'];
const dimensionTitles = {op: 'operation', bytes: 'size', ppn: 'ranks per node'};

// The number that a value such as 16 or "64K" stands for, or NaN.
function magnitudeOf(value) {
  const [, digits, suffix] = /^(\d+(?:\.\d+)?) ?([KMG]?)(?:i?B)?$/i.exec(value) ?? [];
  return digits ? digits * 1024 ** ' KMG'.indexOf(suffix.toUpperCase() || ' ') : NaN;
}

class Dimension {
  constructor(key) {
    this.key = key;
    this.title = dimensionTitles[key] ?? key.replace(/^set:/, '');
    this.competes = !workloadKeys.includes(key);
    this.isNumeric = distinct(allRows, key).every(value => magnitudeOf(value) >= 0);
  }

  label(value) {
    if (this.key === 'placement' && value === recommendedPlacement) return `recommended: ${value}`;
    return this.key === 'bytes' ? formatSize(value) : String(value ?? 'default');
  }

  // Names a row's value so that it is clear without the title, as in "ring" or "16 ranks".
  phrase(row) {
    const label = this.label(row[this.key]);
    if (this.key === 'placement' && row.placement === recommendedPlacement)
      return 'the recommended placement';
    if (this.key.startsWith('set:')) return `${this.title}=${label}`;
    if (this.key === 'ranks' || this.key === 'nodes')
      return counted(row[this.key], this.key.slice(0, -1));
    if (this.key === 'ppn') return `${counted(row.ppn, 'rank')} per node`;
    return selfEvidentKeys.includes(this.key) ? label : `${this.title} ${label}`;
  }

  valuesIn(rows) {
    const values = distinct(rows, this.key);
    return this.isNumeric ? values.sort((a, b) => magnitudeOf(a) - magnitudeOf(b)) : values;
  }
}

// The rows of each value of a dimension, in its order. Without a dimension, they are one group.
function splitBy(rows, dimension) {
  if (!dimension) return [rows];
  const groups = groupBy(rows, row => row[dimension.key]);
  return dimension.valuesIn(rows).map(value => groups.get(value));
}

// In the order of the menus, in which each narrows those after it.
function findDimensions() {
  const samples = [...groupBy(allRows, row => row.settings).values()].map(([row]) => row);
  const settings = new Set(samples.flatMap(Object.keys).filter(key => key.startsWith('set:')));
  const keys = [
    ...['op', 'machine', 'library', 'network', 'type', 'reduction', 'root', 'method', 'buffers'],
    ...settings,
    ...(hasRanksPerNode() ? ['ppn'] : []),
    ...['nodes', 'ranks', 'bytes'],
    // The algorithm of a tuned case is its result.
    ...(isTuning ? [] : ['algorithm']),
    'placement',
  ].filter(key => distinct(allRows, key).length > 1);
  // The number of iterations is usually a result. It is an option only if cases differ in nothing
  // else.
  const cases = some => new Set(allRows.map(row => JSON.stringify(some.map(key => row[key])))).size;
  if (cases([...keys, 'iterations']) > cases(keys)) keys.push('iterations');
  return keys.map(key => new Dimension(key));
}

// Whether the sweep was given as ranks per node, so that the ranks grow with the nodes.
function hasRanksPerNode() {
  return (
    distinct(allRows, 'nodes').length > 1 &&
    distinct(allRows, 'ppn').length < distinct(allRows, 'ranks').length
  );
}
