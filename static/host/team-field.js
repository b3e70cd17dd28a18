// @ts-check
// A player's team in an event. Each round has its own roster, so a player can change teams between rounds.

import { boardPath } from "../common/address.js";
import { el } from "../common/dom.js";
import { checkbox, field, form, input } from "./controls.js";
import { roundsOf } from "./event.js";

/** @import { Line } from "./roster.js" */

/**
 * Also brings the team's copy of the player's result into line with their own.
 * @param {any} desk
 * @param {string} round
 * @param {{player: string, team?: string}} signing
 */
const sign = ({ client }, round, { player, team }) =>
  client.request("PUT", boardPath(round, "/teams"), { body: [{ player, team }] });

/**
 * @param {any} desk The open round's.
 * @param {Line} line
 * @param {(done: string) => Promise<void>} onSaved
 */
export function teamForm(desk, { player, team }, onSaved) {
  const rounds = roundsOf(desk.event);
  const open = rounds.indexOf(desk.board.board);
  /** @type {string[]} */
  const teams = [...new Set(desk.roster.lines.flatMap((/** @type {Line} */ line) => line.team ?? []))].sort();
  const box = input({ value: team, list: "teams", dir: "auto" });
  const earlier = input({ type: "checkbox", checked: !team });

  async function save() {
    // "red" typed beside "Red" means the same team.
    const typed = box.value.trim();
    const chosen = teams.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed;
    for (const round of rounds.slice(earlier.checked ? 0 : open))
      await sign(desk, round, { player, team: chosen });
    await onSaved(chosen ? `is in ${chosen}` : "is in no team");
  }

  const options = teams.map((value) => el("option", { value }));
  const choice = open > 0 && checkbox("In the earlier rounds too", earlier);
  return form("Set team", save, field("Team", box), el("datalist", { id: "teams" }, options), choice);
}
