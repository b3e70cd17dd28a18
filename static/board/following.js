// The followed player: marked in the standings, and pinned with their neighbours while their row is out of sight.

import { publicScope } from "../common/address.js";
import { byId, el, fill, nameOf } from "../common/dom.js";
import { formatNumber, formatResult, longRank, nounOf } from "../common/format.js";
import { Standings } from "../common/standings.js";
import { knownName } from "./known-name.js";

const narrow = matchMedia("(max-width: 699px)");

export class Following {
  #alwaysPinned;
  #client;
  #standings;
  #neighbours;
  #player;
  #watched;
  #stop;
  #caption;
  #board;
  /** The followed player's `name`, with their `entry` among a `total` if they have one. */
  #known = null;
  /** The name of a player who has no entry here, once it has been asked for. */
  #lookedUp = null;

  /** `alwaysPinned` keeps the neighbours up even while the row is in sight, so that the panel keeps its size. */
  constructor(client, standings, { follow, alwaysPinned }) {
    [this.#client, this.#standings, this.#alwaysPinned] = [client, standings, alwaysPinned];
    this.#neighbours = new Standings(byId("neighbours"), { label: "Neighbours", onPick: follow });
    byId("unfollow").onclick = () => follow({ player: "" });
    new ResizeObserver(keepFocusClear).observe(byId("dock"));
    standings.element.addEventListener("focusin", () => requestAnimationFrame(keepFocusClear));
    addEventListener("scroll", () => this.#pin(), { passive: true });
    setInterval(() => this.#pin(), 500);
  }

  configure(board) {
    this.#board = board;
    this.#neighbours.configure(board);
    this.#describe();
  }

  measureGapsFrom(leader) {
    this.#neighbours.measureGapsFrom(leader);
  }

  /** With nobody chosen, a cohort's page follows the player whose cohort it is. */
  follow(scope, chosen) {
    const player = chosen ?? scope.cohort_of;
    const watched = JSON.stringify([scope, player]);
    if (watched === this.#watched) return;
    if (!player) this.#hide(byId("following"));
    if (player === scope.cohort_of) this.#hide(byId("unfollow"));
    else byId("unfollow").hidden = false;
    [this.#watched, this.#player, this.#known, this.#lookedUp] = [watched, player, null, null];
    this.#stop?.();
    this.#neighbours.clear();
    for (const table of [this.#standings, this.#neighbours]) table.mark("followed", player);
    const query = { ...scope, view: "around", player, radius: narrow.matches ? 1 : 2 };
    this.#stop = player && this.#client.watch(query, (view) => this.#show(view, scope));
  }

  async #show(view, { board }) {
    const player = this.#player;
    const entry = view.entries.find((each) => each.player === player);
    this.#neighbours.show(view);
    if (entry) {
      this.#lookedUp = null;
      this.#known = { name: entry.name || player, entry, total: view.total };
    } else {
      this.#lookedUp ??= knownName(this.#client, player, { board, event: publicScope().board });
      const asked = this.#lookedUp;
      const name = await asked;
      if (asked !== this.#lookedUp) return;
      this.#known = { name };
    }
    this.#describe();
  }

  #describe() {
    if (!this.#known || !this.#board) return;
    const { name, entry, total } = this.#known;
    const place = entry ? `${longRank(entry)} of ${formatNumber(total)}` : "no score here yet";
    const result = entry && formatResult(entry, this.#board);
    byId("following").hidden = false;
    const caption = JSON.stringify([name, place, result, nounOf(this.#board)]);
    if (caption === this.#caption) return;
    this.#caption = caption;
    const who = name
      ? [el("span.verb", {}, "Following"), " ", el("strong", {}, nameOf({ name }))]
      : `Following a ${nounOf(this.#board)}`;
    const score = result && [" ", el("b.result", {}, `· ${result}`)];
    fill(byId("followed"), who, " ", el("span", {}, `· ${place}`), score);
    this.#pin();
  }

  #pin() {
    if (!this.#player || this.#alwaysPinned) return;
    if (this.#standings.isOnScreen(this.#player)) this.#hide(byId("neighbours"));
    else byId("neighbours").hidden = false;
  }

  /** The focus would be lost with the element, so it goes to the followed player's row. */
  #hide(element) {
    if (element.contains(document.activeElement)) this.#standings.focus(this.#player);
    element.hidden = true;
  }
}

/** The browser scrolls a focused row into view, but does not know that the dock lies over the foot of the page. */
function keepFocusClear() {
  const row = byId("standings").querySelector(":focus-visible")?.closest(".row").getBoundingClientRect();
  const covered = row && row.top < innerHeight ? row.bottom - byId("dock").getBoundingClientRect().top : 0;
  if (covered > 0) scrollBy(0, covered);
}
