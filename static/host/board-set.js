// @ts-check
// One board, or all the boards of a prefix. The hosts' routes take either, so the parts of the console that
// list or change what players have done need not know which they have.

import { boardPath } from "../common/address.js";
import { titleOf } from "../common/format.js";
import { isPrefix } from "../common/patterns.js";

/** @import { Client } from "../client.js" */
/** @import { Board } from "../common/types.js" */
/** @import { Listed } from "./roster.js" */

export class BoardSet {
  #known;
  /** @type {Map<string, Board>} */
  #fetched = new Map();

  /**
   * @param {Client} client
   * @param {string} pattern A board's name, or a prefix with its `*`.
   * @param {string} inWords Ends a sentence such as "A ban takes them off …".
   * @param {(name: string) => Board | undefined} known Gives the settings that need not be fetched.
   */
  constructor(client, pattern, inWords, known = () => undefined) {
    this.client = client;
    this.pattern = pattern;
    this.inWords = inWords;
    this.#known = known;
  }

  get prefix() {
    return isPrefix(this.pattern) ? this.pattern : undefined;
  }

  /**
   * @param {string} method
   * @param {string} route
   * @param {object} [options]
   */
  call(method, route, options) {
    return this.client.request(method, boardPath(this.pattern, route), options);
  }

  /**
   * @param {string} player
   * @returns {Promise<Listed | undefined>}
   */
  async lineOf(player) {
    return (await this.call("GET", "/players", { query: { player } })).players[0];
  }

  /**
   * Reads the held scores, the log or the attempts.
   * Every item then has its `board`, whose settings are at hand.
   * @param {"held" | "log" | "attempts"} list
   * @param {object} [query]
   */
  async read(list, query) {
    const page = await this.call("GET", `/${list}`, { query });
    /** @type {Set<string>} */
    const names = new Set();
    for (const item of page[list]) names.add((item.board ??= this.pattern));
    const missing = [...names].filter((name) => !isPrefix(name) && !this.settingsOf(name));
    await Promise.all(missing.map(async (name) => this.#fetched.set(name, await this.client.board(name))));
    return page;
  }

  /**
   * Each board writes its scores in its own way: one round may be timed and the next scored.
   * @param {string} name
   */
  settingsOf(name) {
    return /** @type {Board} */ (this.#known(name) ?? this.#fetched.get(name));
  }

  /**
   * The title of the board that an item is from, where there are several to tell apart.
   * @param {string} name
   */
  originOf(name) {
    return name === this.pattern || isPrefix(name) ? "" : titleOf(this.settingsOf(name));
  }
}
