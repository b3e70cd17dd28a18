// Kiosk mode: as many rows as the screen holds, turning through the whole ranking.

import { numberOption } from "../common/address.js";
import { byId } from "../common/dom.js";
import { Pager } from "../common/pager.js";

export class Kiosk extends Pager {
  #observer;

  constructor(client, scope, standings, onView) {
    const seconds = numberOption("page", { fallback: 10, min: 1, max: 3600 });
    const rows = () => {
      const fitting = standings.rowsFitting(byId("ranking").clientHeight);
      return numberOption("rows", { fallback: fitting, min: 1, max: fitting });
    };
    super(client, scope, { rows: rows(), seconds }, onView);
    this.#observer = new ResizeObserver(() => this.resize(rows()));
    this.#observer.observe(byId("ranking"));
    this.#observer.observe(standings.element);
  }

  stop() {
    this.#observer.disconnect();
    super.stop();
  }
}
