// @ts-check
// The current step of a reveal: named in a banner, with the player's row lit and kept on screen.

import { read } from "./address.js";
import { fill } from "./dom.js";
import { describeReveal } from "./reveal.js";

/** @import { Client } from "../client.js" */
/** @import { Standings } from "./standings.js" */
/** @import { Board, Scope, Step } from "./types.js" */

const SHOW_FOR = 12_000;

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
    this.#hide();
  }

  /**
   * Takes every event of the board's feed.
   * @param {{event: string} & Step} event
   * @param {Board} board
   */
  hear(event, board) {
    if (!this.#scope) return;
    if (event.event === "reveal") this.#show(event, board);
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
    if (last && !overtaken && last.player !== known?.player) this.#show(last, board);
  }

  /**
   * @param {Step} step
   * @param {Board} board
   */
  #show(step, board) {
    this.#step = step;
    fill(this.#banner, describeReveal(step, board));
    this.#standings.mark("revealed", step.player);
    this.#onPlace(step.place);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#hide(), SHOW_FOR);
  }

  #hide() {
    if (!this.#banner.firstChild) return;
    clearTimeout(this.#timer);
    fill(this.#banner);
    this.#standings.mark("revealed", undefined);
    this.#onPlace(null);
  }
}
