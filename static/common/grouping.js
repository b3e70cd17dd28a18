// @ts-check
// How a list of boards is shown: an event with its rounds and teams is one item, and so is a family.

import { eventOf, isEvent } from "./event.js";
import { reaches } from "./patterns.js";

/** @import { Board } from "./types.js" */

/** @typedef {{board: Board, parts: Board[]}} BoardItem The `parts` are an event's rounds and teams. */
/** @typedef {{family: string, items: Item[]}} FamilyItem */
/** @typedef {BoardItem | FamilyItem} Item */

/**
 * Items keep the order of `boards`. A family that lies inside another is one of that one's items.
 * @param {Board[]} boards
 * @param {string[]} families Their prefixes.
 * @returns {Item[]}
 */
export function grouped(boards, families) {
  const events = boards.filter(isEvent);
  const widestFirst = [...new Set(families)].sort((a, b) => a.length - b.length);
  const own = new Map(boards.map((board) => [board, /** @type {BoardItem} */ ({ board, parts: [] })]));
  /** @type {Item[]} */
  const top = [];
  /** @type {Map<string, Item[]>} */
  const inFamily = new Map();
  for (const [board, item] of own) {
    const event = isEvent(board) ? undefined : eventOf(board.board, events);
    if (event) {
      own.get(event)?.parts.push(board);
      continue;
    }
    let siblings = top;
    for (const family of widestFirst.filter((prefix) => reaches([prefix], board.board))) {
      const items = inFamily.get(family) ?? [];
      if (!inFamily.has(family)) siblings.push({ family, items });
      inFamily.set(family, (siblings = items));
    }
    siblings.push(item);
  }
  return top;
}

/**
 * The boards and events of an item, without the events' parts.
 * @param {Item} item
 * @returns {Board[]}
 */
export const boardsIn = (item) => ("family" in item ? item.items.flatMap(boardsIn) : [item.board]);
