// One board's screen: its state at the top, a tab of controls, and the standings as the host may see them.

import { addressWith, option } from "../common/address.js";
import { startClocks } from "../common/clock.js";
import { showConnection } from "../common/connection.js";
import { el, fill, setText } from "../common/dom.js";
import { within } from "../common/event.js";
import { counted, formatNumber, titleOf } from "../common/format.js";
import { serverNow } from "../common/story.js";
import { button, toast } from "./controls.js";
import { EventDesk } from "./event-desk.js";
import { finaleTab } from "./finale.js";
import { heldTab } from "./held.js";
import { linksTab } from "./links.js";
import { overlayTab } from "./overlay-builder.js";
import { editPlayer } from "./player.js";
import { playersTab } from "./players-tab.js";
import { explain } from "./refusals.js";
import { resultsTab } from "./results.js";
import { roundsTab } from "./rounds-tab.js";
import { scoringTab } from "./scoring.js";
import { settingsTab } from "./settings-tab.js";
import { SideStandings } from "./side-standings.js";
import { shieldLastTap } from "./taps.js";

/** In an event, a tab with `ofRound` works on the open round, and the others on the event itself. */
const TABS = {
  score: { label: "Score", draw: scoringTab, ofRound: true },
  players: { label: "Players", draw: playersTab, ofRound: true },
  review: { label: "Review", draw: heldTab, ofRound: true },
  rounds: { label: "Rounds", draw: roundsTab },
  finale: { label: "Finale", draw: finaleTab },
  results: { label: "Results", draw: resultsTab, ofRound: true },
  links: { label: "Links", draw: linksTab },
  overlay: { label: "Overlay", draw: overlayTab },
  settings: { label: "Settings", draw: settingsTab, ofRound: true },
};
const FROZEN_FOR_HOST = "Only hosts see the true standings, so keep this page off the stream.";
const CLOSED = "Scoring has closed. Results can be corrected, but a new score, an import or a ban needs it open.";
const FROZEN_FOR_SCOREKEEPER = "Keep scoring: new scores count, and show after the reveal.";

/** The row of tabs, and the place where the open one is drawn. */
function tabs(main, heldCount, onOpen) {
  const content = el("div.stack");
  const buttons = Object.entries(TABS).map(([key, { label }]) =>
    el(
      "button",
      { type: "button", value: key, onclick: () => open(key) },
      label,
      key === "review" && heldCount,
    ),
  );
  const isOffered = (key) => main.isHost && Object.hasOwn(TABS, key) && (key !== "rounds" || main.round);
  const deskFor = (key) => (TABS[key].ofRound && main.round) || main;
  let [openKey, openDesk] = [];

  function open(wanted) {
    openKey = isOffered(wanted) ? wanted : "score";
    history.replaceState(null, "", addressWith({ tab: openKey }));
    for (const tab of buttons) {
      tab.setAttribute("aria-current", tab.value === openKey);
      tab.hidden = !isOffered(tab.value);
    }
    for (const desk of [main, openDesk]) desk?.leaveTab();
    openDesk = deskFor(openKey);
    openDesk.roster.expire();
    fill(content, TABS[openKey].draw(openDesk));
    openDesk.refresh();
    onOpen();
  }

  /** Opening a tab again would lose what is half typed, so that is done only when its round has changed. */
  function keepUp() {
    if (!openKey || openDesk !== deskFor(openKey)) open(option("tab"));
  }

  const bar = main.isHost && el("nav.tabs", { "aria-label": "Console" }, buttons);
  return { bar, content, open, keepUp, isOnRound: () => openDesk !== main };
}

/** The standings that take scores, and in an event the overall ones and the teams'. */
function sidePanels(main) {
  const edit = ({ player }) =>
    editPlayer(main.round ?? main, player).then(shieldLastTap(), (error) => toast(`⚠ ${explain(error)}`));
  const scored = new SideStandings(main.client, main.isHost && edit);
  const element = el("div.stack", {}, scored.element);
  let overall, teams;

  function show(isOnRound) {
    const { board, round, roster } = main;
    if (!round) return scored.show(board, "Standings", roster);
    if (!overall) {
      [overall, teams] = [new SideStandings(main.client), new SideStandings(main.client)];
      element.append(overall.element, teams.element);
    }
    const maySee = main.isHost || !board.frozen;
    scored.show(isOnRound && maySee ? round.board : null, titleOf(round.board), round.roster);
    overall.show(board, "Overall", roster);
    teams.show(maySee ? main.teams : null, "Teams");
  }

  return { element, show };
}

export function deskScreen(account, name) {
  const [title, viewers, heldCount] = [el("bdi", {}, name), el("span"), el("span.count")];
  const [badge, clockFaces] = [el("span.connection", { role: "status" }), el("div.clocks")];
  const notice = el("p.empty", { role: "status" });
  const advice = account.isHost ? FROZEN_FOR_HOST : FROZEN_FOR_SCOREKEEPER;
  const frozen = el("p.frozen", { hidden: true }, el("strong", {}, "❄ Frozen"), " ", advice);
  const otherRound = el("span");
  const goBack = account.isHost && button("Go to the running round", () => main.openRound(null));
  const behind = el("p.question.behind", { hidden: true }, otherRound, goBack);
  const reopen = account.isHost && button("Open it again", openAgain);
  const closed = el("p.question.behind", { hidden: true }, el("span", {}, CLOSED), reopen);
  const main = new EventDesk(account, name, { onChange: show, onTab: (tab) => open(tab), onError });
  const { bar, content, open, keepUp, isOnRound } = tabs(main, heldCount, () => side.show(isOnRound()));
  const side = sidePanels(main);
  const body = el("div", { hidden: true }, behind, closed, bar, el("div.columns", {}, content, side.element));
  const clocks = startClocks(clockFaces);

  function show() {
    if (!main.isReady) return;
    const { board, heldCount: held } = main.round ?? main;
    const heading = titleOf(within(board, main.board));
    clocks.board = board;
    document.title = `${heading} · Console`;
    setText(title, heading);
    setText(notice, "");
    // This console's own socket is among those counted.
    if (main.status) setText(viewers, counted(Math.max(0, main.status.viewers - 1), "viewer"));
    setText(heldCount, held ? ` ${formatNumber(held)}` : "");
    [frozen.hidden, body.hidden] = [!board.frozen && !main.board.frozen, false];
    behind.hidden = !main.round || board.board === main.board.current;
    setText(otherRound, `Another round is running. What you enter here goes to ${titleOf(board)}.`);
    closed.hidden = !(Date.parse(board.closes_at) <= serverNow());
    keepUp();
    side.show(isOnRound());
  }

  async function openAgain() {
    if (!confirm("Take scores again? “Closes at” is cleared, and you can set a new time in Settings.")) return;
    await (main.round ?? main).change("PUT", "", { body: { closes_at: null } });
  }

  function onError(error) {
    if (["token_expired", "token_revoked", "unauthorized"].includes(error.code))
      return account.signOut(error);
    if (error.code !== "unknown_board") return;
    setText(notice, "This board does not exist. It may have been deleted.");
    [main.board, body.hidden] = [null, true];
  }

  showConnection(main.client, badge);
  const state = el("div.state", {}, badge, viewers, clockFaces);
  return [el("div.masthead", {}, el("h1", {}, title), state), frozen, notice, body];
}
