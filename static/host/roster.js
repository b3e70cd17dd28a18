// @ts-check
// The console's copy of a board's players: finding one, and telling namesakes apart.

/** @typedef {{player: string, name?: string | null, banned?: boolean, team?: string, isNew?: boolean}} Line */
/** @typedef {Line & {groups?: string[]}} Listed */
/** @typedef {(query: {after?: string}) => Promise<{players: Listed[], next: string | null}>} ReadPage */

export const MOST_PLAYERS = 50_000;
/** Milliseconds between readings for each page, so that a long roster costs the server no more than a short one. */
const REST_FOR_A_PAGE = 6000;
const MOST_ID_BYTES = 120;

const { compare } = new Intl.Collator(undefined, { numeric: true });

/** @param {Line} line */
const nameOrId = (line) => line.name || line.player;

/** @param {string} text */
const fold = (text) =>
  text.normalize("NFKD").replace(/[\p{M}'’‘ʼ`]/gu, "").replace(/\s+/g, " ").toLowerCase().trim();

/**
 * Whether `text` is the player's whole name or id, ignoring case, accents and apostrophes.
 * @param {Line} line
 * @param {string} text
 */
export const isCalled = (line, text) => [nameOrId(line), line.player].map(fold).includes(fold(text));

export class Roster {
  /** By name. The array is replaced only when something in it has changed. @type {Line[]} */
  lines = [];
  isLoaded = false;
  /** Whether the board has more than `MOST_PLAYERS`, of whom only that many are here. */
  isCut = false;
  /** Called when `lines` has been replaced. */
  onChange = () => {};
  #readPage;
  /** @type {Map<string, Line>} */
  #byId = new Map();
  /** For each folded name, the ids that have it. @type {Map<string, string[]>} */
  #idsByName = new Map();
  /** @type {string[]} */
  #searchTexts = [];
  #asRead = "";
  #freshUntil = 0;

  /** @param {ReadPage} readPage */
  constructor(readPage) {
    this.#readPage = readPage;
  }

  /** Makes the next `update` read the roster, however recent this copy is. */
  expire() {
    this.#freshUntil = 0;
  }

  async update() {
    if (Date.now() < this.#freshUntil) return;
    // An `expire` during the reading replaces this, and so still holds afterwards.
    this.#freshUntil = Infinity;
    let pages = 0;
    try {
      pages = await this.#read();
    } finally {
      if (this.#freshUntil) this.#freshUntil = Date.now() + pages * REST_FOR_A_PAGE;
    }
  }

  /**
   * The line of a player, or a stand-in for one who is not here.
   * @param {string} player
   * @returns {Line}
   */
  lookUp(player) {
    return this.#byId.get(player) ?? { player };
  }

  /**
   * A player's name, with their id (a bib, say) if anyone else has that name, or if the id is what was looked for.
   * @param {Line} known What the caller knows of the player.
   * @param {string} [typed]
   */
  label({ player, name }, typed = "") {
    const shown = name || this.lookUp(player).name || player;
    const isShared = this.#idsByName.get(fold(shown))?.some((other) => other !== player);
    const isFoundById = fold(typed).split(" ").some((word) => !fold(shown).includes(word) && fold(player).includes(word));
    return (isShared || isFoundById) && shown !== player ? `${shown} (${player})` : shown;
  }

  /**
   * A view whose namesakes can be told apart.
   * @param {{entries: Line[]}} view
   */
  labelled(view) {
    const entries = view.entries.map((entry) => ({ ...entry, name: this.label(entry) }));
    return { ...view, entries };
  }

  /**
   * The players who have every word of `text` somewhere in their name or id.
   * @param {string} text
   */
  matching(text) {
    const words = fold(text).split(/\s+/);
    return this.lines.filter((_, i) => words.every((word) => this.#searchTexts[i].includes(word)));
  }

  /**
   * An id for a newcomer: their name, so that results read well, made short enough and unlike any other.
   * @param {string} name
   */
  idFor(name) {
    const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MOST_ID_BYTES));
    const stem = name.slice(0, read);
    let id = stem;
    for (let n = 2; this.#byId.has(id); n++) id = `${stem} ${n}`;
    return id;
  }

  /** @returns {Promise<number>} How many pages it took. */
  async #read() {
    /** @type {Line[]} */
    const lines = [];
    /** @type {string | null | undefined} */
    let after;
    let pages = 0;
    for (; after !== null && lines.length < MOST_PLAYERS; pages++) {
      const page = await this.#readPage({ after });
      for (const { player, name, banned, groups } of page.players)
        lines.push({ player, name, banned, team: groups?.[0] });
      after = page.next;
    }
    [this.isLoaded, this.isCut] = [true, after !== null];
    const asRead = JSON.stringify(lines);
    if (asRead !== this.#asRead) this.#index(lines);
    this.#asRead = asRead;
    return pages;
  }

  /** @param {Line[]} lines */
  #index(lines) {
    this.lines = lines.sort((a, b) => compare(nameOrId(a), nameOrId(b)) || compare(a.player, b.player));
    this.#byId = new Map(lines.map((line) => [line.player, line]));
    this.#searchTexts = lines.map(({ player, name }) => fold(`${name ?? ""}\n${player}`));
    this.#idsByName = new Map();
    for (const line of lines) {
      const name = fold(nameOrId(line));
      const ids = this.#idsByName.get(name) ?? [];
      ids.push(line.player);
      this.#idsByName.set(name, ids);
    }
    this.onChange();
  }
}
