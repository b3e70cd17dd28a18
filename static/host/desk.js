// What the tabs of one board share: its settings, its routes, and news of what other people do to it.

import { boardPath } from "../common/address.js";
import { familyOf } from "../common/event.js";
import { reaches } from "../common/patterns.js";
import { BoardSet } from "./board-set.js";
import { Roster } from "./roster.js";
import { recallChoices, saveChoices } from "./storage.js";

const POLL_EVERY = 2000;

export class Desk {
  board = null;
  roster = new Roster((query) => this.call("GET", "/players", { query: { ...query, unnamed: true } }));
  /** `{viewers, held, hidden, order, next, last, countdown}`; only a host may ask for it. */
  status = null;
  /** How many scores wait in Review; in an event, those of every round. */
  heldCount = 0;
  /** The order, and how many players were hidden, when a reveal was sent that the server has not answered. */
  unansweredReveal = null;
  /** For the desk of a round, that of its event. */
  event = null;
  /** Whether the open tab holds a score that is not saved yet. */
  isTyping = () => false;
  #isClosed = false;
  #name;
  #shared;
  #tabListeners = [];
  #cleanUps = [];
  #onRead;
  #reading = Promise.resolve();

  constructor(account, name, onRead) {
    Object.assign(this, account);
    [this.#name, this.#onRead] = [name, onRead];
    const poll = async () => {
      if (this.#isClosed) return;
      if (this.board && !document.hidden) await this.refresh();
      if (this.client.status !== "closed") setTimeout(poll, POLL_EVERY);
    };
    poll();
  }

  /** The boards that share a roster, a Review and a log with this one: its event's rounds, or it alone. */
  get shared() {
    if (this.#shared) return this.#shared;
    const prefix = this.event?.board && familyOf(this.event.board);
    const isShared = prefix && reaches([prefix], this.#name) && reaches(this.session.boards, prefix);
    const alone = [this.#name, this.event ? "this round" : "this board"];
    const [pattern, inWords] = isShared ? [prefix, "every round"] : alone;
    const known = (name) => (name === this.#name ? this.board : undefined);
    return (this.#shared = new BoardSet(this.client, pattern, inWords, known));
  }

  /** The order that the host wants for the finale. The status says which one holds. */
  get revealOrder() {
    return recallChoices(`finale.${this.#name}`).order ?? "final";
  }

  set revealOrder(order) {
    saveChoices(`finale.${this.#name}`, { order });
  }

  /** Calls a route of this board, or of the board `on`. */
  call(method, route, { on = this.#name, ...options } = {}) {
    return this.client.request(method, boardPath(on, route), options);
  }

  /** Calls a route that changes something, and resolves once the screen shows the outcome. */
  async change(method, route, options) {
    try {
      return await this.call(method, route, options);
    } finally {
      await this.refresh();
    }
  }

  /** Calls `listener` at every refresh for as long as the present tab is open. New settings cause a refresh. */
  onRefresh(listener) {
    this.#tabListeners.push(listener);
  }

  /** Calls `draw` now, and again whenever one of the board's settings `names` changes. */
  withSettings(names, draw) {
    let drawnFor;
    const check = () => {
      const now = this.board && JSON.stringify(names.map((name) => this.board[name]));
      if (!now || now === drawnFor) return;
      drawnFor = now;
      draw();
    };
    check();
    this.onRefresh(check);
  }

  onLeave(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  leaveTab() {
    [this.#tabListeners, this.isTyping, this.#shared] = [[], () => false, null];
    for (const cleanUp of this.#cleanUps.splice(0)) cleanUp();
  }

  close() {
    this.#isClosed = true;
    this.leaveTab();
  }

  // Readings run one after another, so an old answer never overwrites a newer one. One that fails is made good
  // by the next, and the connection badge tells of the outage.
  refresh() {
    return (this.#reading = this.#reading.then(() => this.#read()).catch((error) => console.warn(error)));
  }

  async #read() {
    await Promise.all([this.roster.update(), this.isHost && this.#readStatus()]);
    this.#onRead();
    await Promise.all(this.#tabListeners.map((listener) => listener()));
  }

  async #readStatus() {
    const { shared } = this;
    const [status, inFamily] = await Promise.all([
      this.call("GET", "/status", { query: { order: this.board?.frozen ? this.revealOrder : undefined } }),
      shared.prefix && shared.call("GET", "/held", { query: { limit: 1 } }),
    ]);
    [this.status, this.heldCount] = [status, inFamily ? inFamily.total : status.held];
  }
}
