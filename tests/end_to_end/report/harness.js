// Opens each page, unchanged, in a frame, and uses it through its elements and events as a reader
// would.
'use strict';

const directory = decodeURIComponent(location.hash.slice(1));
const tests = [];
let checks = 0;

// Firefox writes `dump` to its output, and Chromium the console.
function say(line) {
  (window.dump ?? console.log)(`TEST ${line.replaceAll('\n', ' ').slice(0, 900)} END\n`);
}

function check(condition, what) {
  ++checks;
  if (!condition) throw new Error(what);
}

function checkEqual(actual, due, what = '') {
  check(
    JSON.stringify(actual) === JSON.stringify(due),
    `${what}: ${JSON.stringify(actual)} is not ${JSON.stringify(due)}`,
  );
}

function checkNear(actual, due, margin, what) {
  check(Math.abs(actual - due) <= margin, `${what}: ${actual} is not within ${margin} of ${due}`);
}

// Differences of white space, and "µs" for "us", do not count.
function checkContains(text, part) {
  const plain = some => some.replaceAll('µ', 'u').replace(/\s+/g, '');
  check(plain(part) !== '' && plain(text).includes(plain(part)), `"${part}" is not in "${text}"`);
}

function readFile(name) {
  const request = new XMLHttpRequest();
  request.open('GET', `file://${directory}/${name}`, false);
  request.overrideMimeType('text/plain; charset=utf-8');
  request.send();
  return request.responseText;
}

function withCommas(number) {
  return number.toLocaleString('en', {maximumFractionDigits: 12});
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

async function until(condition, what) {
  for (let tries = 0; tries < 2000 && !condition(); ++tries)
    await new Promise(resume => setTimeout(resume, 10));
  check(condition(), `never happened: ${what}`);
}

class OpenPage {
  constructor(name, frame) {
    this.window = frame.contentWindow;
    this.document = frame.contentDocument;
    this.json = () => JSON.parse(readFile(`${name}.json`));
    this.errors = [];
    this.window.addEventListener('error', ({message}) => this.errors.push(message));
  }

  find(selector) {
    const found = this.document.querySelector(selector);
    if (!found) throw new Error(`no ${selector}`);
    return found;
  }

  all(selector) {
    return [...this.document.querySelectorAll(selector)];
  }
  text(selector) {
    return this.find(selector).textContent;
  }
  cells(selector) {
    return this.all(`${selector} tbody tr`).map(line =>
      [...line.cells].map(cell => cell.textContent),
    );
  }
  chart(id = 'plot-chart') {
    return this.window.Chart.getChart(this.find(`#${id}`));
  }
  labels() {
    return this.chart().data.datasets.map(({label}) => label);
  }

  // The page draws in microtasks, so it has done so when this returns.
  async send(target, type, options = {}) {
    const kind = type.startsWith('key')
      ? 'KeyboardEvent'
      : type === 'wheel'
        ? 'WheelEvent'
        : 'MouseEvent';
    target.dispatchEvent(
      new this.window[kind](type, {bubbles: true, cancelable: true, view: this.window, ...options}),
    );
    await new Promise(resume => setTimeout(resume));
  }

  // The options of a mouse event at that point of an element.
  at(target, x, y) {
    const {left, top} = target.getBoundingClientRect();
    return {clientX: left + x, clientY: top + y};
  }

  async choose(id, label) {
    const menu = this.find(`#menu-${CSS.escape(id)}`);
    menu.focus();
    menu.selectedIndex = [...menu.options].findIndex(option => option.text === label);
    check(menu.selectedIndex >= 0, `the menu ${id} has no ${label}`);
    await this.send(menu, 'change');
  }

  async press(selector, key, options) {
    this.find(selector).focus();
    await this.send(this.find(selector), 'keydown', {key, ...options});
  }

  async click(selector, label) {
    const target = this.all(selector).find(({textContent}) => textContent.includes(label));
    check(target, `no ${selector} says ${label}`);
    await this.send(target, 'click');
  }

  async expand(selector, table) {
    this.find(`${selector} details`).open = true;
    await until(() => this.cells(table).length > 0, `${table} has rows`);
  }

  async showAllRows(name) {
    this.find(`#${name}-table_length select`).value = '-1';
    await this.send(this.find(`#${name}-table_length select`), 'change');
  }

  // The text of the file that a click on the button saves.
  async saved(selector, label) {
    let blob;
    this.window.URL.createObjectURL = made => {
      blob = made;
      return 'about:blank';
    };
    this.window.HTMLAnchorElement.prototype.click = () => {};
    await this.click(selector, label);
    return blob.text();
  }

  // The lines of a chart's tooltip for one point.
  tooltipOf(id, datasetIndex, index) {
    const {tooltip} = this.chart(id);
    tooltip.setActiveElements([{datasetIndex, index}], {x: 0, y: 0});
    return tooltip.body.flatMap(({lines}) => lines).join('');
  }

  // The number of pixels of each colour, by "#rrggbb".
  colours(selector) {
    const canvas = this.find(selector);
    const pixels = new Uint32Array(
      canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer,
    );
    const counts = new Map();
    for (const pixel of pixels) counts.set(pixel, (counts.get(pixel) ?? 0) + 1);
    const channels = pixel =>
      [0, 8, 16].map(shift => ((pixel >> shift) & 255).toString(16).padStart(2, '0')).join('');
    return Object.fromEntries(
      [...counts]
        .filter(([pixel]) => pixel >>> 24 === 255)
        .map(([pixel, count]) => [`#${channels(pixel)}`, count]),
    );
  }
}

// `body` gets a fresh copy of the page NAME.html.
function test(title, name, body) {
  tests.push({title, name, body});
}

async function runTest({name, body}) {
  const frame = Object.assign(document.createElement('iframe'), {
    src: `file://${directory}/${name}.html`,
    width: 1200,
    height: 900,
  });
  await new Promise(loaded =>
    document.body.replaceChildren(Object.assign(frame, {onload: loaded})),
  );
  const page = new OpenPage(name, frame);
  // The table is the last thing that a page makes.
  if (page.cells('#rows').length === 0) throw new Error('the page is incomplete');
  checks = 0;
  await body(page);
  check(checks > 0, 'the test checks nothing');
  checkEqual(page.errors, [], 'errors');
  checkEqual(page.window.performance.getEntriesByType('resource').length, 0, 'requests');
  check(
    !/undefined|NaN|\[object|\bfalse\b/.test(page.text('main')),
    'a value is missing from the text',
  );
}

async function runTests() {
  let failures = 0;
  for (const one of tests) {
    try {
      await runTest(one);
      say(`passed: ${one.title}`);
    } catch (error) {
      ++failures;
      say(`FAILED: ${one.title}: ${error.stack.match(/\w+_test\.js:\d+/)} ${error.message}`);
    }
  }
  say(`finished with ${failures} failures in ${tests.length} tests`);
}
