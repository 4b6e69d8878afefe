// Numbers and names as text.
'use strict';

const threeDigits = new Intl.NumberFormat('en', {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const allDigits = new Intl.NumberFormat('en', {maximumSignificantDigits: 15});

// Three significant digits, but all digits before the decimal point, as in the terminal.
function rounded(value) {
  return Math.abs(value) >= 99.95 || value === 0
    ? exact(Math.round(value))
    : threeDigits.format(value);
}

function exact(value) {
  return allDigits.format(value);
}

function formatSize(bytes) {
  for (const [unit, name] of [
    [2 ** 30, 'GiB'],
    [2 ** 20, 'MiB'],
    [2 ** 10, 'KiB'],
  ]) {
    if (bytes >= unit && bytes % unit === 0) return `${bytes / unit} ${name}`;
  }
  return `${bytes} B`;
}

function counted(count, noun) {
  return `${exact(count)} ${noun}${count === 1 ? '' : 's'}`;
}

function titled(title, subject) {
  return subject ? `${title}: ${subject}` : title;
}

// The terminal writes "us" for lack of the letter.
function withMicroSign(text) {
  return text.replace(/(\d) us\b/g, '$1 µs');
}

// Breaks a label into at most three lines. If it is longer, its middle is left out.
function wrapped(text, width = 44) {
  const kept =
    text.length > 3 * width ? `${text.slice(0, 2 * width - 1)}…${text.slice(-width)}` : text;
  return kept.match(new RegExp(`[^]{1,${width}}`, 'g')) ?? [''];
}
