// The panels beside the standings: the leader, the graph of the top 10, and the feed of lead changes.

import { byId, el, fill, nameOf, setText } from "../common/dom.js";
import { formatGap, formatResult, isWorse, timeOfDay } from "../common/format.js";
import { PAINT_EVERY } from "../common/standings.js";
import { serverNow } from "../common/story.js";
import { throttled } from "../common/throttle.js";
import { drawGraph } from "./graph.js";
import { Histories } from "./histories.js";
import { Leads } from "./leads.js";

const DRAW_EVERY = 1000;
const wide = matchMedia("(min-width: 1000px)");

export class Race {
  #client;
  #board = null;
  #scope;
  #view = null;
  #histories;
  #leads = new Leads();
  #drawnFeed = "";
  #scheduleLeader = throttled(() => this.#canDraw() && this.#drawLeader(), PAINT_EVERY);
  #scheduleStory = throttled(() => this.#canDraw() && this.#drawStory(), DRAW_EVERY);

  constructor(client) {
    this.#client = client;
    const unfold = () => (byId("race").open = wide.matches);
    wide.addEventListener("change", unfold);
    unfold();
    new ResizeObserver(() => this.#schedule()).observe(byId("race"));
    document.addEventListener("visibilitychange", () => this.#schedule());
  }

  configure(board) {
    this.#board = board;
    if (this.#view) this.#leads.see(this.#view, board, serverNow());
    // A thaw or a gap in the connection brings many changes at once, which only the server can list.
    this.#forgetHistories();
    this.#schedule();
  }

  reset(scope) {
    [this.#scope, this.#view, this.#leads, this.#drawnFeed] = [scope, null, new Leads(), ""];
    this.#forgetHistories();
    fill(byId("feed"));
    fill(byId("graph"));
    byId("leader").hidden = true;
  }

  show(view) {
    if (view.period !== this.#view?.period || view.league?.cohort !== this.#view.league?.cohort)
      this.reset(this.#scope);
    this.#view = view;
    if (this.#board) this.#leads.see(view, this.#board, serverNow());
    this.#schedule();
  }

  ignoreReveal() {
    this.#leads.ignoreReveal();
  }

  #forgetHistories() {
    this.#histories = new Histories(this.#client, this.#scope, this.#scheduleStory);
  }

  #schedule() {
    this.#scheduleLeader();
    this.#scheduleStory();
  }

  #canDraw() {
    return this.#board && this.#view && byId("race").open && !document.hidden && byId("race").offsetWidth;
  }

  #drawLeader() {
    const [first, second] = this.#view.entries;
    // A cohort that has closed keeps its ranks, so it has no leader once its winner has been removed.
    byId("leader").hidden = first?.rank !== 1;
    if (first?.rank !== 1) return;
    const bothExact = second && !first.overflow && !second.overflow;
    const ahead = bothExact && isWorse(second.score, first.score, this.#board);
    const margin = ahead ? ` by ${formatGap(first.score, second.score, this.#board)}` : "";
    setText(byId("leader-margin"), second?.rank === 1 ? "Joint leader" : `Leader${margin}`);
    setText(byId("leader-name"), first.name || first.player);
    setText(byId("leader-score"), formatResult(first, this.#board));
  }

  #drawStory() {
    drawGraph(byId("graph"), this.#histories.of(this.#view.entries.slice(0, 10)), this.#board);
    this.#drawFeed();
  }

  /** Names come from the view, so one that the host changes or bans leaves the feed too. */
  #drawFeed() {
    const lines = this.#leads.changes.map(({ entry, latest, passed, time }) => {
      const previous = this.#view.entries.find(({ player }) => player === passed);
      return el(
        "li",
        {},
        el("time", {}, timeOfDay(time)),
        el(
          "span",
          {},
          el("strong", {}, nameOf(latest)),
          previous ? [" passes ", nameOf(previous)] : " leads",
        ),
        el("b", {}, formatResult(entry, this.#board)),
      );
    });
    const text = lines.map((line) => line.textContent).join();
    if (text !== this.#drawnFeed) fill(byId("feed"), lines);
    this.#drawnFeed = text;
  }
}
