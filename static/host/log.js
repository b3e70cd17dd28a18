// The latest lines of the log of a board, or of every round of its event, each score with its undo.

import { el, setText } from "../common/dom.js";
import { formatNumber, formatScore, timeOfDay } from "../common/format.js";
import { button, checkbox, input, list, panel, toast } from "./controls.js";
import { explain } from "./refusals.js";

const LINES_AT_A_TIME = 20;
const MOST_LINES = 1000;
const VERBS = {
  score: "entered",
  undo: "undone",
  correct: "corrected",
  withdraw: "withdrawn",
  restore: "restored",
  rename: "named",
  enrol: "put in groups",
  move: "put in a team",
  merge: "merged",
  ban: "banned",
  unban: "unbanned",
  remove: "removed",
  approve: "approved",
  reject: "rejected",
  adjust: "penalty or bonus",
  import: "imported",
  tier: "given a tier",
};
/** Each name and team of a pasted roster is a line of the log, and those would bury the scores. */
const WITHOUT_ROSTER = Object.keys(VERBS).filter((action) => !["rename", "enrol", "move"].includes(action));

export function logPanel(desk) {
  let limit = LINES_AT_A_TIME;

  function draw(line) {
    const { score, label } = line;
    const mayUndo = line.action === "score" && !line.undone && (line.mine || desk.isHost);
    const undo = async () => {
      const route = `/log/${encodeURIComponent(line.id)}/undo`;
      await desk.change("POST", route, { on: line.board }).catch((error) => {
        throw new Error(explain(error, label), { cause: error });
      });
      toast(score, " for ", el("bdi", {}, label), " undone.");
    };
    const who = line.mine ? "you" : el("bdi", {}, line.by);
    const words = [`${VERBS[line.action] ?? line.action} by `, who, ` at ${timeOfDay(line.at)}`];
    const round = line.round ? [el("bdi", {}, line.round), ": "] : null;
    const note = el("small.muted", {}, round, words, line.held && ", held for review");
    return el(
      "li",
      { "data-action": line.action },
      el("div.words", {}, el("strong", {}, el("bdi", {}, label)), note),
      el(line.undone || ["undo", "withdraw"].includes(line.action) ? "s" : "b", {}, score),
      mayUndo && button("Undo", undo, { "aria-label": `Undo ${score} for ${label}` }),
    );
  }

  const lines = list(draw, "Nothing yet.", { guarded: true });
  const names = input({ type: "checkbox", onchange: () => desk.refresh() });
  const cut = el("p.muted");
  const older = button("Show older", () => {
    limit = Math.min(limit * 3, MOST_LINES);
    return desk.refresh();
  });
  older.hidden = true;
  desk.onRefresh(async () => {
    const actions = names.checked ? null : WITHOUT_ROSTER.join();
    const { shared } = desk;
    const { log, next } = await shared.read("log", { limit, actions });
    const inWords = (line) => ({
      ...line,
      label: line.player ? desk.roster.label(line) : "Results file",
      score: line.score == null ? "" : formatScore(line.score, shared.settingsOf(line.board)),
      round: shared.originOf(line.board),
    });
    lines.show(log.map(inWords));
    older.hidden = !next || limit === MOST_LINES;
    setText(cut, next && older.hidden ? `Only the latest ${formatNumber(MOST_LINES)} are shown.` : "");
  });
  const choice = desk.isHost && checkbox("Also list names and teams", names);
  return panel("Latest entries", lines.element, older, cut, choice);
}
