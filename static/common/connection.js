// The badge that says whether what is on screen is live.

import { read } from "./address.js";
import { setText } from "./dom.js";
import { serverNow } from "./story.js";

const LABELS = {
  connecting: "Connecting",
  live: "Live",
  reconnecting: "Reconnecting",
  stale: "Delayed",
  closed: "Offline",
  ended: "Ended",
  final: "Final",
};

/** `whenConnected` gives the status to show while the socket is up. Returns a function that asks it again. */
export function showConnection(client, badge, whenConnected = () => "live") {
  const show = () => {
    let status = client.status === "live" ? whenConnected() : client.status;
    if (status === "live" && client.stale) status = "stale";
    if (badge.dataset.status !== status) badge.dataset.status = status;
    setText(badge, LABELS[status]);
  };
  for (const change of ["status", "stale"]) client.addEventListener(change, show);
  show();
  return show;
}

/** The badge of one ranking, which is live only once its rows have come and until its period ends. */
export class RankingBadge {
  #client;
  #draw;
  #scope = null;
  #view = null;
  #final = false;
  #closesAt = NaN;

  constructor(client, badge) {
    this.#client = client;
    this.#draw = showConnection(client, badge, () => this.#status());
    setInterval(this.#draw, 1000);
  }

  reset(scope) {
    [this.#scope, this.#view, this.#final] = [scope, null, false];
    this.#draw();
  }

  show(view) {
    const hasNewEnd = view.ends_at !== this.#view?.ends_at;
    this.#view = view;
    if (hasNewEnd) {
      this.#final = false;
      this.#askIfFinal();
    }
    this.#draw();
  }

  /** Takes every event of the board's feed. */
  hear({ event, board }) {
    if (event === "state") this.#closesAt = Date.parse(board.closes_at);
    if (["state", "final"].includes(event)) this.#askIfFinal();
  }

  async #askIfFinal() {
    const scope = this.#scope;
    if (!this.#staysOnItsPeriod()) return;
    const { window = "all", period } = this.#view;
    const query = { window, limit: 1000 };
    const answer = await read(this.#client, { board: scope.board }, "/periods", query).catch(() => null);
    if (!answer || scope !== this.#scope) return;
    this.#final = answer.periods.some((each) => each.period === period && each.state === "final");
    this.#draw();
  }

  /** Whether the period on screen has an end, at which no other takes its place. */
  #staysOnItsPeriod() {
    const ends = Date.parse(this.#view?.ends_at);
    return Boolean(ends && this.#scope.period) || ends >= this.#closesAt;
  }

  #status() {
    if (!this.#view) return "connecting";
    if (this.#final) return "final";
    return this.#staysOnItsPeriod() && Date.parse(this.#view.ends_at) <= serverNow() ? "ended" : "live";
  }
}
