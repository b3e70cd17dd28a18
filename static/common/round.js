// @ts-check
// `?round=`: an event's address can show its running round, an earlier one, or its teams.

import { option } from "./address.js";
import { teamsBoard } from "./event.js";
import { watchStory } from "./story.js";

/** @import { Client } from "../client.js" */
/** @import { Board } from "./types.js" */

/**
 * A frozen event shows its own standings, since the others would give the finale away.
 * @param {Board} event
 * @param {string} choice
 */
function chosenBoard({ board, current, frozen, sources = [] }, choice) {
  if (frozen) return board;
  if (choice === "current") return current || board;
  if (choice === "teams") return teamsBoard(board);
  return sources.some((source) => source.board === choice) ? choice : board;
}

/**
 * Calls `onRound` with the name of the board to show, and again whenever that changes.
 * With the option, `onEvent` is given the event's settings first, and whenever they change.
 * @param {Client} client
 * @param {string} board The board in the address.
 * @param {object} listeners
 * @param {(board: string) => void} listeners.onRound
 * @param {(event: Board) => void} listeners.onEvent
 * @param {(error: Error) => void} listeners.onError
 */
export function followRound(client, board, { onRound, onEvent, onError }) {
  const choice = option("round");
  if (!choice) return onRound(board);
  let shown = "";
  watchStory(
    client,
    { board, window: undefined, group: undefined },
    {
      onBoard(/** @type {Board} */ event) {
        onEvent(event);
        const round = chosenBoard(event, choice);
        if (round !== shown) onRound((shown = round));
      },
      onEvent: undefined,
      onError(/** @type {Error} */ error) {
        // The page may have been cleared, so the round is announced again once the event is back.
        shown = "";
        onError(error);
      },
    },
  );
}
