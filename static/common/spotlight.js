// @ts-check
// The current step of a reveal: named in a banner, with the player's row lit and kept on screen.
// The banner follows a change of name, and goes if its player is banned or removed.

import { read } from "./address.js";
import { fill } from "./dom.js";
import { describeReveal } from "./reveal.js";

/** @import { Client } from "../client.js" */
/** @import { Standings } from "./standings.js" */
/** @import { Board, Entry, Scope, Step, View } from "./types.js" */

const SHOW_FOR = 12_000;
const ASK_EVERY = 1000;

export class Spotlight {
  #client;
  #banner;
  #standings;
  #onPlace;
  /** @type {Scope | null} */
  #scope = null;
  /** @type {Step | null} The latest step, even after its banner has gone. */
  #step = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #stopFollowing = () => {};

  /**
   * @param {Client} client
   * @param {{banner: HTMLElement, standings: Standings, onPlace: (place: number | null) => void}} page
   *   `onPlace` gets the place to keep on screen, and null when the banner goes.
   */
  constructor(client, { banner, standings, onPlace }) {
    this.#client = client;
    this.#banner = banner;
    this.#standings = standings;
    this.#onPlace = onPlace;
  }

  /** @param {Scope} scope */
  reset(scope) {
    // Steps give places in the current period's whole ranking, so they say nothing of another one.
    this.#scope = scope.period || scope.cohort_of ? null : scope;
    this.#step = null;
    this.#end();
  }

  /**
   * Takes every event of the board's feed.
   * @param {{event: string} & Step} event
   * @param {Board} board
   */
  hear(event, board) {
    if (!this.#scope) return;
    if (event.event === "reveal") this.#show(this.#scope, event, board);
    else if (!board.frozen) this.reset(this.#scope);
    else if (event.event === "state") this.#catchUp(this.#scope, board);
  }

  /**
   * The feed does not repeat a step that was taken before the page loaded, or while it was disconnected.
   * @param {Scope} scope
   * @param {Board} board
   */
  async #catchUp(scope, board) {
    const known = this.#step;
    const { last } = await read(this.#client, scope, "/reveal", {}).catch(() => ({ last: null }));
    const overtaken = scope !== this.#scope || known !== this.#step;
    if (last && !overtaken && last.player !== known?.player) this.#show(scope, last, board);
  }

  /**
   * @param {Scope} scope
   * @param {Step} step
   * @param {Board} board
   */
  #show(scope, step, board) {
    /** @type {string | null | undefined} The name in the banner, or null while there is no banner. */
    let shown = null;
    /** @param {{player: string, name?: string} | undefined} who Undefined if they were banned or removed. */
    const draw = (who) => {
      const name = who ? who.name || who.player : null;
      if (name === shown) return;
      shown = name;
      if (name === null) return this.#hide();
      fill(this.#banner, describeReveal({ ...step, name }, board));
      this.#standings.mark("revealed", step.player);
      this.#onPlace(step.place);
    };
    this.#step = step;
    draw(step.entry ?? step);
    this.#stopFollowing();
    this.#stopFollowing = step.entry ? this.#watchRow(scope, step, draw) : this.#askAgain(scope, step, draw);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#end(), SHOW_FOR);
  }

  /**
   * The page's own rows may not hold the player, so the banner has a view of its own.
   * @param {Scope} scope
   * @param {Step} step
   * @param {(who: Entry | undefined) => void} draw
   */
  #watchRow(scope, { player }, draw) {
    const query = { ...scope, view: "around", player, radius: 0 };
    return this.#client.watch(query, (/** @type {View} */ { entries }) => draw(entries[0]));
  }

  /**
   * A player who has left the standings is in no view. Only the server's latest step still names them.
   * @param {Scope} scope
   * @param {Step} step
   * @param {(who: Step | undefined) => void} draw
   */
  #askAgain(scope, { player }, draw) {
    let stopped = false;
    const ask = async () => {
      const answer = await read(this.#client, scope, "/reveal", {}).catch(() => null);
      if (stopped) return;
      if (answer) draw(answer.last?.player === player ? answer.last : undefined);
      timer = setTimeout(ask, ASK_EVERY);
    };
    let timer = setTimeout(ask, ASK_EVERY);
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }

  #end() {
    clearTimeout(this.#timer);
    this.#stopFollowing();
    this.#hide();
  }

  #hide() {
    if (!this.#banner.firstChild) return;
    fill(this.#banner);
    this.#standings.mark("revealed", undefined);
    this.#onPlace(null);
  }
}
