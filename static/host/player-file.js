// @ts-check
// Where one player is: the boards and rosters, of those that the token hosts, that hold anything on them.

import { eventOf, familyOf, isEvent, within } from "../common/event.js";
import { titleOf } from "../common/format.js";
import { grouped } from "../common/grouping.js";
import { isPrefix, reaches } from "../common/patterns.js";
import { readBoards } from "./board-list.js";
import { BoardSet } from "./board-set.js";
import { familyInWords } from "./player-actions.js";

/** @import { Item } from "../common/grouping.js" */
/** @import { Board, Entry } from "../common/types.js" */
/** @import { Listed } from "./roster.js" */

/** @typedef {Entry & {total: number}} Standing */

export class PlayerFile {
  /**
   * By board; null where the player has no result in the default ranking.
   * @type {Map<string, Standing | null>}
   */
  standings = new Map();
  /** What each family's own roster says of the player, by prefix. @type {Map<string, Listed>} */
  rosters = new Map();
  /** The player's boards, with events and families as one item each. @type {Item[]} */
  items = [];
  #account;
  #reading = Promise.resolve();
  /** @type {Map<string, Board>} */
  #boards = new Map();
  /** @type {Board[]} */
  #events = [];
  /** The families that have rules. @type {string[] | undefined} */
  #families;

  /**
   * @param {any} account
   * @param {string} player
   */
  constructor(account, player) {
    this.#account = account;
    this.player = player;
  }

  /** Readings run one after another, so an old answer never overwrites a newer one. */
  read() {
    return (this.#reading = this.#reading.catch(() => {}).then(() => this.#read()));
  }

  async #read() {
    const [{ standings, families }] = await Promise.all([
      this.#find(),
      this.#families ?? this.#readSettings(),
    ]);
    const unlisted = [...standings.keys()].filter((name) => !this.#boards.has(name));
    const [lines] = await Promise.all([
      Promise.all(families.map((prefix) => this.on(prefix).lineOf(this.player))),
      ...unlisted.map(async (name) => this.#boards.set(name, await this.#account.client.board(name))),
    ]);
    this.standings = standings;
    this.rosters = new Map(lines.flatMap((line, i) => (line ? [[families[i], line]] : [])));
    const isTheirs = (/** @type {Board} */ board) =>
      standings.has(board.board) ||
      (isEvent(board) && this.rosters.has(familyOf(board) ?? "")) ||
      (isEvent(board) && board.sources?.some((round) => standings.has(round.board)));
    const prefixes = [...(this.#families ?? []), ...this.rosters.keys()].filter((prefix) => prefix !== "*");
    this.items = grouped([...this.#boards.values()].filter(isTheirs), prefixes);
  }

  /** The names that the id has on the boards of a pattern. A derived board only copies them, a moment later. */
  names(pattern = "*") {
    const known = [...this.rosters, ...this.standings].filter(
      ([place]) => reaches([pattern], place) && !this.#boards.get(place)?.from,
    );
    return [...new Set(known.flatMap(([, line]) => line?.name ?? []))];
  }

  /** @param {string} pattern */
  on(pattern) {
    return new BoardSet(this.#account.client, pattern, this.#inWords(pattern), (name) => this.#titled(name));
  }

  /** The fewest patterns that cover all the player's boards. */
  everywhere() {
    /** @type {string[]} */
    const prefixes = [...new Set(this.#hosted.filter(isPrefix))];
    const widest = prefixes.filter(
      (own) => !prefixes.some((other) => other !== own && reaches([other], own)),
    );
    return [...widest, ...this.#scored().filter((name) => !reaches(widest, name))];
  }

  /** Where the player can be renamed, banned or removed. What holds their first board comes first. */
  places() {
    /** @param {Item} item @returns {string[]} */
    const patternsOf = (item) => {
      if ("family" in item) return [item.family, ...item.items.flatMap(patternsOf)];
      const { board, parts } = item;
      const prefix = isEvent(board) && familyOf(board);
      if (prefix && reaches(this.#hosted, prefix)) return [prefix];
      return [board, ...parts].filter(({ from }) => !from).map((each) => each.board);
    };
    const rosters = [...this.rosters.keys()].sort((a, b) => b.length - a.length);
    const all = [...this.items.flatMap(patternsOf), ...rosters, ...this.#hosted.filter(isPrefix)];
    return [...new Set(all)].filter((pattern) => reaches(this.#hosted, pattern));
  }

  /** The families and boards that ban the player. A ban takes their result away, so few need be asked. */
  async bans() {
    const families = [...this.rosters].filter(([, line]) => line.banned).map(([prefix]) => prefix);
    const unranked = this.#scored().filter((name) => !this.standings.get(name) && !reaches(families, name));
    const boards = [];
    // One at a time, which leaves the browser's connections free for what the host opens meanwhile.
    for (const name of unranked) if ((await this.on(name).lineOf(this.player))?.banned) boards.push(name);
    return [...families, ...boards];
  }

  /** @returns {string[]} */
  get #hosted() {
    return this.#account.session.boards;
  }

  /** The player's boards that take scores, and are not made from others. */
  #scored() {
    return [...this.standings.keys()].filter((name) => !this.#boards.get(name)?.from);
  }

  /** @param {string} name */
  #titled(name) {
    const board = this.#boards.get(name);
    return board && within(board, eventOf(name, this.#events));
  }

  /** @param {string} pattern */
  #inWords(pattern) {
    if (!isPrefix(pattern)) return titleOf(this.#titled(pattern) ?? { board: pattern });
    const event = this.#events.find((board) => familyOf(board) === pattern);
    return event ? `every round of ${titleOf(event)}` : familyInWords(pattern);
  }

  async #readSettings() {
    const { boards, families } = await readBoards(this.#account);
    this.#boards = new Map(boards.map((board) => [board.board, board]));
    [this.#events, this.#families] = [boards.filter(isEvent), families];
  }

  /** The answer also has the public boards of other hosts, which are left out. */
  async #find() {
    /** @type {Map<string, Standing | null>} */
    const standings = new Map();
    for (let after; ;) {
      const query = { player: this.player, after };
      /** @type {{boards: Record<string, Standing | null>, families?: string[], next?: string}} */
      const page = await this.#account.client.request("GET", "/v1/players", { query });
      for (const [name, standing] of Object.entries(page.boards))
        if (reaches(this.#hosted, name)) standings.set(name, standing);
      const families = (page.families ?? []).filter((prefix) => reaches(this.#hosted, prefix));
      if (!page.next) return { standings, families };
      after = page.next;
    }
  }
}
