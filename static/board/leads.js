// @ts-check
// The lead changes since the page was opened, worked out from the view of the top rows.

import { isWorse } from "../common/format.js";

/** @import { Entry } from "../common/types.js" */

/**
 * @typedef {object} Lead
 * @property {Entry} entry The new leader, with the score that took the lead.
 * @property {Entry} latest The same player as last seen.
 * @property {string} [passed] The player who led until then.
 * @property {number} time
 */

const KEPT = 6;

export class Leads {
  /** @type {Lead[]} Newest first. */
  changes = [];
  /** @type {Entry[] | null} Those who had the rank 1 in the view before. */
  #before = null;
  /** @type {string | undefined} Who led before the oldest of the changes. */
  #firstLeader;

  /**
   * @param {Entry[]} entries
   * @param {{order: "asc" | "desc", time: number}} now
   */
  see(entries, { order, time }) {
    const [before, leaders] = [this.#before, entries.filter(({ rank }) => rank === 1)];
    const [leader] = leaders;
    this.#before = leaders;
    if (!before) this.#firstLeader = leader?.player;
    this.changes = this.changes.flatMap((lead) => revised(lead, entries, order));
    const previous = this.changes[0]?.entry.player ?? this.#firstLeader;
    // Whoever only draws level has not taken the lead, even if their row comes first.
    if (!leader || leaders.some(({ player }) => player === previous)) return;
    const passed = before?.some(({ player }) => player === previous) ? previous : undefined;
    this.changes.unshift({ entry: leader, latest: leader, passed, time });
    if (this.changes.length > KEPT) this.#firstLeader = this.changes.pop()?.entry.player;
  }
}

/**
 * A lead as it stands after corrections: as it was, with its score put right, or gone if it never was one.
 * @param {Lead} lead
 * @param {Entry[]} entries
 * @param {"asc" | "desc"} order
 * @returns {Lead[]}
 */
function revised(lead, entries, order) {
  const latest = entries.find(({ player }) => player === lead.entry.player);
  if (!latest) return [];
  // A new result has a later time. A correction keeps the time, and an undo goes back to an earlier one.
  const corrected = latest.score !== lead.latest.score && Date.parse(latest.at) <= Date.parse(lead.latest.at);
  if (!corrected) return [{ ...lead, latest }];
  const worse = isWorse(latest.score, lead.entry.score, { order });
  const sameResult = latest.at === lead.entry.at;
  if (sameResult && (!worse || latest.rank === 1)) return [{ ...lead, entry: latest, latest }];
  return worse ? [] : [{ ...lead, latest }];
}
