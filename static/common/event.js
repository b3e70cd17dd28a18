// @ts-check
// An event is a derived board with a running round. Its other boards are found from its name.

import { titleOf } from "./format.js";
import { isPrefix, reaches } from "./patterns.js";

/** @import { Board } from "./types.js" */

/** @param {Board} board */
export const isEvent = (board) => Boolean(board.from && board.current);

/** Starts the name of each round, which ends in its number. @param {string} event */
export const roundPrefix = (event) => `${event}.round-`;

/** The event that a board is a round of, to judge by its name. @param {string} board */
export const eventNamedIn = (board) => board.match(/^(.+)\.round-\d+$/)?.[1];

/**
 * The family of an event's rounds, which holds its roster. An event that lists its rounds by name has none.
 * @param {Board} event
 */
export const familyOf = ({ from, current = "" }) =>
  from?.boards.find((pattern) => isPrefix(pattern) && reaches([pattern], current));

/** @param {string} event */
export const teamsBoard = (event) => `${event}.teams`;

/**
 * The event among `boards` whose round or team standings `name` is.
 * @param {string} name
 * @param {Board[]} boards
 */
export const eventOf = (name, boards) =>
  boards.find(
    (event) =>
      isEvent(event) &&
      (name === teamsBoard(event.board) || event.sources?.some(({ board }) => board === name)),
  );

/**
 * A round's own title is as short as a column's heading, so elsewhere it follows the event's.
 * @param {Board} board
 * @param {Board} [event]
 * @returns {Board}
 */
export function within(board, event) {
  if (!event || event.board === board.board) return board;
  const look = { logo: board.logo ?? event.logo, accent: board.accent ?? event.accent };
  return { ...board, ...look, title: `${titleOf(event)} · ${titleOf(board)}` };
}
