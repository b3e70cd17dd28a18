// @ts-check
// The columns between a name and its score: a board's subscores, and the sources of a derived board.

import { formatScore, titleOf } from "./format.js";

/** @import { Board, Entry } from "./types.js" */

/**
 * @typedef {object} Detail
 * @property {"subscore" | "part"} kind
 * @property {string} label
 * @property {(entry: Entry) => string} text
 * @property {(entry: Entry) => boolean} isDropped
 */

/** With more sources than this, the server sends no parts with a row. */
const MOST_SOURCES = 32;

const AHEAD_BY = {
  parts: "more results",
  countback: "countback",
  latest: "later rounds",
  earliest: "got there first",
};

/**
 * Those that get a column. An entry's penalties and bonuses are a part under the board's own name.
 * @param {Board} board
 */
export function shownSources({ board, from, sources = [], adjusted }) {
  if (sources.length > MOST_SOURCES) return [];
  const repeatsTheScore = from?.last && sources.length === 1 && !adjusted;
  return [...(repeatsTheScore ? [] : sources), ...(adjusted ? [{ board, title: "Adjusted" }] : [])];
}

/** Why an entry is ahead of the next, although its total is no better. @param {Entry} entry */
export const whyAhead = ({ ahead_by: reason }) => (reason ? `Ahead: ${AHEAD_BY[reason]}` : null);

/**
 * The part for a missed round stands in brackets, and what a host has added has its sign.
 * @param {Board} board
 * @param {Pick<Entry, "parts" | "missed">} entry
 * @param {string} source
 */
export function partText(board, { parts = {}, missed = [] }, source) {
  if (!Object.hasOwn(parts, source)) return "–";
  const text = formatScore(parts[source], board);
  if (source === board.board && parts[source] > 0) return `+${text}`;
  return missed.includes(source) ? `[${text}]` : text;
}

/**
 * @param {Board} board
 * @returns {Detail[]}
 */
export function detailsOf(board) {
  /** @type {Detail[]} */
  const parts = shownSources(board).map((source) => ({
    kind: "part",
    label: titleOf(source),
    text: (entry) => partText(board, entry, source.board),
    isDropped: ({ dropped = [] }) => dropped.includes(source.board),
  }));
  /** @type {Detail[]} */
  const subscores = board.subscores.map((column, i) => ({
    kind: "subscore",
    label: column.name,
    text: (entry) => formatScore(entry.subscores?.[i], column),
    isDropped: () => false,
  }));
  return [...parts, ...subscores];
}
