// @ts-check
// Decides how a table's cells share its width, so that no number is cut and every row is the same height.
// Widths are in em. They come from counting characters, which needs no layout: all digits are equally wide.

const DIGIT = 0.52;
const LETTER = 0.5;
const HEADING_LETTER = 0.48;
/** Room for a name of 17 capitals, and for the mark of places moved. */
const NAME = 15;
const LEAST_NAME = 9;
const LONGEST_LABEL = 14;
/** The font sizes that standings.css gives a score, and the details when they are under the name. */
const [SCORE_SIZE, SMALL_SIZE] = [1.3, 0.75];

/**
 * @typedef {object} Lengths The longest number in each column, in digits.
 * @property {number} rank
 * @property {number} score
 * @property {number[]} details
 *
 * @typedef {object} Fit
 * @property {boolean} compact Whether the details go under the name, and not in columns beside it.
 * @property {number} lines How many lines they take there.
 * @property {number} rank
 * @property {number} score
 * @property {number} scoreSize
 * @property {number[]} details
 * @property {number} narrowest The width at which a compact table has room for a name.
 * @property {number} widest The width at which there is room for a name and for columns.
 */

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/**
 * A number's width in digits, where a separator counts as half of one.
 * @param {string} text
 */
export const digitsIn = (text) => (text.length + text.replace(/[.,:\s]/g, "").length) / 2;

/**
 * Chinese, Japanese and Korean characters, and emoji, are as wide as two letters.
 * @param {string} text
 */
const letters = (text) =>
  Math.min(LONGEST_LABEL, sum([...text].map((character) => (character < "\u2e80" ? 1 : 2))));

/**
 * @param {number[]} widths
 * @param {number} room
 */
function linesFor(widths, room) {
  let [lines, used] = [0, Infinity];
  for (const width of widths) {
    if (used + width > room) [lines, used] = [lines + 1, 0];
    used += width;
  }
  return lines;
}

/**
 * @param {Lengths} lengths
 * @param {string[]} labels The details' headings.
 * @param {{room: number, compact: boolean}} table Its width, and whether it is compact however wide it is.
 * @returns {Fit}
 */
export function fit(lengths, labels, { room, compact }) {
  const rank = Math.max(lengths.rank, 2) * 0.55 + 1.7;
  /** @param {number} size */
  const scoreAt = (size) => Math.max(lengths.score, 4) * DIGIT * size + 1.6;
  const values = lengths.details.map((length) => length * DIGIT);
  /** @param {(label: string) => number} headingLetters */
  const columns = (headingLetters) =>
    labels.map((label, i) => Math.max(values[i], headingLetters(label) * HEADING_LETTER) + 0.8);
  const oneLineHeadings = columns(letters);
  const wrappedHeadings = columns((label) => Math.max(letters(label) / 2, ...label.split(" ").map(letters)));

  const score = scoreAt(SCORE_SIZE);
  const narrowest = rank + NAME + score;
  // A table with no details has the gap to the leader in their place, as wide as the score.
  const widthWith = (/** @type {number[]} */ details) => narrowest + (sum(details) || score);
  const common = { rank, narrowest, widest: widthWith(oneLineHeadings) };
  const details = [oneLineHeadings, wrappedHeadings].find((widths) => widthWith(widths) <= room + 0.1);
  if (details && !compact)
    return { ...common, compact: false, lines: 0, score, scoreSize: SCORE_SIZE, details };

  const scoreSize = room - rank - score < LEAST_NAME ? 1 : SCORE_SIZE;
  const line = (room - rank - 0.5) / SMALL_SIZE;
  const labelled = labels.map((label, i) => Math.min(line, letters(label) * LETTER + values[i] + 1.1));
  const lines = linesFor(labelled, line);
  return { ...common, compact: true, lines, score: scoreAt(scoreSize), scoreSize, details: labelled };
}
