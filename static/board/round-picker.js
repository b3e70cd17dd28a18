// @ts-check
// The spectator's choice among an event's standings: overall, the teams, or one round.

import { addressWith, boardPath, option } from "../common/address.js";
import { fill, select } from "../common/dom.js";
import { isEvent, teamsBoard } from "../common/event.js";
import { titleOf } from "../common/format.js";

/** @import { Client } from "../client.js" */
/** @import { Board } from "../common/types.js" */

/**
 * @param {Client} client
 * @param {HTMLElement} element
 * @returns {(event: Board) => Promise<void>} Takes the settings of the board in the address.
 */
export function roundPicker(client, element) {
  let drawnFor = "";

  /** @param {Board} event */
  const hasTeams = ({ board }) =>
    client.request("GET", boardPath(teamsBoard(board))).then(Boolean, () => false);

  return async (event) => {
    const rounds = isEvent(event) && !event.frozen ? (event.sources ?? []) : [];
    const wanted = JSON.stringify(rounds);
    if (wanted === drawnFor) return;
    drawnFor = wanted;
    if (!rounds.length) return void fill(element);
    const choices = [
      ["", "Overall"],
      ...((await hasTeams(event)) ? [["teams", "Teams"]] : []),
      ["current", "Running round"],
      ...rounds.map((round) => [round.board, titleOf(round)]),
    ];
    const menu = select(choices, option("round") ?? "", { "aria-label": "Standings of" });
    // A team is not a group or a player of the other standings, so neither choice is carried over.
    menu.onchange = () => {
      const player = [menu.value, option("round")].includes("teams") ? "" : option("player");
      location.replace(addressWith({ round: menu.value, group: "", player }));
    };
    if (wanted === drawnFor) fill(element, menu);
  };
}
