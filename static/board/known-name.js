// @ts-check
// The name of a player who is not in the ranking on screen, from other standings that the visitor may read.

import { read } from "../common/address.js";
import { eventNamedIn } from "../common/event.js";

/** @import { Client } from "../client.js" */
/** @import { Entry, Scope } from "../common/types.js" */

const PERIODS_TRIED = 8;

/**
 * Undefined if none of them has the player. One who has no name is known by their id.
 * @param {Client} client
 * @param {string} player
 * @param {{board: string, event?: string}} boards The one on screen, and the one in the address.
 */
export async function knownName(client, player, { board, event }) {
  /** @type {{periods: {period: string}[]}} */
  const { periods } = await read(client, { board }, "/periods", { limit: 2 }).catch(() => ({ periods: [] }));
  const overall = event === board ? eventNamedIn(board) : event;
  /** @type {Scope[]} */
  const scopes = periods.slice(0, PERIODS_TRIED).map(({ period }) => ({ board, period }));
  if (overall) scopes.unshift({ board: overall });
  for (const scope of scopes) {
    const query = { player, radius: 0, audience: "public" };
    /** @type {{entries: Entry[]}} */
    const { entries } = await read(client, scope, "/around", query).catch(() => ({ entries: [] }));
    if (entries.length) return entries[0].name || player;
  }
  return undefined;
}
