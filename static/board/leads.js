// @ts-check
// The lead changes since the page was opened, worked out from the view of the top rows.
// Only results change the lead. A ban, or its lifting, puts another row on top and is no such change.

import { isWorse } from "../common/format.js";

/** @import { Board, Entry, View } from "../common/types.js" */

/**
 * @typedef {object} Lead
 * @property {Entry} entry The new leader, with the score that took the lead.
 * @property {Entry} latest The same player as last seen.
 * @property {string} [passed] The player who led until then.
 * @property {number} time
 * @property {boolean} wasWon False if it only fell to them.
 * @property {boolean} wasRevealed Whether it came while the board was frozen.
 * @property {boolean} [isAway] Whether the player has left the view. A lead comes back with them.
 */

const [SHOWN, KEPT] = [6, 50];
const MOST_REMEMBERED = 5000;

export class Leads {
  /** @type {Lead[]} Newest first. */
  #leads = [];
  /** @type {View | null} */
  #before = null;
  #openedAt = 0;
  #isCountingDown = false;
  /** @type {string | undefined} Who led before the oldest of the leads. */
  #firstLeader;
  /** @type {Map<string, number>} When each player last scored. Those seen longest ago come first. */
  #latestResults = new Map();

  /** A countdown shows the worst first, so each of its steps may seem to take the lead. Only its end counts. */
  ignoreReveal() {
    this.#leads = this.#leads.filter(({ wasRevealed }) => !wasRevealed);
    this.#isCountingDown = true;
  }

  get changes() {
    return this.#leads.filter(({ wasWon, isAway }) => wasWon && !isAway).slice(0, SHOWN);
  }

  /**
   * @param {View} view
   * @param {Board} board
   * @param {number} time
   */
  see(view, board, time) {
    if (this.#isCountingDown && view.frozen) return;
    const leaders = view.entries.filter(({ rank }) => rank === 1);
    const [leader] = leaders;
    if (!this.#before) [this.#firstLeader, this.#openedAt] = [leader?.player, time];
    this.#leads = this.#leads.flatMap((lead) => revised(lead, view.entries, board));
    const previous = this.#leads.find(({ isAway }) => !isAway)?.entry.player ?? this.#firstLeader;
    // Whoever only draws level has not taken the lead, even if their row comes first.
    if (this.#before && leader && !leaders.some(({ player }) => player === previous)) {
      const hasLed = !this.#isCountingDown && entryOf(previous, this.#before.entries)?.rank === 1;
      const [passed, wasRevealed] = [hasLed ? previous : undefined, Boolean(view.frozen)];
      const wasWon = this.#wasWon(leader, { before: this.#before, view, board });
      this.#leads.unshift({ entry: leader, latest: leader, passed, time, wasWon, wasRevealed });
      if (this.#leads.length > KEPT) this.#firstLeader = this.#leads.pop()?.entry.player;
    }
    this.#isCountingDown = false;
    this.#remember(view);
  }

  /**
   * @param {Entry} leader
   * @param {{before: View, view: View, board: Board}} change
   */
  #wasWon(leader, { before, view, board }) {
    const isNew = (/** @type {Entry} */ { player, at }) => {
      const latest = this.#latestResults.get(player);
      // A freeze hides results, which are news when they come out however old they are.
      if (latest === undefined) return Boolean(before.frozen) || Date.parse(at) >= this.#openedAt;
      return Date.parse(at) > latest;
    };
    // Points for places pass from one total to another with anybody's result.
    if (board.from) return view.entries.some(isNew);
    const was = entryOf(leader.player, before.entries);
    if (isNew(leader) || (was && was.score !== leader.score)) return true;
    const passed = entryOf(before.entries[0]?.player, view.entries);
    if (passed) return isNew(passed);
    // The last leader is gone. Where a later result replaces a better one, they may just be far behind.
    return board.keep === "latest" && view.total >= before.total && view.total > view.entries.length;
  }

  /** @param {View} view */
  #remember(view) {
    const results = this.#latestResults;
    this.#before = view;
    for (const { player, at } of view.entries) {
      const latest = Math.max(Date.parse(at), results.get(player) ?? -Infinity);
      results.delete(player);
      results.set(player, latest);
    }
    for (const player of results.keys()) {
      if (results.size <= MOST_REMEMBERED) break;
      results.delete(player);
    }
  }
}

/**
 * @param {string | undefined} player
 * @param {Entry[]} entries
 */
const entryOf = (player, entries) => entries.find((entry) => entry.player === player);

/**
 * A lead as it stands after corrections: as it was, with its score put right, or gone if it never was one.
 * @param {Lead} lead
 * @param {Entry[]} entries
 * @param {Board} board
 * @returns {Lead[]}
 */
function revised({ isAway, ...lead }, entries, board) {
  const latest = entryOf(lead.entry.player, entries);
  if (!latest) return [{ ...lead, isAway: true }];
  // A player who was removed, and has begun again, is not the one who led.
  if (isAway && latest.at !== lead.latest.at) return [];
  // A new result has a later time. A correction keeps the time, and an undo goes back to an earlier one.
  const corrected = latest.score !== lead.latest.score && Date.parse(latest.at) <= Date.parse(lead.latest.at);
  if (!corrected) return [{ ...lead, latest }];
  const worse = isWorse(latest.score, lead.entry.score, board);
  const sameResult = latest.at === lead.entry.at;
  if (sameResult && (!worse || latest.rank === 1)) return [{ ...lead, entry: latest, latest }];
  return worse ? [] : [{ ...lead, latest }];
}
