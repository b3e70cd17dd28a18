// @ts-check
// The page of one player: all that the host's boards hold on them, with the actions beside it.

import { option } from "../common/address.js";
import { el, fill, select, setText } from "../common/dom.js";
import { playerAddress } from "./addresses.js";
import { button, field, list, panel, toast } from "./controls.js";
import { heldList } from "./held.js";
import { mergeSection } from "./merge.js";
import { liftBan, playerActions, sideAction } from "./player-actions.js";
import { PlayerFile } from "./player-file.js";
import { playerResults } from "./player-results.js";
import { findAnywhere, playerSearch } from "./player-search.js";
import { explain } from "./refusals.js";

/** @import { Line } from "./roster.js" */

/** Other people change things too, and an event's totals follow its rounds a moment later. */
const READ_EVERY = 5000;
const SEVERAL_NAMES = "This id has several names, so it may be several people. Mind where you change it.";
const ERASING = "Erasing deletes all that this server holds on this id, on every board. A ban stays.";

/** @param {string} text */
const capitalised = (text) => text.replace(/^every /, "Every ");

/** @param {any} account */
export function findPlayerPanel({ client }) {
  const open = (/** @type {Line} */ { player }) => location.assign(playerAddress(player));
  return panel("Players", playerSearch("Find a player", findAnywhere(client), open));
}

/**
 * @param {PlayerFile} file
 * @param {(done: string) => Promise<void>} onChange
 */
function bansPanel(file, onChange) {
  /** @param {string} pattern */
  function draw(pattern) {
    const [boards, who] = [file.on(pattern), file.names(pattern)[0] ?? file.player];
    const unban = async () => (await liftBan(boards, file.player, who)) && onChange("unbanned");
    const words = el("div.words", {}, el("strong", {}, el("bdi", {}, capitalised(boards.inWords))));
    return el("li", {}, words, button("Unban", unban, { "aria-label": `Unban on ${boards.inWords}` }));
  }

  const bans = list(draw, "", { guarded: true });
  const element = Object.assign(panel("Banned on", bans.element), { hidden: true });
  /** @type {Promise<string[]> | undefined} */
  let latest;

  async function show() {
    const asked = (latest = file.bans());
    const patterns = await asked;
    if (asked !== latest) return;
    bans.show(patterns);
    element.hidden = !patterns.length;
  }

  return { element, show };
}

/**
 * The same id may be another person in another event, so the host chooses where a change holds.
 * @param {any} account
 * @param {PlayerFile} file
 * @param {(done: string) => Promise<void>} onChange
 */
function actionsPanel({ client, session }, file, onChange) {
  const { player } = file;
  const [where, actions] = [el("div"), el("div.stack.actions")];
  let chosen = option("on") ?? "";

  async function showActions() {
    const boards = file.on(chosen);
    const listed = await boards.lineOf(player);
    if (boards.pattern !== chosen) return;
    const line = { ...listed, player, name: listed?.name ?? file.names(chosen)[0] };
    const goTo = (/** @type {Line} */ taker) => location.replace(playerAddress(taker.player, boards.pattern));
    const merging = mergeSection(boards, line, findAnywhere(client), goTo);
    fill(actions, playerActions(boards, line, line.name ?? player, onChange), merging);
  }

  function show() {
    const places = file.places();
    if (!places.includes(chosen)) [chosen] = places;
    if (!chosen) return void [where, actions].forEach((part) => fill(part));
    const menu = select(
      places.map((pattern) => [pattern, capitalised(file.on(pattern).inWords)]),
      chosen,
    );
    menu.onchange = () => {
      chosen = menu.value;
      fill(actions);
      showActions().catch((error) => toast(`⚠ ${explain(error)}`));
    };
    fill(where, field("Where", menu));
    return showActions();
  }

  async function erase() {
    if (!confirm(`Erase ${player} from every board of this server? This cannot be undone.`)) return;
    await client.request("DELETE", "/v1/players", { query: { player }, timeout: 120_000 });
    await onChange("erased");
  }

  const erasing = session.role === "admin" && el("div.actions", {}, sideAction("Erase", erase, ERASING));
  return { element: panel("Change this player", where, actions, erasing), show };
}

/**
 * @param {any} account
 * @param {string} player
 */
export function playerScreen(account, player) {
  const file = new PlayerFile(account, player);
  const [title, id] = [el("bdi", {}, player), el("p.muted", {}, "Id: ", el("bdi", {}, player))];
  const [notice, warning] = [el("p.empty", { role: "status" }, "Loading…"), el("p.question")];
  const nameOf = (/** @type {Line} */ { name }) => name ?? file.names()[0] ?? player;
  const held = heldList(account.client, nameOf, showFacts);
  const heldPanel = Object.assign(panel("Held scores", held.element), { hidden: true });
  const [results, bans] = [playerResults(file, showFacts), bansPanel(file, showChange)];
  const actions = actionsPanel(account, file, showChange);
  const facts = el("div.stack", {}, warning, bans.element, heldPanel, panel("Results", results.element));
  const body = el("div.columns", { hidden: true }, facts, actions.element);
  let isShown = false;

  async function showHeld() {
    const sets = file.everywhere().map((pattern) => file.on(pattern));
    heldPanel.hidden = !(await held.read(sets, { player }));
  }

  async function showFacts() {
    await file.read();
    const names = file.names();
    body.hidden = !file.standings.size && !file.rosters.size;
    setText(notice, body.hidden ? "None of your boards holds anything on this id." : "");
    setText(title, names.slice(0, 3).join(" / ") || player);
    setText(warning, names.length > 1 ? SEVERAL_NAMES : "");
    document.title = `${title.textContent} · Console`;
    await Promise.all([results.show(), showHeld()]);
  }

  /** The forms are drawn only here, so no later reading costs the host their typing. */
  async function show() {
    await showFacts();
    bans.show().catch((error) => toast(`⚠ ${explain(error)}`));
    await actions.show();
    isShown = true;
  }

  async function keepShowing() {
    try {
      if (!isShown || !document.hidden) await (isShown && !body.hidden ? showFacts() : show());
    } catch (error) {
      setText(notice, explain(/** @type {Error} */ (error)));
    }
    setTimeout(keepShowing, READ_EVERY);
  }

  /** @param {string} done */
  async function showChange(done) {
    const who = title.textContent;
    await show();
    toast(el("bdi", {}, who), ` ${done}.`);
  }

  keepShowing();
  const another = el("a.button", { href: "host" }, "Find another player");
  return [el("div.masthead", {}, el("div.words", {}, el("h1", {}, title), id), another), notice, body];
}
