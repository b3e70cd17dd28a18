// The spectator board. The address is its whole state: a control changes the address, and the page follows.

import { Client } from "../client.js";
import { addressWith, flag, option, publicScope, reloadOnNewToken, tokenIn } from "../common/address.js";
import { applyAccent, showLogo } from "../common/branding.js";
import { startClocks } from "../common/clock.js";
import { RankingBadge } from "../common/connection.js";
import { shownSources } from "../common/details.js";
import { byId, el, fill, setText } from "../common/dom.js";
import { within } from "../common/event.js";
import { counted, formatPlaces, nounOf, titleOf } from "../common/format.js";
import { cohortIn, describeZone, LARGEST_COHORT, zonesOf } from "../common/league.js";
import { followRound } from "../common/round.js";
import { Spotlight } from "../common/spotlight.js";
import { Standings } from "../common/standings.js";
import { isLasting, watchStory } from "../common/story.js";
import "../common/theme.js";
import { Following } from "./following.js";
import { Kiosk } from "./kiosk.js";
import { explain, whyEmpty } from "./notices.js";
import { groupLabel, Pickers, windowLabel } from "./pickers.js";
import { Race } from "./race.js";
import { roundPicker } from "./round-picker.js";
import { startSearch } from "./search.js";

/** With more sources than this, a kiosk gives the width of the graph to their columns. */
const SOURCES_BESIDE_GRAPH = 4;
const TOP_ROWS = 100;

const [inKiosk, embedded] = [flag("kiosk"), flag("embed")];
const client = new Client({ token: tokenIn(location.hash) });
const follow = ({ player, isCovered }) => isCovered || go({ player });
const standings = new Standings(byId("standings"), { label: "Standings", onPick: inKiosk ? null : follow });
const following = new Following(client, standings, { follow, alwaysPinned: inKiosk });
const pickers = new Pickers(client, byId("pickers"), go);
const offerRounds = roundPicker(client, byId("rounds"));
const race = new Race(client);
const clocks = startClocks(byId("clocks"));
const badge = new RankingBadge(client, byId("connection"));
const spotlight = new Spotlight(client, {
  banner: byId("spotlight"),
  standings,
  onPlace: keepOnScreen,
  onCountdown: () => rows && showRows(rows),
});
let [round, scope, board, rows, kiosk, stops] = [null, null, null, null, null, []];
/** The settings of the board in the address, when `round` shows another of its boards. */
let event;

function go(changes) {
  const address = addressWith(changes);
  if (address.href === location.href) return;
  // A frame shares its history with the site around it, whose Back button should still leave that site's page.
  history[embedded ? "replaceState" : "pushState"](null, "", address);
  route();
}

function route() {
  if (!round) return;
  const wanted = { ...publicScope(), board: round };
  if (JSON.stringify(scope) !== JSON.stringify(wanted)) watch(wanted);
  following.follow(scope, option("player"));
  summarize();
  byId("kiosk").href = addressWith({ kiosk: inKiosk ? "" : "1" });
}

function watch(next) {
  scope = next;
  clear([]);
  for (const stop of stops) stop();
  const limit = scope.cohort_of || cohortIn(scope.group) ? LARGEST_COHORT : TOP_ROWS;
  stops = [
    watchStory(client, scope, { onBoard: showBoard, onEvent: showEvent, onError: showError }),
    client.watch({ ...scope, view: "top", limit }, showTop, showError),
  ];
  if (inKiosk) {
    kiosk = new Kiosk(client, scope, standings, showRows);
    stops.push(() => kiosk.stop());
  }
}

function clear(notice) {
  rows = clocks.endsAt = null;
  standings.clear();
  if (scope) for (const part of [race, badge, spotlight]) part.reset(scope);
  for (const id of ["summary", "zones"]) fill(byId(id));
  fill(byId("notice"), notice);
}

function showHeading() {
  if (!board) return;
  const shown = within(board, event);
  document.title = titleOf(shown);
  setText(byId("title"), titleOf(shown));
  showLogo(byId("logo"), shown);
  applyAccent(shown);
  if (!inKiosk) offerRounds(event ?? board);
}

function showBoard(settings) {
  board = clocks.board = settings;
  showHeading();
  byId("search").placeholder = byId("search").ariaLabel = `Find a ${nounOf(board)}`;
  byId("frozen").hidden = !board.frozen;
  document.body.classList.toggle("many-sources", shownSources(board).length > SOURCES_BESIDE_GRAPH);
  for (const part of [standings, following, race, kiosk]) part?.configure(board);
  summarize();
}

function showRows(view) {
  rows = view;
  const countdown = spotlight.countdown(kiosk?.rows);
  if (countdown && view.frozen) race.ignoreReveal();
  standings.show(countdown ?? view);
  badge.show(view);
  clocks.endsAt = view.ends_at;
  summarize();
  setText(byId("notice"), countdown || view.entries.length ? "" : whyEmpty(view, scope));
  document.body.classList.remove("refused");
}

function summarize() {
  if (!board || !rows) return;
  let places = inKiosk ? formatPlaces(rows, board) : counted(rows.total, nounOf(board));
  if (spotlight.countdown()) places = "Final results";
  const period = rows.window && `${windowLabel(rows.window)} ${rows.period}`;
  const group = scope.group ? groupLabel(scope.group) : rows.league?.tier;
  setText(byId("summary"), [period, group, places].filter(Boolean).join(" · "));
  pickers.show({ board, scope, window: rows.window ?? "all", period: rows.period, player: option("player") });
}

/** Takes the top of the ranking, which is all of it in a cohort. A kiosk may be on another page. */
function showTop(view) {
  if (!inKiosk) showRows(view);
  race.show(view);
  pickers.noticeRows(view);
  for (const part of [standings, following]) part.measureGapsFrom(view.entries[0]);
  const legend = zonesOf(view).map((zone) => el("span", { "data-zone": zone.zone }, describeZone(zone)));
  fill(byId("zones"), legend);
}

function showEvent(event) {
  badge.hear(event);
  spotlight.hear(event, board);
}

function keepOnScreen(place) {
  if (kiosk) kiosk.hold(place);
  else if (!option("player")) standings.scrollTo(place);
}

function showError(error) {
  if (isLasting(error)) {
    clear(explain(error));
    document.body.classList.add("refused");
  } else if (!rows) {
    setText(byId("notice"), "The standings cannot be reached just now. They will appear here.");
  }
}

document.documentElement.classList.toggle("kiosk", inKiosk);
document.documentElement.classList.toggle("embedded", embedded);
applyAccent();
setText(byId("kiosk"), inKiosk ? "Leave kiosk" : "Kiosk");
startSearch(client, () => ({ scope, board }), follow);
addEventListener("popstate", route);
reloadOnNewToken();
followRound(client, publicScope().board, {
  onRound(name) {
    [round, scope] = [name, null];
    route();
  },
  onEvent(settings) {
    event = settings;
    showHeading();
  },
  onError: showError,
});
