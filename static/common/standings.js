// The table of rows that every page draws a view with.
//
// Rows are all one size, so a move is known from two indexes and next to nothing is measured.
// Only rows on screen are animated, and diffs that come faster than the eye can follow are drawn together.

import { detailsOf, shownSources } from "./details.js";
import { el, fill, reducedMotion } from "./dom.js";
import { digitsIn, fit } from "./fit.js";
import { formatResult, nounOf, shortRank } from "./format.js";
import { zonesOf } from "./league.js";
import { Row, sized } from "./row.js";
import { throttled } from "./throttle.js";

export const PAINT_EVERY = 250;
const COUNT_EVERY = 45;

const heading = (selector, text) => el(selector, { role: "columnheader" }, text);

export class Standings {
  /** Whether details go under the name even where there is room for columns. */
  alwaysCompact;
  #head = el("div.head", { role: "row" });
  #body = el("div.rows", { role: "rowgroup" });
  #rows = new Map();
  #marked = {};
  #options;
  #board = null;
  #details = [];
  #columns = "";
  #lengths = null;
  #lines = 0;
  #view = null;
  #schedule = throttled(() => this.#board && this.#view && this.#paint(this.#view.entries), PAINT_EVERY);
  #counting = null;
  #leader;
  /** The player whose row had the focus when it left, and where it stood. */
  #lostFocus = null;

  /**
   * `onPick` makes each name a button. `axis` is "X" for rows that stand side by side.
   * `frame` is an ancestor whose own size depends on the table's, and so needs its CSS variables.
   */
  constructor(element, { label, onPick, axis = "Y", frame = element }) {
    this.element = fill(element, this.#head, this.#body);
    this.alwaysCompact = element.classList.contains("compact");
    this.#options = { onPick, axis, frame };
    new ResizeObserver(this.#schedule).observe(element);
    element.classList.add("standings");
    element.setAttribute("role", "table");
    element.setAttribute("aria-label", label);
    if (!onPick) return;
    element.tabIndex = -1;
    this.#body.onkeydown = (event) => this.#step(event);
  }

  configure(board) {
    const { subscores, format, decimals, order } = board;
    const columns = JSON.stringify([subscores, shownSources(board), format, decimals, order, nounOf(board)]);
    if (columns === this.#columns) return;
    [this.#board, this.#columns, this.#details] = [board, columns, detailsOf(board)];
    this.element.classList.toggle("with-details", this.#details.length > 0);
    const details = this.#details.map(({ kind, label }, i) =>
      sized(heading(`span.detail.${kind}`, label), i),
    );
    fill(
      this.#head,
      heading("span.rank", "Rank"),
      heading("span.name", nounOf(board) === "team" ? "Team" : "Player"),
      heading("span.move", el("span.unseen", {}, "Places moved")),
      el("span.details", {}, details.length ? details : heading("span.gap", "Gap")),
      heading("span.score", format === "time" ? "Time" : "Score"),
    );
    this.#dropRows();
    this.#fitColumns([]);
    this.#schedule();
  }

  show(view) {
    const ranking = (view) => JSON.stringify([view?.period, view?.league?.tier, view?.league?.cohort]);
    if (ranking(view) !== ranking(this.#view)) this.#dropRows();
    this.#view = view;
    this.#schedule();
  }

  /** The first entry of the ranking, which a page further down needs for its gaps. */
  measureGapsFrom(leader) {
    this.#leader = leader;
    this.#schedule();
  }

  /** Focuses a player's row, or failing that the one at `index` or the last. With no rows, the table waits. */
  focus(player, index = 0) {
    const rows = [...this.#rows.values()];
    const row = this.#rows.get(player) ?? rows[Math.min(index, rows.length - 1)];
    this.#lostFocus = row ? null : { player, index };
    (row?.element.querySelector("button") ?? this.element).focus({ preventScroll: true });
  }

  /** Forgets the rows, so that those of another ranking do not seem to have moved. */
  clear() {
    this.#view = this.#leader = null;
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
    // A newcomer in last place may be announced a moment before their row is drawn.
    if (!place || place > this.#rows.size + 1) return;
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
    return parseFloat(style.fontSize) * (parseFloat(style.getPropertyValue("--row-height")) + this.#lines);
  }

  #dropRows() {
    const focused = this.#focusedRow();
    this.#lengths = null;
    this.#rows.clear();
    if (focused) this.focus(focused.player, focused.index);
    this.#body.replaceChildren();
  }

  #focusedRow() {
    if (document.activeElement === this.element) return this.#lostFocus;
    const element = this.#body.contains(document.activeElement) && document.activeElement.closest(".row");
    return element && { player: element.dataset.player, index: this.#rows.get(element.dataset.player).index };
  }

  #paint(entries) {
    this.#fitColumns(entries);
    const [top, bottom] = this.#visibleRange();
    const { axis, onPick } = this.#options;
    const zones = zonesOf(this.#view);
    const pitch = axis === "X" ? (this.#body.firstChild?.offsetWidth ?? 0) : this.#rowHeight();
    const moving = !reducedMotion.matches && !document.hidden;
    const first = this.#view.first > 1 ? this.#leader : entries[0];
    const leader = first?.rank === 1 && !first.overflow ? first.score : undefined;
    const [before, focused] = [this.#rows, this.#focusedRow()];
    this.#rows = new Map();
    const movers = new Set();
    let newcomers = 0;
    entries.forEach((entry, index) => {
      const row =
        before.get(entry.player) ??
        new Row(entry.player, { board: this.#board, details: this.#details, onPick });
      const zone = zones.find(({ zone }) => zone === entry.zone);
      const seen = (at) => moving && at >= top && at <= bottom;
      if (row.index !== index && row.score !== entry.score) movers.add(row.element);
      row.show(entry, { leader, animated: seen(index), zone });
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
    if (focused) this.focus(focused.player, focused.index);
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
    // Columns do not narrow again from one page of a ranking to the next, or the table would keep changing shape.
    const before = this.#view?.total > entries.length ? this.#lengths : null;
    const longest = (text, least = 0) => Math.max(least, ...entries.map((entry) => digitsIn(text(entry))));
    this.#lengths = {
      rank: longest(shortRank, before?.rank),
      score: longest((entry) => formatResult(entry, this.#board), before?.score),
      details: this.#details.map(({ text }, i) => longest(text, before?.details[i])),
    };
    const { axis, frame } = this.#options;
    const style = getComputedStyle(this.element);
    const abreast = axis === "X" ? Number(style.getPropertyValue("--rows")) : 1;
    // A hidden table has no width. It is fitted again when it appears.
    const room = this.element.getBoundingClientRect().width / abreast / parseFloat(style.fontSize) || 40;
    const labels = this.#details.map(({ label }) => label);
    const chosen = fit(this.#lengths, labels, { room, compact: this.alwaysCompact });
    this.#lines = chosen.lines;
    this.element.classList.toggle("compact", chosen.compact);
    const variables = {
      "--rank-width": `${chosen.rank}em`,
      "--score-width": `${chosen.score}em`,
      "--score-size": `${chosen.scoreSize}em`,
      "--detail-lines": chosen.lines,
      "--narrowest": chosen.narrowest,
      "--widest": chosen.widest,
    };
    chosen.details.forEach((width, i) => (variables[`--detail-${i}`] = `${width}em`));
    for (const [name, value] of Object.entries(variables)) frame.style.setProperty(name, value);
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
