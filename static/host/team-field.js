// @ts-check
// A player's team in an event. It holds in every round, or from the open one on.

import { el } from "../common/dom.js";
import { checkbox, field, form, input } from "./controls.js";
import { roundsOf } from "./event.js";

/** @import { Line } from "./roster.js" */

/**
 * @param {any} desk The open round's.
 * @param {Line} line
 * @param {(done: string) => Promise<void>} onSaved
 */
export function teamForm(desk, { player, team }, onSaved) {
  const { shared } = desk;
  const hasEarlier = Boolean(shared.prefix) && roundsOf(desk.event)[0] !== desk.board.board;
  /** @type {string[]} */
  const teams = [...new Set(desk.roster.lines.flatMap((/** @type {Line} */ line) => line.team ?? []))].sort();
  const box = input({ value: team, list: "teams", dir: "auto" });
  const earlier = input({ type: "checkbox", checked: !team });

  async function save() {
    // "red" typed beside "Red" means the same team.
    const typed = box.value.trim();
    const chosen = teams.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed;
    const from = hasEarlier && !earlier.checked ? desk.board.board : undefined;
    await shared.call("PUT", "/teams", { query: { from }, body: [{ player, team: chosen }] });
    await onSaved(chosen ? `is in ${chosen}` : "is in no team");
  }

  const options = teams.map((value) => el("option", { value }));
  const choice = hasEarlier && checkbox("In the earlier rounds too", earlier);
  return form("Set team", save, field("Team", box), el("datalist", { id: "teams" }, options), choice);
}
