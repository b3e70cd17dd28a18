// @ts-check
// The tier in which a player of a league is seated next.

import { select } from "../common/dom.js";
import { field, form, toast } from "./controls.js";

/** @import { BoardSet } from "./board-set.js" */

const HINT = "It holds from their next cohort on: in this period if they have not played yet.";

/**
 * @param {BoardSet} board
 * @param {string} player
 * @param {string[]} tiers Lowest first.
 * @param {string} [given] The one that a host has set.
 */
export function tierForm(board, player, tiers, given = "") {
  const menu = select([["", "As their results decide"], ...tiers.map((tier) => [tier, tier])], given);

  async function save() {
    await board.call("PUT", "/league", { body: { player, tier: menu.value || undefined } });
    toast("Tier saved.");
  }

  return form("Set tier", save, field("Next tier", menu, HINT));
}
