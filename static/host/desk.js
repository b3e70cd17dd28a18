// What the tabs of one board share: its settings, its routes, and news of what other people do to it.

import { boardPath } from "../common/address.js";

const POLL_EVERY = 2000;
const ROSTER_POLL_EVERY = 6000;
const MOST_ON_ROSTER = 5000;

export class Desk {
  board = null;
  /** `{player, name, banned, attempts}`, by name. */
  roster = [];
  /** `{viewers, held, hidden}`; only a host may ask for it. */
  status = null;
  #name;
  #rosterReadAt = 0;
  #tabListeners = [];
  #onStatus;
  #round = Promise.resolve();

  constructor(account, name, onStatus) {
    Object.assign(this, account);
    [this.#name, this.#onStatus] = [name, onStatus];
    const poll = async () => {
      if (this.board && !document.hidden) await this.#refresh();
      if (this.client.status !== "closed") setTimeout(poll, POLL_EVERY);
    };
    poll();
  }

  /** Calls a route of this board. */
  call(method, route, options) {
    return this.client.request(method, boardPath(this.#name, route), options);
  }

  /** Calls a route that changes something, and resolves once the screen shows the outcome. */
  async change(method, route, options) {
    try {
      return await this.call(method, route, options);
    } finally {
      await this.refresh();
    }
  }

  /** Calls `listener` at every refresh for as long as the present tab is open. */
  onRefresh(listener) {
    this.#tabListeners.push(listener);
  }

  leaveTab() {
    this.#tabListeners = [];
  }

  refresh() {
    this.#rosterReadAt = 0;
    return this.#refresh();
  }

  /** The roster's line for a player, or a stand-in for one who has only an id. */
  lookUp(player) {
    return this.roster.find((line) => line.player === player) ?? { player };
  }

  /** The roster's players that have `text` anywhere in their name or id, ignoring case and accents. */
  matching(text) {
    const fold = (words) => words.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    const wanted = fold(text.trim());
    return this.roster.filter(({ player, name }) => fold(`${name ?? ""}\n${player}`).includes(wanted));
  }

  // Rounds run one after another, so an old answer never overwrites a newer one. One that fails is made good
  // by the next, and the connection badge tells of the outage.
  #refresh() {
    return (this.#round = this.#round.then(() => this.#read()).catch((error) => console.warn(error)));
  }

  async #read() {
    const rosterIsOld = Date.now() - this.#rosterReadAt > ROSTER_POLL_EVERY;
    await Promise.all([rosterIsOld && this.#readRoster(), this.isHost && this.#readStatus()]);
    await Promise.all(this.#tabListeners.map((listener) => listener()));
  }

  async #readStatus() {
    this.status = await this.call("GET", "/status");
    this.#onStatus(this.status);
  }

  async #readRoster() {
    this.#rosterReadAt = Date.now();
    const roster = [];
    for (let after; after !== null && roster.length < MOST_ON_ROSTER;) {
      const { players, next } = await this.call("GET", "/players", { query: { after } });
      roster.push(...players);
      after = next;
    }
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    this.roster = roster.sort((a, b) => compare(a.name || a.player, b.name || b.player));
  }
}
