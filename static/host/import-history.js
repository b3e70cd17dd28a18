// @ts-check
// The latest imports into a board, each with its undo.

import { el } from "../common/dom.js";
import { counted, dateAndTime } from "../common/format.js";
import { button, list, toast } from "./controls.js";

/**
 * @typedef {object} Import
 * @property {number} id
 * @property {string} period
 * @property {string | null} group
 * @property {number} results
 * @property {string} by
 * @property {string} at
 * @property {boolean} undone
 */

const MOST_SHOWN = 5;
const PATIENCE = 120_000;

/**
 * @param {any} desk
 * @param {() => unknown} onUndone
 */
export function importHistory(desk, onUndone) {
  /** @param {Import & {board: string}} made */
  async function undo({ id, results, board }) {
    if (!confirm(`Undo this import of ${counted(results, "result")}? What it replaced comes back.`)) return;
    /** @param {string} [after] */
    const undoSome = (after) => desk.call("POST", `/imports/${id}/undo`, { on: board, query: { after }, timeout: PATIENCE });
    let step = await undoSome();
    while (step.next) step = await undoSome(step.next);
    toast("Import undone.");
    desk.roster.expire();
    await Promise.all([desk.refresh(), onUndone()]);
  }

  /** @param {Import & {board: string}} made */
  function draw(made) {
    const what = counted(made.results, "result");
    const where = [made.period !== "all" && made.period, made.group].filter(Boolean).join(", ");
    const note = [where && `${where}: `, "imported by ", el("bdi", {}, made.by), `, ${dateAndTime(made.at)}`];
    const words = el("div.words", {}, el(made.undone ? "s" : "strong", {}, what), el("small.muted", {}, note));
    const label = { "aria-label": `Undo the import of ${what}` };
    return el("li", {}, words, made.undone ? el("span.muted", {}, "undone") : button("Undo", () => undo(made), label));
  }

  const lines = list(draw, "", { guarded: true });
  const element = el("div.stack", { hidden: true }, el("h3", {}, "Latest imports"), lines.element);

  /**
   * @param {string} board
   * @param {Import[]} imports Newest first.
   */
  function show(board, imports) {
    element.hidden = !imports.length;
    lines.show(imports.slice(0, MOST_SHOWN).map((made) => ({ ...made, board })));
  }

  return { element, show };
}
