// @ts-check
// `?round=current`: one address for an event, which shows whichever of its rounds is running.

import { option } from "./address.js";
import { watchStory } from "./story.js";

/** @import { Client } from "../client.js" */
/** @import { Board } from "./types.js" */

/**
 * Calls `onRound` with the name of the board to show, and again whenever that changes.
 * An event with no running round shows its own standings.
 * @param {Client} client
 * @param {string} board The board in the address.
 * @param {{onRound: (board: string) => void, onError: (error: Error) => void}} listeners
 */
export function followRound(client, board, { onRound, onError }) {
  if (option("round") !== "current") return onRound(board);
  let shown = "";
  watchStory(
    client,
    { board, window: undefined, group: undefined },
    {
      onBoard(/** @type {Board} */ event) {
        const round = event.current || board;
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
