// Each leading player's scores over time: read once from the server, then extended from the live view.

import { read } from "../common/address.js";

const MOST_POINTS = 300;
const MOST_PLAYERS = 40;

/** Adds a result. One that is no newer than the last is a correction or an undo, and replaces what it undoes. */
function extend(points, { at, score }) {
  if (score === null) return void (points.length = 0);
  const time = Date.parse(at);
  while (points.length && points.at(-1).time >= time) points.pop();
  points.push({ time, score });
}

export class Histories {
  #lines = new Map();
  #load;

  constructor(client, scope, onLoaded) {
    this.#load = async (player, line) => {
      try {
        const { changes, next } = await read(client, scope, "/history", { player, limit: MOST_POINTS });
        Object.assign(line, { points: [], partial: Boolean(next) });
        for (const change of changes.reverse()) extend(line.points, change);
        onLoaded();
      } catch {
        this.#lines.delete(player);
      }
    };
  }

  /** `{entry, points, partial}` for each entry, with what is known so far. A partial line lacks its start. */
  of(entries) {
    const lines = entries.map((entry) => ({ entry, ...this.#lineOf(entry) }));
    for (const player of [...this.#lines.keys()].slice(0, -MOST_PLAYERS)) this.#lines.delete(player);
    return lines;
  }

  #lineOf(entry) {
    let line = this.#lines.get(entry.player);
    if (!line) this.#load(entry.player, (line = { points: [], partial: false }));
    this.#lines.delete(entry.player);
    this.#lines.set(entry.player, line);
    extend(line.points, entry);
    if (line.points.length > 2 * MOST_POINTS)
      Object.assign(line, { points: line.points.slice(-MOST_POINTS), partial: true });
    return line;
  }
}
