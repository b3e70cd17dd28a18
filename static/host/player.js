// The host's dialog for one player: correct their score, edit their attempts, rename, ban, unban or remove them.

import { boardPath } from "../common/address.js";
import { el, fill } from "../common/dom.js";
import { formatScore } from "../common/format.js";
import { attemptsSection } from "./attempts.js";
import { button, field, form, input, toast } from "./controls.js";
import { roundsOf } from "./event.js";
import { explain } from "./refusals.js";
import { resultFields } from "./score-field.js";
import { teamForm } from "./team-field.js";

async function entryOf(desk, player) {
  try {
    return await desk.call("GET", "/rank", { query: { player } });
  } catch (error) {
    if (error.code === "unranked") return null;
    throw error;
  }
}

/** A small button beside the words that explain it. */
function sideAction(label, action, words) {
  const sheet = form(label, action, el("p.muted", {}, words));
  sheet.className = "side-action";
  sheet.querySelector("button").className = "danger";
  return sheet;
}

/** A correction names the score that the host saw, so that it cannot overwrite one that came in meanwhile. */
function correctionForm(desk, entry, who, finish) {
  const { player } = entry;
  const result = resultFields(desk, "Correct result", entry);
  let seen = entry.score;

  async function correct() {
    const change = await result.read();
    let now;
    try {
      now = (await desk.change("POST", "/corrections", { body: { player, expect: seen, ...change } })).score;
    } catch (error) {
      if (error.code !== "conflict") throw new Error(explain(error, who), { cause: error });
      const before = seen;
      now = (await entryOf(desk, player))?.score;
      if (now === before) throw error;
      // Where the result is the wanted one, this was a repeat of a correction whose answer was lost.
      if (now !== change.score) {
        seen = now;
        const shown = (score) => (score === undefined ? "none" : formatScore(score, desk.board));
        const news = `The result of ${who} has just changed from ${shown(before)} to ${shown(now)}.`;
        throw new Error(`${news} Check their attempts before you press again.`, { cause: error });
      }
    }
    finish(now === change.score ? "corrected" : `corrected, so their ${formatScore(now, desk.board)} stands`);
  }

  return form("Correct", correct, result.elements);
}

export async function editPlayer(desk, player) {
  const entry = await entryOf(desk, player);
  const line = { ...desk.roster.lookUp(player), ...entry };
  const who = desk.roster.label(line);
  const correction = el("div");
  const showResult = (result) => fill(correction, result && correctionForm(desk, result, who, finish));
  const attempts = attemptsSection(desk, player, who, async () => {
    await desk.refresh();
    showResult(await entryOf(desk, player));
  });
  await attempts.read();
  if (document.querySelector("dialog[open]")) return;
  showResult(entry);
  const name = input({ value: line.name || player, required: true, dir: "auto" });

  function finish(done) {
    dialog.close();
    toast(el("bdi", {}, who), ` ${done}.`);
  }

  async function showChange(done) {
    desk.roster.expire();
    await desk.refresh();
    finish(done);
  }

  /** In an event, a name, a ban and a removal hold for every round. */
  async function change(done, method, route, options) {
    for (const board of desk.event ? roundsOf(desk.event) : [desk.board.board])
      await desk.client.request(method, boardPath(board, route), options);
    await showChange(done);
  }

  const where = desk.event ? "every round" : "this board";
  const rename = () => change("renamed", "POST", "/players", { body: [{ player, name: name.value.trim() }] });
  const ban = () => change("banned", "POST", "/bans", { body: { player } });
  const unban = () => change("unbanned", "DELETE", "/bans", { query: { player } });
  const remove = () =>
    confirm(`Remove ${who} and all their results from ${where}? This cannot be undone.`) &&
    change("removed", "DELETE", "/players", { query: { player, roster: true } });

  const dialog = el(
    "dialog.panel.stack",
    { "aria-label": who, onclose: () => dialog.remove() },
    el(
      "div.chosen",
      {},
      el("strong", {}, el("bdi", {}, who)),
      button("Close", () => dialog.close()),
    ),
    correction,
    attempts.element,
    desk.event?.teams && teamForm(desk, line, showChange),
    form("Rename", rename, field("Name", name)),
    line.banned
      ? sideAction("Unban", unban, "Lifting the ban puts their results back.")
      : sideAction("Ban", ban, `A ban takes them off ${where} until you lift it.`),
    sideAction("Remove", remove, "For a player who was added by mistake."),
  );
  document.body.append(dialog);
  dialog.showModal();
}
