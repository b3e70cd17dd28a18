// The latest lines of the board's log, each score with its undo.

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
  move: "moved to another team",
  ban: "banned",
  unban: "unbanned",
  remove: "removed",
  approve: "approved",
  reject: "rejected",
};
/** Each name of a pasted roster is a line of the log, and those would bury the scores. */
const WITHOUT_NAMES = Object.keys(VERBS).filter((action) => action !== "rename");

export function logPanel(desk) {
  let limit = LINES_AT_A_TIME;

  function draw(line) {
    const { score, label } = line;
    const mayUndo = line.action === "score" && !line.undone && (line.mine || desk.isHost);
    const undo = async () => {
      await desk.insist("POST", `/log/${encodeURIComponent(line.id)}/undo`).catch((error) => {
        throw new Error(explain(error, label), { cause: error });
      });
      toast(score, " for ", el("bdi", {}, label), " undone.");
    };
    const who = line.mine ? "you" : el("bdi", {}, line.by);
    const words = [`${VERBS[line.action] ?? line.action} by `, who, ` at ${timeOfDay(line.at)}`];
    const note = el("small.muted", {}, words, line.held && ", held for review");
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
    const actions = names.checked ? null : WITHOUT_NAMES.join();
    const { log, next } = await desk.call("GET", "/log", { query: { limit, actions } });
    const inWords = (line) => ({
      ...line,
      label: desk.roster.label(line),
      score: line.score == null ? "" : formatScore(line.score, desk.board),
    });
    lines.show(log.map(inWords));
    older.hidden = !next || limit === MOST_LINES;
    setText(cut, next && older.hidden ? `Only the latest ${formatNumber(MOST_LINES)} are shown.` : "");
  });
  const choice = desk.isHost && checkbox("Also list added and renamed players", names);
  return panel("Latest entries", lines.element, older, cut, choice);
}
