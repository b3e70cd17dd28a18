// @ts-check
// Changing how scores count once play may have begun: on one board, or in every round of an event.

import { titleOf } from "../common/format.js";
import { explain } from "./refusals.js";

/** @import { Board } from "../common/types.js" */

/** Where an event adds up its rounds' scores, it must agree with them in these. */
const OF_A_TOTAL = ["format", "order", "decimals"];
const OF_A_ROUND = ["keep", "ties"];
const MOVE_PLAYERS = ["order", "keep", "ties"];
/** The server answers when it has worked the standings out again, or after ten seconds for each board. */
const PATIENCE = 120_000;
const SOME_ARE_MISSING =
  "Not every score that was sent has been kept, such as one that did not beat its player's best. " +
  "Rank by those that are left?";

/**
 * @param {Record<string, unknown>} changes
 * @param {string[]} fields
 */
function among(changes, fields) {
  const found = Object.entries(changes).filter(([field]) => fields.includes(field));
  return found.length ? Object.fromEntries(found) : undefined;
}

/** @param {any} event Its desk. */
export const addsUpScores = (event) => !event.board.from.points?.length;

/**
 * @param {any} desk
 * @param {Record<string, unknown>} body
 * @param {Record<string, boolean>} query
 */
async function giveToRounds({ shared, event }, body, query) {
  const { unfit } = await shared.call("PUT", "", { query, body, timeout: PATIENCE });
  if (!unfit?.length) return;
  const round = event.board.sources.find((/** @type {Board} */ { board }) => board === unfit[0].board);
  throw new Error(`${titleOf(round ?? unfit[0])}: ${explain(unfit[0])}`, { cause: unfit[0] });
}

/**
 * Nothing is changed unless every round can follow.
 * @param {any} desk The open round's.
 * @param {Record<string, unknown>} changes
 * @param {boolean} partial Whether scores may be missing.
 */
async function recountEvent(desk, changes, partial) {
  const { event } = desk;
  const ofTotal = addsUpScores(event) && among(changes, OF_A_TOTAL);
  const ofRounds = desk.shared.prefix && among(changes, ofTotal ? OF_A_ROUND : [...OF_A_TOTAL, ...OF_A_ROUND]);
  for (const check of [true, false]) {
    const query = { carry: true, check, partial };
    if (ofTotal) await event.call("PUT", "", { query, body: ofTotal, timeout: PATIENCE });
    if (ofRounds) await giveToRounds(desk, ofRounds, query);
  }
  if (!changes.ties) return;
  for (const { board } of [event.board, event.teams].filter(Boolean))
    await event.call("PUT", "", { on: board, body: { ties: changes.ties }, timeout: PATIENCE });
}

/**
 * Saves a board's settings. A change that can move players is made only if the host agrees.
 * @param {any} desk
 * @param {Record<string, unknown>} changes
 * @param {boolean} inEveryRound
 * @returns {Promise<Board | undefined>} Nothing if the host has said no.
 */
export async function saveSettings(desk, changes, inEveryRound) {
  if (among(changes, MOVE_PLAYERS)) {
    const { total } = await (inEveryRound ? desk.event : desk).call("GET", "/top", { query: { limit: 1 } });
    const where = inEveryRound ? " of every round" : "";
    if (total && !confirm(`Rank the scores${where} again in the new way? Places may change.`)) return;
  }
  /** @param {boolean} partial */
  async function save(partial) {
    if (inEveryRound) await recountEvent(desk, changes, partial);
    return desk.call("PUT", "", { query: { partial }, body: changes, timeout: PATIENCE });
  }
  return save(false).catch((error) => {
    if ((error.reason ?? error.cause?.reason) !== "attempts_missing") throw error;
    return confirm(SOME_ARE_MISSING) ? save(true) : undefined;
  });
}
