// The host's dialog for one player: correct their score or attempts, rename, ban, remove or merge them.

import { el, fill } from "../common/dom.js";
import { formatScore } from "../common/format.js";
import { playerAddress } from "./addresses.js";
import { attemptsSection, confirmAmending } from "./attempts.js";
import { button, form, toast } from "./controls.js";
import { mergeSection } from "./merge.js";
import { playerActions } from "./player-actions.js";
import { explain } from "./refusals.js";
import { resultFields } from "./score-field.js";
import { teamForm } from "./team-field.js";

const MATCHES_SHOWN = 20;

async function entryOf(desk, player) {
  try {
    return await desk.call("GET", "/rank", { query: { player } });
  } catch (error) {
    if (error.code === "unranked") return null;
    throw error;
  }
}

/** A correction names the score that the host saw, so that it cannot overwrite one that came in meanwhile. */
function correctionForm(desk, entry, who, finish) {
  const { player } = entry;
  const result = resultFields(desk, "Correct result", entry);
  let seen = entry.score;

  /** Naming its period amends one that is final. */
  async function correct(period) {
    const change = await result.read();
    let now;
    try {
      const body = { player, expect: seen, ...change };
      now = (await desk.change("POST", "/corrections", { query: { period }, body })).score;
    } catch (error) {
      if (error.code === "period_final" && !period)
        return confirmAmending([entry.period]) && correct(entry.period);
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

  return form("Correct", () => correct(), result.elements);
}

export async function editPlayer(desk, player) {
  const { shared } = desk;
  const entry = await entryOf(desk, player);
  const line = { ...desk.roster.lookUp(player), ...entry };
  const who = desk.roster.label(line);
  const correction = el("div");
  const showResult = (result) => fill(correction, result && correctionForm(desk, result, who, finish));
  const attempts = attemptsSection(shared, player, who, async () => {
    await desk.refresh();
    showResult(await entryOf(desk, player));
  });
  await attempts.read();
  if (document.querySelector("dialog[open]")) return;
  showResult(entry);

  function finish(done) {
    dialog.close();
    toast(el("bdi", {}, who), ` ${done}.`);
  }

  async function showChange(done) {
    desk.roster.expire();
    await desk.refresh();
    finish(done);
  }

  async function find(text) {
    const matches = desk.roster.matching(text);
    return { players: matches.slice(0, MATCHES_SHOWN), more: matches.length > MATCHES_SHOWN };
  }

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
    playerActions(shared, line, who, showChange),
    mergeSection(shared, line, find, (taker) => showChange(`merged into ${desk.roster.label(taker)}`)),
    el("a", { href: playerAddress(player, shared.pattern) }, "See this player on all your boards"),
  );
  document.body.append(dialog);
  dialog.showModal();
}
