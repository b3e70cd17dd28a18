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
  parts: "more rounds",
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

/** Why an entry is ahead of the next, which has the same total. @param {Entry} entry */
export const whyAhead = ({ ahead_by: reason }) => (reason ? `Ahead: ${AHEAD_BY[reason]}` : null);

/**
 * @param {Board} board
 * @returns {Detail[]}
 */
export function detailsOf(board) {
  /** @type {Detail[]} */
  const parts = shownSources(board).map((source) => ({
    kind: "part",
    label: titleOf(source),
    text: ({ parts = {}, missed = [] }) => {
      if (!Object.hasOwn(parts, source.board)) return "–";
      const text = formatScore(parts[source.board], board);
      if (source.board === board.board && parts[source.board] > 0) return `+${text}`;
      return missed.includes(source.board) ? `[${text}]` : text;
    },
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
