// @ts-check
// The rounds tab of an event: start the next round, open an earlier one, take back one begun by mistake.

import { boardPath } from "../common/address.js";
import { el, setText } from "../common/dom.js";
import { counted, titleOf } from "../common/format.js";
import { isLasting } from "../common/story.js";
import { button, list, panel, toast } from "./controls.js";
import { deleteBoard } from "./event.js";

/** @typedef {{board: string, title: string, isRunning: boolean, before?: string}} Line */

const KEPT = "The next round keeps the roster, the teams, the settings and every link. Phones move to it.";

/** @param {any} desk The event's. */
export function roundsTab(desk) {
  const state = el("p.next");

  /** @param {string} name */
  const titleOfRound = (name) =>
    titleOf(desk.board.sources.find((/** @type {Line} */ { board }) => board === name) ?? { board: name });

  /** @param {string} round */
  async function confirmLeaving(round) {
    const [{ total }, { held }] = await Promise.all(
      ["/top", "/status"].map((route) => desk.client.request("GET", boardPath(round, route))),
    );
    const facts = [
      `${titleOfRound(round)} has ${total ? `results of ${counted(total, "player")}` : "no results yet"}`,
      held && `${counted(held, "score")} waiting in Review`,
    ];
    return confirm(`${facts.filter(Boolean).join(", and ")}. Start the next round?`);
  }

  // The request names the round that it ends, so a repeat starts no other. One that got no answer keeps that
  // name for the next press, unless the screen has shown by then that it arrived.
  async function startNext() {
    const after = desk.unansweredRound ?? desk.board.current;
    if (!desk.unansweredRound && !(await confirmLeaving(after))) return;
    try {
      desk.board = await desk.change("POST", "/rounds", { body: { after } });
    } catch (error) {
      desk.unansweredRound = isLasting(error) ? null : after;
      if (isLasting(error) || desk.board.current === after) throw error;
    }
    desk.unansweredRound = null;
    desk.openRound(null);
    toast(`${titleOfRound(desk.board.current)} has begun.`);
  }

  /** @param {Line} round */
  async function remove(round) {
    const question = `Delete ${titleOf(round)} and its scores? The round before it runs again.`;
    if (!confirm(`${question} This cannot be undone.`)) return;
    await desk.change("PUT", "", { body: { current: round.before } });
    await deleteBoard(desk, round.board);
    toast(`${titleOf(round)} deleted.`);
  }

  /** @param {Line} round */
  function draw(round) {
    const title = titleOf(round);
    const note = round.isRunning && el("small.muted", {}, "running");
    const open = button("Open", () => desk.openRound(round.board, "score"), {
      "aria-label": `Open ${title}`,
    });
    const deleting = { class: "danger", "aria-label": `Delete ${title}` };
    return el(
      "li",
      {},
      el("div.words", {}, el("strong", {}, el("bdi", {}, title)), note),
      el("div.buttons", {}, round.before && button("Delete", () => remove(round), deleting), open),
    );
  }

  const rounds = list(draw, "", { guarded: true });
  desk.withSettings(["sources", "current"], () => {
    /** @type {{sources: Line[], current: string}} */
    const { sources, current } = desk.board;
    setText(state, `${titleOfRound(current)} is running.`);
    // Only the last round can be deleted, so the numbers stay in a row.
    const before = (/** @type {number} */ i) =>
      i === sources.length - 1 ? sources[i - 1]?.board : undefined;
    rounds.show(
      sources.map((round, i) => ({ ...round, isRunning: round.board === current, before: before(i) })),
    );
  });
  const next = button("Next round", startNext, { class: "primary large" });
  const advice = el("p.muted", {}, "Open an earlier round to enter a late score or to correct one.");
  return [panel("Rounds", state, next, el("p.muted", {}, KEPT)), panel("So far", rounds.element, advice)];
}
