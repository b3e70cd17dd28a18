// The stream overlay. It and all that it imports must run in Chromium 103, the browser of OBS up to 30.

import { Client } from "../client.js";
import { numberOption, option, publicScope, reloadOnNewToken, tokenIn } from "../common/address.js";
import { applyAccent, showLogo } from "../common/branding.js";
import { startClocks } from "../common/clock.js";
import { RankingBadge } from "../common/connection.js";
import { shownSources } from "../common/details.js";
import { byId, setText } from "../common/dom.js";
import { within } from "../common/event.js";
import { counted, formatPlaces, longRank, nounOf, titleOf } from "../common/format.js";
import { Pager } from "../common/pager.js";
import { followRound } from "../common/round.js";
import { Spotlight } from "../common/spotlight.js";
import { Standings } from "../common/standings.js";
import { isLasting, watchStory } from "../common/story.js";
import { LAYOUTS, MOST_SECONDS } from "./layouts.js";

const layoutName = Object.keys(LAYOUTS).find((name) => name === option("layout")) ?? "tower";
const layout = LAYOUTS[layoutName];
const rows = numberOption("rows", { fallback: layout.rows, min: 1, max: layout.most });
const seconds = numberOption("page", { fallback: layout.seconds, min: 0, max: MOST_SECONDS });
const client = new Client({ token: tokenIn(location.hash) });
const overlay = byId("overlay");
const standings = new Standings(byId("standings"), { label: "Standings", axis: layout.axis, frame: overlay });
const clocks = startClocks(byId("clocks"));
const badge = new RankingBadge(client, byId("connection"));
const onPlace = (place) => pager?.hold(place);
const onCountdown = () => drawAgain();
const spotlight = new Spotlight(client, { banner: byId("spotlight"), standings, onPlace, onCountdown });
let [pager, stops, drawAgain] = [null, [], () => {}];
/** The settings of the board in the address, when `round` shows another of its boards. */
let event;
/** The options that speak of the chosen standings. They do not apply while an event shows its own instead. */
let chosen = {};

function showRows(view, places) {
  drawAgain = () => showRows(view, places);
  // One player's strip shows them once the countdown has reached them, or else whoever it reached last.
  const countdown = spotlight.countdown(rows, pager ? undefined : chosen.player);
  standings.show(countdown ?? view);
  badge.show(view);
  setText(byId("places"), [view.league?.tier, places].filter(Boolean).join(" · "));
}

function showPlayer(view, player) {
  const entry = view.entries.find((entry) => !player || entry.player === player);
  if (!entry) return showRows({ ...view, entries: [] }, "No score yet");
  const places = entry.estimated ? longRank(entry) : counted(view.total, nounOf(clocks.board));
  showRows({ ...view, entries: [entry] }, places);
}

function watchRows(scope) {
  const player = chosen.player ?? scope.cohort_of;
  if (layoutName === "player") {
    const view = player ? { view: "around", player, radius: 1 } : { limit: 1 };
    return client.watch({ ...scope, ...view }, (shown) => showPlayer(shown, player));
  }
  standings.mark("followed", player);
  pager = new Pager(client, scope, { rows, seconds }, (view) =>
    showRows(view, formatPlaces(view, clocks.board)),
  );
  return () => pager.stop();
}

function showHeading() {
  if (!clocks.board) return;
  const shown = within(clocks.board, event);
  setText(byId("title"), chosen.title ?? titleOf(shown));
  applyAccent(shown);
  showLogo(byId("logo"), shown);
}

function showBoard(board) {
  const inColumns = layoutName === "tower" && shownSources(board).length > 0;
  clocks.board = board;
  overlay.hidden = false;
  overlay.classList.toggle("in-columns", inColumns);
  standings.alwaysCompact = !inColumns;
  standings.configure(board);
  pager?.configure(board);
  showHeading();
  byId("frozen").hidden = !board.frozen;
}

function showEvent(event) {
  badge.hear(event);
  spotlight.hear(event, clocks.board);
}

/** An error message must never go out on a stream, so a board that is gone leaves the picture clear. */
function hideOnError(error) {
  console.warn(error.message);
  if (isLasting(error)) overlay.hidden = true;
}

function watch(board) {
  const scope = { ...publicScope(), board };
  const isStandIn = board === event?.board;
  chosen = {
    title: isStandIn ? undefined : option("title"),
    player: isStandIn && option("round") === "teams" ? undefined : option("player"),
  };
  drawAgain = () => {};
  for (const part of [spotlight, badge]) part.reset(scope);
  for (const stop of stops) stop();
  standings.clear();
  stops = [
    watchStory(client, scope, { onBoard: showBoard, onEvent: showEvent, onError: hideOnError }),
    watchRows(scope),
  ];
}

Object.assign(overlay.dataset, { layout: layoutName, side: option("side") ?? "left" });
overlay.style.setProperty("--rows", rows);
applyAccent();
reloadOnNewToken();
followRound(client, publicScope().board, {
  onRound: watch,
  onEvent(settings) {
    event = settings;
    showHeading();
  },
  onError: hideOnError,
});
