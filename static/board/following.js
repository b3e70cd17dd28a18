// The followed player: marked in the standings, and pinned with their neighbours while their row is out of sight.

import { byId, el, fill, nameOf } from "../common/dom.js";
import { formatNumber, longRank } from "../common/format.js";
import { Standings } from "../common/standings.js";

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
    this.#neighbours.configure(board);
  }

  follow(scope, player) {
    const watched = JSON.stringify([scope, player]);
    if (watched === this.#watched) return;
    [this.#watched, this.#player] = [watched, player];
    this.#stop?.();
    this.#neighbours.clear();
    for (const table of [this.#standings, this.#neighbours])
      table.mark("followed", player ?? scope.cohort_of);
    byId("following").hidden = true;
    const query = { ...scope, view: "around", player, radius: narrow.matches ? 1 : 2 };
    this.#stop = player && this.#client.watch(query, (view) => this.#show(view));
  }

  #show(view) {
    const entry = view.entries.find(({ player }) => player === this.#player);
    const place = entry ? `${longRank(entry)} of ${formatNumber(view.total)}` : "no score yet";
    const caption = `${this.#player} ${entry?.name} ${place}`;
    this.#neighbours.show(view);
    byId("following").hidden = false;
    if (caption === this.#caption) return;
    this.#caption = caption;
    fill(
      byId("followed"),
      "Following ",
      el("strong", {}, nameOf(entry ?? { player: this.#player })),
      " ",
      el("span", {}, `· ${place}`),
    );
    this.#pin();
  }

  #pin() {
    if (this.#player && !this.#alwaysPinned)
      byId("neighbours").hidden = this.#standings.isOnScreen(this.#player);
  }
}

/** The browser scrolls a focused row into view, but does not know that the dock lies over the foot of the page. */
function keepFocusClear() {
  const row = byId("standings").querySelector(":focus-visible")?.closest(".row").getBoundingClientRect();
  const covered = row && row.top < innerHeight ? row.bottom - byId("dock").getBoundingClientRect().top : 0;
  if (covered > 0) scrollBy(0, covered);
}
