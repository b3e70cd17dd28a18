// Kiosk mode: as many rows as the screen holds, turning through the whole ranking.

import { numberOption } from "../common/address.js";
import { byId } from "../common/dom.js";
import { Pager } from "../common/pager.js";

export class Kiosk {
  #pager;
  #observer;

  constructor(client, scope, standings, onView) {
    const seconds = numberOption("page", { fallback: 10, min: 1, max: 3600 });
    let rows = 0;
    this.#observer = new ResizeObserver(() => {
      const fitting = standings.rowsFitting(byId("ranking").clientHeight);
      const wanted = numberOption("rows", { fallback: fitting, min: 1, max: fitting });
      if (wanted === rows) return;
      rows = wanted;
      this.#pager?.stop();
      this.#pager = new Pager(client, scope, { rows, seconds }, onView);
    });
    this.#observer.observe(byId("ranking"));
    this.#observer.observe(standings.element);
  }

  turnTo(place) {
    this.#pager?.turnTo(place);
  }

  stop() {
    this.#observer.disconnect();
    this.#pager?.stop();
  }
}
