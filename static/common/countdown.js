// @ts-check
// Follows a reveal by final place. Until the thaw, its rows take the place of the frozen standings, in which
// a revealed player would still stand among the old results of the others.

import { read } from "./address.js";
import { throttled } from "./throttle.js";

/** @import { Client } from "../client.js" */
/** @import { Entry, Scope, View } from "./types.js" */

/** @typedef {{covered: number, entries: Entry[]}} Shown The places still to come, and the rows below them. */

const READ_EVERY = 250;
const TRY_AGAIN_AFTER = 2000;
const COVERED_ROWS = 3;

/** @param {Entry[]} entries */
const whoIsIn = (entries) => JSON.stringify(entries.map(({ player, name }) => [player, name]));

/**
 * A row that stands for a place that is still to come. No player's id holds a NUL.
 * @param {number} rank
 */
const coveredRow = (rank) => ({ rank, player: `\0${rank}`, name: "?", isCovered: true });

/**
 * The rows to draw: some covered places, and then the latest that were shown.
 * @param {Shown} shown
 * @param {number} [room] How many rows the screen has, unless it scrolls. Covered places fill what is spare.
 */
export function rowsOf({ covered, entries }, room) {
  const wanted = room ? Math.max(room - entries.length, Math.min(COVERED_ROWS, (room - 1) >> 1)) : COVERED_ROWS;
  const length = Math.min(covered, wanted);
  const first = covered - length + 1;
  const rows = [...Array.from({ length }, (_, i) => coveredRow(first + i)), ...entries].slice(0, room);
  return { period: "countdown", total: covered + entries.length, entries: rows };
}

export class Countdown {
  /** @type {Shown} */
  shown;
  #client;
  #scope;
  #onChange;
  #readSoon = throttled(() => this.#read(), READ_EVERY);
  #readings = 0;
  #hasStepped = false;
  #isStopped = false;
  #stopWatching = () => {};

  /**
   * @param {Client} client
   * @param {Scope} scope
   * @param {number} covered
   * @param {(isStep: boolean) => void} onChange It is no step if only a name has changed, or a player has gone.
   */
  constructor(client, scope, covered, onChange) {
    this.#client = client;
    this.#scope = scope;
    this.#onChange = onChange;
    this.shown = { covered, entries: [] };
  }

  /** Call when a step has been taken, or may have been. */
  follow() {
    this.#hasStepped = true;
    this.#readSoon();
  }

  stop() {
    this.#isStopped = true;
    this.#stopWatching();
  }

  async #read() {
    if (this.#isStopped) return;
    const reading = ++this.#readings;
    const answer = await read(this.#client, this.#scope, "/reveal", {}).catch(() => null);
    if (this.#isStopped || reading !== this.#readings) return;
    if (!answer) return void setTimeout(this.#readSoon, TRY_AGAIN_AFTER);
    if (!answer.countdown) return;
    const isStep = this.#hasStepped && JSON.stringify(answer.countdown) !== JSON.stringify(this.shown);
    [this.shown, this.#hasStepped] = [answer.countdown, false];
    if (isStep) this.#watchPlayers();
    this.#onChange(isStep);
  }

  /** Renames, bans and removals show at once on a frozen board, and no event tells of them. */
  #watchPlayers() {
    const players = this.shown.entries.map(({ player }) => player);
    const compare = (/** @type {View} */ { entries }) => {
      if (whoIsIn(entries) !== whoIsIn(this.shown.entries)) this.#readSoon();
    };
    this.#stopWatching();
    this.#stopWatching = this.#client.watch({ ...this.#scope, view: "friends", players }, compare);
  }
}
