// The stream overlay. It and all that it imports must run in Chromium 103, the browser of OBS up to 30.

import { Client } from "../client.js";
import { numberOption, option, publicScope, reloadOnNewToken, tokenIn } from "../common/address.js";
import { startClocks } from "../common/clock.js";
import { showConnection } from "../common/connection.js";
import { byId, setText } from "../common/dom.js";
import { counted, formatPlaces, titleOf } from "../common/format.js";
import { Pager } from "../common/pager.js";
import { spotlight } from "../common/reveal.js";
import { Standings } from "../common/standings.js";
import { isLasting, watchStory } from "../common/story.js";

const LAYOUTS = {
  tower: { rows: 10, seconds: 0, most: 40, axis: "Y" },
  ticker: { rows: 4, seconds: 8, most: 10, axis: "X" },
  player: { rows: 1, seconds: 0, most: 1, axis: "Y" },
};

const player = option("player");
const layoutName = Object.keys(LAYOUTS).find((name) => name === option("layout")) ?? "tower";
const layout = LAYOUTS[layoutName];
const rows = numberOption("rows", { fallback: layout.rows, min: 1, max: layout.most });
const seconds = numberOption("page", { fallback: layout.seconds, min: 0, max: 3600 });
const scope = publicScope();
const client = new Client({ token: tokenIn(location.hash) });
const standings = new Standings(byId("standings"), { label: "Standings", axis: layout.axis });
const clocks = startClocks(byId("clocks"));

function dress() {
  const { style, dataset } = byId("overlay");
  Object.assign(dataset, { layout: layoutName, side: option("side") ?? "left" });
  style.setProperty("--rows", rows);
  standings.element.classList.add("compact");
  // An unescaped "#" would start the fragment, so a hex colour comes without one.
  const accent = [`#${option("accent")}`, option("accent")].find((colour) => CSS.supports("color", colour));
  if (accent) style.setProperty("--accent", accent);
}

function showPage(view) {
  standings.show(view);
  setText(byId("places"), formatPlaces(view));
}

function showPlayer(view) {
  const entries = view.entries.filter((entry) => !player || entry.player === player);
  standings.show({ ...view, entries });
  setText(byId("places"), entries.length ? counted(view.total, "player") : "No score yet");
}

function watchRows() {
  if (layoutName !== "player") {
    standings.mark("followed", player);
    return new Pager(client, scope, { rows, seconds }, showPage);
  }
  client.watch({ ...scope, ...(player ? { view: "around", player, radius: 1 } : { limit: 1 }) }, showPlayer);
  return null;
}

dress();
reloadOnNewToken();
showConnection(client, byId("connection"));
const pager = watchRows();
watchStory(client, scope, {
  onBoard(board) {
    clocks.board = board;
    standings.configure(board);
    setText(byId("title"), option("title") ?? titleOf(board));
    byId("frozen").hidden = !board.frozen;
    byId("overlay").hidden = false;
  },
  onEvent(event) {
    if (event.event !== "reveal" || !pager) return;
    spotlight(event, clocks.board, byId("spotlight"), standings);
    pager.turnTo(event.entry?.rank ?? 1);
  },
  // An error message must never go out on a stream, so a board that is gone leaves the picture clear.
  onError(error) {
    console.warn(error.message);
    if (isLasting(error)) byId("overlay").hidden = true;
  },
});
