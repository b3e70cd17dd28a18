// @ts-check
// The current step of a reveal: named in a banner, with the player's row lit and kept on screen.
// The banner follows a change of name, and goes if its player is banned or removed.

import { read } from "./address.js";
import { Countdown, rowsOf } from "./countdown.js";
import { fill } from "./dom.js";
import { describeCountdown, describeReveal } from "./reveal.js";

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
  #onCountdown;
  /** @type {Countdown | undefined} */
  #countdown;
  /** @type {Board | undefined} */
  #board;
  /** @type {Scope | null} */
  #scope = null;
  /** @type {Step | null} The latest step, even after its banner has gone. */
  #step = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #stopFollowing = () => {};

  /**
   * @param {Client} client
   * @param {object} page
   * @param {HTMLElement} page.banner
   * @param {Standings} page.standings
   * @param {(place: number | null) => void} page.onPlace Gets the place to keep on screen, and null when the banner goes.
   * @param {() => void} page.onCountdown Called when `countdown` has other rows to give, or none any more.
   */
  constructor(client, { banner, standings, onPlace, onCountdown }) {
    this.#client = client;
    this.#banner = banner;
    this.#standings = standings;
    this.#onPlace = onPlace;
    this.#onCountdown = onCountdown;
  }

  /**
   * During a countdown, the view that the page must show in place of its own.
   * @param {number} [room] How many rows the screen has, unless it scrolls.
   * @param {string} [only] The one player whom the page shows.
   */
  countdown(room, only) {
    if (!this.#countdown) return undefined;
    const { shown } = this.#countdown;
    return rowsOf(only ? { covered: 0, entries: shown.entries.filter(({ player }) => player === only) } : shown, room);
  }

  /** @param {Scope} scope */
  reset(scope) {
    // Steps give places in the current period's whole ranking, so they say nothing of another one.
    this.#scope = scope.period || scope.cohort_of ? null : scope;
    this.#step = null;
    this.#end();
    if (!this.#countdown) return;
    this.#countdown.stop();
    this.#countdown = undefined;
    document.body.classList.remove("counting-down");
    this.#onCountdown();
  }

  /**
   * Takes every event of the board's feed.
   * @param {{event: string} & Step} event
   * @param {Board} board
   */
  hear(event, board) {
    if (!this.#scope) return;
    this.#board = board;
    if (event.event === "reveal" && event.covered !== undefined) this.#countDown(this.#scope, event.covered);
    else if (event.event === "reveal") this.#show(this.#scope, event, board);
    else if (!board.frozen) this.reset(this.#scope);
    else if (event.event === "state") this.#catchUp(this.#scope, board);
  }

  /**
   * The feed does not repeat a step that was taken before the page loaded, or while it was disconnected.
   * @param {Scope} scope
   * @param {Board} board
   */
  async #catchUp(scope, board) {
    const [known, running] = [this.#step, this.#countdown];
    const answer = await read(this.#client, scope, "/reveal", {}).catch(() => null);
    if (scope !== this.#scope || !this.#board?.frozen) return;
    if (!answer) return void setTimeout(() => this.#catchUp(scope, board), ASK_EVERY);
    const { last, countdown } = answer;
    if (countdown) return this.#countDown(scope, countdown.covered);
    // The board was thawed and frozen again while the page was disconnected.
    if (this.#countdown && this.#countdown === running) this.reset(scope);
    if (last && known === this.#step && last.player !== known?.player) this.#show(scope, last, board);
  }

  /**
   * @param {Scope} scope
   * @param {number} covered
   */
  #countDown(scope, covered) {
    if (!this.#countdown) {
      this.#end();
      this.#countdown = new Countdown(this.#client, scope, covered, (isStep) => this.#showCountdown(isStep));
      document.body.classList.add("counting-down");
      this.#onCountdown();
    }
    this.#countdown.follow();
  }

  /**
   * The banner stays until the next step, so the winner's lasts until the thaw.
   * @param {boolean} isStep
   */
  #showCountdown(isStep) {
    const shown = this.#countdown?.shown;
    this.#onCountdown();
    if (!shown?.entries.length) return this.#hide();
    fill(this.#banner, describeCountdown(shown, this.#board));
    this.#standings.mark("revealed", shown.entries[0].player);
    if (isStep) this.#onPlace(1);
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
