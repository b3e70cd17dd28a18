// @ts-check
// A panel of live standings, as the console shows them beside every tab.

import { el, setText } from "../common/dom.js";
import { formatPlaces } from "../common/format.js";
import { Standings } from "../common/standings.js";

/** @import { Client } from "../client.js" */
/** @import { Board, Entry, View } from "../common/types.js" */

export class SideStandings {
  #client;
  #standings;
  #heading = el("h2");
  #places = el("p.muted");
  /** @type {Board | undefined} */
  #board;
  /** @type {View | undefined} */
  #view;
  /** @type {import("./roster.js").Roster | undefined} */
  #roster;
  #stop = () => {};

  /**
   * @param {Client} client
   * @param {(entry: Entry) => unknown} [onPick]
   */
  constructor(client, onPick) {
    this.#client = client;
    this.#standings = new Standings(el("div.compact"), { label: "Standings", onPick });
    const parts = [this.#heading, this.#places, this.#standings.element];
    this.element = el("section.panel.stack", { hidden: true }, parts);
  }

  /**
   * @param {Board | null} board With none, the panel is hidden.
   * @param {string} heading
   * @param {import("./roster.js").Roster} [roster] Tells namesakes apart.
   */
  show(board, heading, roster) {
    const isAnother = board?.board !== this.#board?.board;
    [this.#board, this.#roster, this.element.hidden] = [board ?? undefined, roster, !board];
    if (isAnother) this.#watch();
    if (!board) return;
    if (roster) roster.onChange = () => this.#draw();
    setText(this.#heading, heading);
    this.#standings.element.setAttribute("aria-label", heading);
    this.#standings.configure(board);
  }

  #watch() {
    this.#stop();
    this.#standings.clear();
    [this.#view, this.#stop] = [undefined, () => {}];
    if (!this.#board) return;
    const top = { board: this.#board.board, view: "top", limit: 100 };
    this.#stop = this.#client.watch(top, (/** @type {View} */ view) => {
      this.#view = view;
      this.#draw();
    });
  }

  #draw() {
    if (!this.#view) return;
    this.#standings.show(this.#roster?.labelled(this.#view) ?? this.#view);
    setText(this.#places, formatPlaces(this.#view, this.#board));
  }
}
