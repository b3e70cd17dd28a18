// The spectator board. The address is its whole state: a control changes the address, and the page follows.

import { Client } from "../client.js";
import { addressWith, flag, option, publicScope, reloadOnNewToken, tokenIn } from "../common/address.js";
import { startClocks } from "../common/clock.js";
import { showConnection } from "../common/connection.js";
import { byId, setText } from "../common/dom.js";
import { counted, formatPlaces, titleOf } from "../common/format.js";
import { spotlight } from "../common/reveal.js";
import { Standings } from "../common/standings.js";
import { isLasting, watchStory } from "../common/story.js";
import "../common/theme.js";
import { Following } from "./following.js";
import { Kiosk } from "./kiosk.js";
import { Pickers, windowLabel } from "./pickers.js";
import { Race } from "./race.js";
import { startSearch } from "./search.js";

const EXPLANATIONS = {
  unknown_board: "There is no public board by this name. If one is made, it will appear here.",
  token_expired: "This link has expired. Ask the host for a new one.",
  token_revoked: "The host has revoked this link.",
  unauthorized: "This link is not valid. Ask the host for a new one.",
};

const inKiosk = flag("kiosk");
const client = new Client({ token: tokenIn(location.hash) });
const follow = ({ player }) => go({ player: player === option("player") ? "" : player });
const standings = new Standings(byId("standings"), { label: "Standings", onPick: inKiosk ? null : follow });
const following = new Following(client, standings, follow);
const pickers = new Pickers(client, byId("pickers"), go);
const race = new Race(client);
const clocks = startClocks(byId("clocks"));
let [scope, board, kiosk, stops] = [null, null, null, []];

function go(changes) {
  history.pushState(null, "", addressWith(changes));
  route();
}

function route() {
  if (JSON.stringify(scope) !== JSON.stringify(publicScope())) watch(publicScope());
  following.follow(scope, option("player"));
  byId("kiosk").href = addressWith({ kiosk: inKiosk ? "" : "1" });
}

function watch(next) {
  for (const stop of stops) stop();
  scope = next;
  standings.clear();
  race.reset(scope);
  const showTop = (view) => {
    if (!inKiosk) showRows(view);
    race.show(view);
    pickers.noticeRows(view);
  };
  stops = [
    watchStory(client, scope, { onBoard: showBoard, onEvent: showEvent, onError: showError }),
    client.watch({ ...scope, view: "top", limit: 100 }, showTop, showError),
  ];
  if (inKiosk) {
    kiosk = new Kiosk(client, scope, standings, showRows);
    stops.push(() => kiosk.stop());
  }
}

function showBoard(settings) {
  board = clocks.board = settings;
  document.title = titleOf(board);
  setText(byId("title"), titleOf(board));
  byId("frozen").hidden = !board.frozen;
  for (const part of [standings, following, race]) part.configure(board);
  pickers.show(board, scope);
}

function showRows(view) {
  standings.show(view);
  clocks.endsAt = view.ends_at;
  const places = inKiosk ? formatPlaces(view) : counted(view.total, "player");
  const period = view.period !== "all" && `${windowLabel(scope.window ?? board?.windows[0])} ${view.period}`;
  setText(byId("summary"), [period, scope.group, places].filter(Boolean).join(" · "));
  setText(byId("notice"), view.entries.length ? "" : "No scores yet. The first will appear here.");
  document.body.classList.remove("refused");
}

function showEvent(event) {
  // The feed tells the story of the current period, which is not the one on screen if another was picked.
  if (scope.period) return;
  race.hear(event);
  if (event.event !== "reveal") return;
  spotlight(event, board, byId("spotlight"), standings);
  kiosk?.turnTo(event.entry?.rank ?? 1);
  if (!kiosk && !option("player")) standings.scrollTo(event.entry?.rank);
}

function showError(error) {
  if (!isLasting(error)) return;
  standings.clear();
  race.reset(scope);
  setText(byId("summary"), "");
  setText(byId("notice"), EXPLANATIONS[error.code] ?? error.message);
  document.body.classList.add("refused");
}

function adaptToWidth() {
  for (const table of document.querySelectorAll(".standings"))
    table.classList.toggle("compact", innerWidth < 700);
}

document.documentElement.classList.toggle("kiosk", inKiosk);
setText(byId("kiosk"), inKiosk ? "Leave kiosk" : "Kiosk");
showConnection(client, byId("connection"));
startSearch(
  client,
  () => ({ scope, board }),
  ({ player }) => go({ player }),
);
addEventListener("popstate", route);
reloadOnNewToken();
addEventListener("resize", adaptToWidth);
adaptToWidth();
route();
