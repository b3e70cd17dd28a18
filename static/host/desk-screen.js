// One board's screen: its state at the top, a tab of controls, and the standings as the host may see them.

import { addressWith, option } from "../common/address.js";
import { startClocks } from "../common/clock.js";
import { showConnection } from "../common/connection.js";
import { el, fill, setText } from "../common/dom.js";
import { counted, formatNumber, formatPlaces, titleOf } from "../common/format.js";
import { Standings } from "../common/standings.js";
import { watchStory } from "../common/story.js";
import { panel, toast } from "./controls.js";
import { Desk } from "./desk.js";
import { finaleTab } from "./finale.js";
import { heldTab } from "./held.js";
import { linksTab } from "./links.js";
import { overlayTab } from "./overlay-builder.js";
import { editPlayer } from "./player.js";
import { playersTab } from "./players-tab.js";
import { explain } from "./refusals.js";
import { resultsTab } from "./results.js";
import { scoringTab } from "./scoring.js";
import { settingsTab } from "./settings.js";
import { shieldLastTap } from "./taps.js";

const TABS = {
  score: ["Score", scoringTab],
  players: ["Players", playersTab],
  review: ["Review", heldTab],
  finale: ["Finale", finaleTab],
  results: ["Results", resultsTab],
  links: ["Links", linksTab],
  overlay: ["Overlay", overlayTab],
  settings: ["Settings", settingsTab],
};
const FROZEN_FOR_HOST = "Only hosts see the true standings, so keep this page off the stream.";
const FROZEN_FOR_SCOREKEEPER = "Keep scoring: new scores count, and show after the reveal.";

/** The row of tabs, and the place where the open one is drawn. */
function tabs(desk, heldCount) {
  const content = el("div.stack");
  const buttons = Object.entries(TABS).map(([key, [label]]) =>
    el(
      "button",
      { type: "button", value: key, onclick: () => open(key) },
      label,
      key === "review" && heldCount,
    ),
  );

  function open(wanted) {
    const key = desk.isHost && Object.hasOwn(TABS, wanted) ? wanted : "score";
    history.replaceState(null, "", addressWith({ tab: key }));
    for (const tab of buttons) tab.setAttribute("aria-current", tab.value === key);
    desk.leaveTab();
    desk.roster.expire();
    fill(content, TABS[key][1](desk));
    desk.refresh();
  }

  return { bar: desk.isHost && el("nav.tabs", { "aria-label": "Console" }, buttons), content, open };
}

function standingsPanel(desk, name) {
  const edit = ({ player }) =>
    editPlayer(desk, player).then(shieldLastTap(), (error) => toast(`⚠ ${explain(error)}`));
  const onPick = desk.isHost && edit;
  const standings = new Standings(el("div.compact"), { label: "Standings", onPick });
  const places = el("p.muted");
  let latest;
  const show = () => latest && standings.show(desk.roster.labelled(latest));
  desk.roster.onChange = show;
  desk.client.watch({ board: name, view: "top", limit: 100 }, (view) => {
    latest = view;
    show();
    setText(places, formatPlaces(view));
  });
  return { standings, element: panel("Standings", places, standings.element) };
}

export function deskScreen(account, name) {
  const [title, viewers, heldCount] = [el("bdi", {}, name), el("span"), el("span.count")];
  const [badge, clockFaces] = [el("span.connection", { role: "status" }), el("div.clocks")];
  const notice = el("p.empty", { role: "status" });
  const advice = account.isHost ? FROZEN_FOR_HOST : FROZEN_FOR_SCOREKEEPER;
  const frozen = el("p.frozen", { hidden: true }, el("strong", {}, "❄ Frozen"), " ", advice);
  const desk = new Desk(account, name, (status) => {
    // This console's own socket is among those counted.
    setText(viewers, counted(Math.max(0, status.viewers - 1), "viewer"));
    setText(heldCount, status.held ? ` ${formatNumber(status.held)}` : "");
  });
  const { bar, content, open } = tabs(desk, heldCount);
  const { standings, element } = standingsPanel(desk, name);
  const body = el("div", { hidden: true }, bar, el("div.columns", {}, content, element));
  const clocks = startClocks(clockFaces);

  function onBoard(board) {
    // Opening a tab again would lose what is half typed, so the open one follows new settings by itself.
    const isFirst = !desk.board;
    desk.board = clocks.board = board;
    document.title = `${titleOf(board)} · Console`;
    setText(title, titleOf(board));
    setText(notice, "");
    [frozen.hidden, body.hidden] = [!board.frozen, false];
    standings.configure(board);
    if (isFirst) open(option("tab"));
    else desk.refresh();
  }

  function onError(error) {
    if (["token_expired", "token_revoked", "unauthorized"].includes(error.code))
      return account.signOut(error);
    if (error.code !== "unknown_board") return;
    setText(notice, "This board does not exist. It may have been deleted.");
    [desk.board, body.hidden] = [null, true];
  }

  showConnection(desk.client, badge);
  watchStory(desk.client, { board: name }, { onBoard, onError });
  const state = el("div.state", {}, badge, viewers, clockFaces);
  return [el("div.masthead", {}, el("h1", {}, title), state), frozen, notice, body];
}
