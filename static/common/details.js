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

/** @param {Board} board */
export const shownSources = ({ sources }) => (sources && sources.length <= MOST_SOURCES ? sources : []);

/**
 * @param {Board} board
 * @returns {Detail[]}
 */
export function detailsOf(board) {
  /** @type {Detail[]} */
  const parts = shownSources(board).map((source) => ({
    kind: "part",
    label: titleOf(source),
    text: ({ parts = {} }) =>
      Object.hasOwn(parts, source.board) ? formatScore(parts[source.board], board) : "–",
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
