// The followed player: marked in the standings, and pinned with their neighbours while their row is out of sight.

import { byId, el, fill, nameOf } from "../common/dom.js";
import { formatNumber } from "../common/format.js";
import { Standings } from "../common/standings.js";

export class Following {
  #client;
  #standings;
  #neighbours;
  #player;
  #watched;
  #stop;
  #caption;

  constructor(client, standings, toggle) {
    [this.#client, this.#standings] = [client, standings];
    this.#neighbours = new Standings(byId("neighbours"), { label: "Neighbours", onPick: toggle });
    byId("unfollow").onclick = () => toggle({ player: this.#player });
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
    for (const table of [this.#standings, this.#neighbours]) table.mark("followed", player);
    byId("following").hidden = true;
    const query = { ...scope, view: "around", player, radius: 2 };
    this.#stop = player && this.#client.watch(query, (view) => this.#show(view));
  }

  #show(view) {
    const entry = view.entries.find(({ player }) => player === this.#player);
    const place = entry ? `#${formatNumber(entry.rank)} of ${formatNumber(view.total)}` : "no score yet";
    const caption = `${this.#player} ${entry?.name} ${place}`;
    this.#neighbours.show(view);
    byId("following").hidden = false;
    if (caption === this.#caption) return;
    this.#caption = caption;
    fill(
      byId("followed"),
      "Following ",
      el("strong", {}, nameOf(entry ?? { player: this.#player })),
      ` · ${place}`,
    );
    this.#pin();
  }

  #pin() {
    if (this.#player) byId("neighbours").hidden = this.#standings.isOnScreen(this.#player);
  }
}
