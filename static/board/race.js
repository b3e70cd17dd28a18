// The panels beside the standings: the leader, the graph of the top 10, and the feed of lead changes.

import { byId, el, fill, nameOf } from "../shared/dom.js";
import { formatGap, formatScore, timeOfDay } from "../shared/format.js";
import { serverNow } from "../shared/story.js";
import { drawGraph } from "./graph.js";
import { Histories } from "./histories.js";

const DRAW_EVERY = 1000;
const FEED_LENGTH = 6;
const wide = matchMedia("(min-width: 1000px)");

export class Race {
  #client;
  #board = null;
  #scope;
  #view = null;
  #histories;
  #leader;
  #drawing = null;

  constructor(client) {
    this.#client = client;
    const unfold = () => (byId("race").open = wide.matches);
    wide.addEventListener("change", unfold);
    unfold();
    new ResizeObserver(() => this.#schedule()).observe(byId("graph"));
    byId("race").ontoggle = () => this.#schedule();
    document.addEventListener("visibilitychange", () => this.#schedule());
  }

  configure(board) {
    this.#board = board;
    // A thaw or a gap in the connection brings many changes at once, which only the server can list.
    this.#forgetHistories();
    this.#schedule();
  }

  reset(scope) {
    [this.#scope, this.#view, this.#leader] = [scope, null, undefined];
    this.#forgetHistories();
    fill(byId("feed"));
    fill(byId("graph"));
    byId("leader").hidden = true;
  }

  show(view) {
    if (view.period !== this.#view?.period) this.#forgetHistories();
    this.#view = view;
    this.#showLeader();
    this.#schedule();
  }

  hear({ event, entry, previous, entries }) {
    if (event === "leader") this.#announce(entry, "takes the lead", previous);
    if (event === "state" && entries[0] && entries[0].player !== this.#leader)
      this.#announce(entries[0], "leads");
  }

  #forgetHistories() {
    this.#histories = new Histories(this.#client, this.#scope, () => this.#schedule());
  }

  #announce(entry, verb, previous) {
    this.#leader = entry.player;
    const words = [
      el("strong", {}, nameOf(entry)),
      ` ${verb}`,
      ...(previous ? [" from ", nameOf(previous)] : []),
    ];
    const score = el("b", {}, formatScore(entry.score, this.#board));
    byId("feed").prepend(el("li", {}, el("time", {}, timeOfDay(serverNow())), el("span", {}, words), score));
    byId("feed").children[FEED_LENGTH]?.remove();
  }

  #showLeader() {
    const [first, second] = this.#view.entries;
    byId("leader").hidden = !first || !this.#board;
    if (byId("leader").hidden) return;
    const margin =
      second && second.score !== first.score && `by ${formatGap(first.score, second.score, this.#board)}`;
    const texts = [
      second?.rank === 1 ? "Joint leader" : ["Leader", margin].filter(Boolean).join(" "),
      first.name || first.player,
      formatScore(first.score, this.#board),
    ];
    if (byId("leader").textContent === texts.join("")) return;
    fill(byId("leader"), el("h2", {}, texts[0]), el("strong", {}, nameOf(first)), el("b", {}, texts[2]));
  }

  /** Draws at once when idle, and then at most once a second. */
  #schedule() {
    if (this.#drawing) return void (this.#drawing.again = true);
    this.#drawing = { again: false };
    this.#draw();
    setTimeout(() => {
      const { again } = this.#drawing;
      this.#drawing = null;
      if (again) this.#schedule();
    }, DRAW_EVERY);
  }

  #draw() {
    if (!this.#board || !this.#view || !byId("race").open || document.hidden) return;
    this.#showLeader();
    drawGraph(byId("graph"), this.#histories.of(this.#view.entries.slice(0, 10)), this.#board);
  }
}
