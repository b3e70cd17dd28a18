// The table of rows that every page draws a view with.
//
// Rows are all one size, so a move is known from two indexes and next to nothing is measured.
// Only rows on screen are animated, and diffs that come faster than the eye can follow are drawn together.

import { el, fill, reducedMotion } from "./dom.js";
import { formatNumber, formatScore } from "./format.js";
import { Row } from "./row.js";
import { throttled } from "./throttle.js";

export const PAINT_EVERY = 250;
const COUNT_EVERY = 45;

const heading = (selector, text) => el(selector, { role: "columnheader" }, text);

export class Standings {
  #head = el("div.head", { role: "row" });
  #body = el("div.rows", { role: "rowgroup" });
  #rows = new Map();
  #marked = {};
  #options;
  #board = null;
  #columns = "";
  #view = null;
  #schedule = throttled(() => this.#board && this.#view && this.#paint(this.#view.entries), PAINT_EVERY);
  #counting = null;

  /** `onPick` makes each name a button. `axis` is "X" for rows that stand side by side. */
  constructor(element, { label, onPick, axis = "Y" }) {
    this.element = fill(element, this.#head, this.#body);
    this.#options = { onPick, axis };
    element.classList.add("standings");
    element.setAttribute("role", "table");
    element.setAttribute("aria-label", label);
    if (onPick) this.#body.onkeydown = (event) => this.#step(event);
  }

  configure(board) {
    const { subscores, format, decimals, order } = board;
    const columns = JSON.stringify([subscores, format, decimals, order]);
    if (columns === this.#columns) return;
    [this.#board, this.#columns] = [board, columns];
    this.element.classList.toggle("with-subscores", subscores.length > 0);
    const details = subscores.map(({ name }) => heading("span.subscore", name));
    fill(
      this.#head,
      heading("span.rank", "Rank"),
      heading("span.name", "Player"),
      heading("span.move", el("span.unseen", {}, "Places moved")),
      el("span.details", {}, details.length ? details : heading("span.gap", "Gap")),
      heading("span.score", format === "time" ? "Time" : "Score"),
    );
    this.#dropRows();
    this.#schedule();
  }

  show(view) {
    if (view.period !== this.#view?.period) this.#dropRows();
    this.#view = view;
    this.#schedule();
  }

  /** Forgets the rows, so that those of another ranking do not seem to have moved. */
  clear() {
    this.#view = null;
    this.#dropRows();
  }

  /** Gives one player's row a class, now and whenever it is drawn; with no player, nobody has it. */
  mark(className, player) {
    this.#rows.get(this.#marked[className])?.element.classList.remove(className);
    this.#marked[className] = player;
    this.#rows.get(player)?.element.classList.add(className);
  }

  /** Scrolls a place to the middle of the screen, if the table holds it. */
  scrollTo(place) {
    if (!(place <= this.#rows.size)) return;
    const top = this.#body.getBoundingClientRect().top + place * this.#rowHeight() - innerHeight / 2;
    scrollBy({ top, behavior: reducedMotion.matches ? "auto" : "smooth" });
  }

  /** Whether the place where a player is about to be drawn is in the viewport. */
  isOnScreen(player) {
    const index = this.#view?.entries.findIndex((entry) => entry.player === player) ?? -1;
    const [top, bottom] = this.#visibleRange();
    return index >= Math.max(0, top) && index < bottom - 1;
  }

  /** How many rows a table of this height has room for. */
  rowsFitting(height) {
    return Math.max(1, Math.floor((height - this.#head.offsetHeight) / this.#rowHeight()));
  }

  #rowHeight() {
    const style = getComputedStyle(this.element);
    return parseFloat(style.fontSize) * parseFloat(style.getPropertyValue("--row-height"));
  }

  #dropRows() {
    this.#rows.clear();
    this.#body.replaceChildren();
  }

  #paint(entries) {
    const [top, bottom] = this.#visibleRange();
    const { axis } = this.#options;
    const pitch = axis === "X" ? (this.#body.firstChild?.offsetWidth ?? 0) : this.#rowHeight();
    const moving = !reducedMotion.matches && !document.hidden;
    const leader = entries[0]?.rank === 1 ? entries[0].score : undefined;
    const before = this.#rows;
    this.#rows = new Map();
    const movers = new Set();
    let newcomers = 0;
    entries.forEach((entry, index) => {
      const row = before.get(entry.player) ?? new Row(entry.player, this.#board, this.#options.onPick);
      const seen = (at) => moving && at >= top && at <= bottom;
      if (row.index !== index && row.score !== entry.score) movers.add(row.element);
      row.show(entry, { leader, animated: seen(index) });
      if (row.index === null) {
        if (seen(index)) row.appear(Math.min(newcomers++, 20) * 25);
      } else if (row.index !== index) {
        // A row from far away starts at the edge of the screen, so that it can be seen arriving.
        const from = Math.min(Math.max(row.index, top - 1), bottom + 1);
        if (seen(index) || (seen(from) && Math.abs(from - index) < 10))
          row.glide((from - index) * pitch, axis);
        else row.settle();
      }
      row.index = index;
      this.#rows.set(entry.player, row);
    });
    for (const [player, row] of before) if (!this.#rows.has(player)) row.element.remove();
    for (const [className, player] of Object.entries(this.#marked)) this.mark(className, player);
    this.#arrange(movers);
    this.#fitColumns(entries);
    this.#counting ??= setInterval(() => this.#count(), COUNT_EVERY);
  }

  #visibleRange() {
    if (this.#options.axis === "X") return [0, Infinity];
    const { top } = this.#body.getBoundingClientRect();
    return [-top, innerHeight - top].map((offset) => Math.floor(offset / this.#rowHeight()));
  }

  /**
   * Puts the elements in rank order. Moving one costs a fresh layout of it, so `movers` are taken out first and
   * the rows they passed stay put. So does the focused one: moving it would blur it.
   */
  #arrange(movers) {
    const focused = document.activeElement?.closest(".row");
    for (const element of movers) if (element !== focused) element.remove();
    let next = this.#body.firstChild;
    for (const { element } of this.#rows.values()) {
      if (element === next || element === focused) next = element.nextSibling;
      else this.#body.insertBefore(element, next);
    }
  }

  #fitColumns(entries) {
    if (!entries.length) return;
    const ends = [entries[0], entries.at(-1)];
    const fit = (name, text) =>
      this.element.style.setProperty(name, Math.max(...ends.map((e) => text(e).length)));
    fit("--rank-digits", (entry) => formatNumber(entry.rank));
    fit("--score-digits", (entry) => formatScore(entry.score, this.#board));
  }

  #count() {
    const now = performance.now();
    if ([...this.#rows.values()].filter((row) => row.count(now)).length) return;
    clearInterval(this.#counting);
    this.#counting = null;
  }

  #step(event) {
    const row = event.target.closest(".row");
    const { firstChild, lastChild } = this.#body;
    const target = {
      ArrowUp: row.previousSibling,
      ArrowDown: row.nextSibling,
      Home: firstChild,
      End: lastChild,
    };
    if (!target[event.key]) return;
    event.preventDefault();
    target[event.key].querySelector("button").focus();
  }
}
