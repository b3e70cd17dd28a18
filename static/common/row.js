// One player's row: its cells, and how it moves when their place or score changes.

import { whyAhead } from "./details.js";
import { el, setAttribute, setText } from "./dom.js";
import { formatGap, formatNumber, formatResult, hueOf, isWorse, shortRank } from "./format.js";

const GLIDE = { duration: 650, easing: "cubic-bezier(0.25, 0.9, 0.3, 1)" };
const FLASH = { duration: 1200, easing: "ease-out", pseudoElement: "::after" };
const COUNT_FOR = 600;
const MARK_FOR = 5000;
const MEDALS = { 1: "gold", 2: "silver", 3: "bronze" };

const cell = (selector, attributes, ...children) =>
  el(selector, { role: "cell", ...attributes }, ...children);

/** Gives the cell or heading of a detail the width that the table has chosen for its column. */
export function sized(element, column) {
  element.style.setProperty("--width", `var(--detail-${column})`);
  return element;
}

export class Row {
  /** Where it stands in the list, from 0. */
  index = null;
  #board;
  #details;
  #entry = null;
  #cells;
  #glide = null;
  #flash = null;
  #count = null;
  #shownScore;
  #placesGained = 0;
  #unmark;

  constructor(player, { board, details, onPick }) {
    [this.#board, this.#details] = [board, details];
    const cells = (this.#cells = {
      rank: el("span"),
      move: cell("span.move"),
      name: el("bdi"),
      details: details.map(({ kind, label }, i) =>
        sized(cell(`span.detail.${kind}`, { "data-label": label }), i),
      ),
      gap: cell("span.gap"),
      score: cell("span.score"),
    });
    const pick = onPick && el("button", { type: "button", onclick: () => onPick(this.#entry) }, cells.name);
    this.element = el(
      "div.row",
      { role: "row", "data-player": player },
      cell("span.rank", {}, cells.rank),
      (cells.who = cell("span.name", {}, pick || cells.name)),
      cells.move,
      el("span.details", {}, details.length ? cells.details : cells.gap),
      cells.score,
    );
    this.element.style.setProperty("--hue", hueOf(player));
  }

  get score() {
    return this.#entry?.score;
  }

  /** Shows an entry. `leader` is the best score, if known; `animated` counts up to a new score. */
  show(entry, { leader, animated, zone }) {
    const [before, cells, board] = [this.#entry, this.#cells, this.#board];
    this.#entry = entry;
    setText(cells.name, entry.name || entry.player);
    this.element.classList.toggle("covered", Boolean(entry.isCovered));
    setAttribute(cells.who, "data-note", whyAhead(entry));
    this.#details.forEach((detail, i) => {
      setText(cells.details[i], detail.text(entry));
      setAttribute(cells.details[i], "title", detail.isDropped(entry) ? "Dropped: it does not count" : null);
      cells.details[i].classList.toggle("dropped", detail.isDropped(entry));
    });
    setAttribute(this.element, "data-zone", zone?.zone);
    setAttribute(this.element, "title", zone && `Goes ${zone.text}`);
    const behind = leader !== undefined && !entry.overflow && isWorse(entry.score, leader, board);
    const sign = board.order === "asc" ? "+" : "−";
    setText(cells.gap, behind ? sign + formatGap(entry.score, leader, board) : "");
    if (entry.rank !== before?.rank || entry.estimated !== before.estimated) this.#showRank(entry, before);
    if (entry.score === before?.score) return;
    this.#count = animated && before ? { from: this.#shownScore, since: performance.now() } : null;
    if (!this.#count) this.#showScore(entry.score);
    else if (this.#flash?.playState !== "running")
      this.#flash = this.element.animate({ opacity: [1, 0] }, FLASH);
  }

  /** Takes one step of the count, and says whether more are to come. */
  count(now) {
    if (!this.#count) return false;
    const { from, since } = this.#count;
    const left = Math.min(1, Math.max(0, 1 - (now - since) / COUNT_FOR));
    this.#showScore(this.#entry.score + (from - this.#entry.score) * left ** 2);
    if (!left) this.#count = null;
    return left > 0;
  }

  /** Glides in from `distance` pixels away, or from wherever an unfinished glide has got to. */
  glide(distance, axis) {
    const progress = this.#glide?.animation.effect.getComputedTiming().progress ?? 1;
    const from = Math.round(distance + (this.#glide?.from ?? 0) * (1 - progress));
    this.settle();
    // A step to each pixel: between pixels a row must be resampled, which blurs it and is slow without a GPU.
    const easing = `steps(${Math.abs(from) || 1})`;
    const frames = { transform: [`translate${axis}(${from}px)`, "none"], easing };
    this.#glide = { from, animation: this.element.animate(frames, GLIDE) };
  }

  settle() {
    this.#glide?.animation.cancel();
    this.#glide = null;
  }

  appear(delay) {
    this.element.animate({ opacity: [0, 1] }, { duration: 350, delay, fill: "backwards" });
  }

  #showScore(score) {
    this.#shownScore = score;
    setText(this.#cells.score, formatResult({ ...this.#entry, score }, this.#board));
  }

  #showRank(entry, before) {
    setText(this.#cells.rank, shortRank(entry));
    setAttribute(this.element, "data-medal", MEDALS[entry.rank]);
    // An estimate wavers, so a change in it is not a number of places moved.
    if (!before || before.estimated || entry.estimated) return;
    // Moves in one direction add up for as long as the mark shows.
    const gained = before.rank - entry.rank;
    this.#mark(gained * this.#placesGained > 0 ? this.#placesGained + gained : gained);
    clearTimeout(this.#unmark);
    this.#unmark = setTimeout(() => this.#mark(0), MARK_FOR);
  }

  #mark(gained) {
    const [arrow, direction] = gained > 0 ? ["▲", "up"] : ["▼", "down"];
    this.#placesGained = gained;
    setText(this.#cells.move, gained ? arrow + formatNumber(Math.abs(gained)) : "");
    if (gained && this.element.dataset.move !== direction) this.element.dataset.move = direction;
  }
}
