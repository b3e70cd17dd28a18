// The latest lines of the board's log, each score with its undo.

import { el, nameOf } from "../common/dom.js";
import { formatScore, timeOfDay } from "../common/format.js";
import { button, list, panel, toast } from "./controls.js";

const LINES_AT_A_TIME = 20;
const MOST_LINES = 1000;
const VERBS = {
  score: "entered",
  undo: "undone",
  correct: "corrected",
  rename: "named",
  ban: "banned",
  unban: "unbanned",
  remove: "removed",
  approve: "approved",
  reject: "rejected",
};

export function logPanel(desk) {
  let limit = LINES_AT_A_TIME;

  function draw(line) {
    const score = line.score == null ? "" : formatScore(line.score, desk.board);
    const mayUndo = line.action === "score" && !line.undone && (line.mine || desk.isHost);
    const undo = async () => {
      await desk.change("POST", `/log/${encodeURIComponent(line.id)}/undo`);
      toast(score, " for ", nameOf(line), " undone.");
    };
    const who = line.mine ? "you" : el("bdi", {}, line.by);
    const words = [`${VERBS[line.action] ?? line.action} by `, who, ` at ${timeOfDay(line.at)}`];
    const note = el("small.muted", {}, words, line.held && ", held for review");
    return el(
      "li",
      { "data-action": line.action },
      el("div.words", {}, el("strong", {}, nameOf(line)), note),
      el(line.undone || line.action === "undo" ? "s" : "b", {}, score),
      mayUndo && button("Undo", undo, { "aria-label": `Undo ${score} for ${line.name || line.player}` }),
    );
  }

  const lines = list(draw, "Nothing yet.");
  const older = button("Show older", () => {
    limit = Math.min(limit * 3, MOST_LINES);
    return desk.refresh();
  });
  older.hidden = true;
  desk.onRefresh(async () => {
    const { log, next } = await desk.call("GET", "/log", { query: { limit } });
    lines.show(log.map((line) => ({ name: desk.lookUp(line.player).name, ...line })));
    older.hidden = !next || limit === MOST_LINES;
  });
  return panel("Latest entries", lines.element, older);
}
