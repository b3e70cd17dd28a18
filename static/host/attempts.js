// @ts-check
// A player's attempts, for every season and round, each with Withdraw or Restore, and Edit.

import { boardPath } from "../common/address.js";
import { el, fill, setText } from "../common/dom.js";
import { dateAndTime, formatScore } from "../common/format.js";
import { button, download, form, list } from "./controls.js";
import { explain } from "./refusals.js";
import { resultFields } from "./score-field.js";

/** @import { BoardSet } from "./board-set.js" */

/**
 * @typedef {object} Attempt
 * @property {string} id
 * @property {"counted" | "held" | "withdrawn" | "removed"} state
 * @property {"score" | "result" | "correction"} kind
 * @property {number} score
 * @property {string} at
 * @property {string[]} periods
 * @property {string[]} [final]
 * @property {string | null} sender
 * @property {string} [replay_key]
 */

/** @typedef {Attempt & {board: string}} Listed */

const AT_A_TIME = 10;
const MOST = 1000;
const STATES = { counted: "", held: "held for review", withdrawn: "withdrawn", removed: "removed" };
const KINDS = { score: "entered", result: "imported or set", correction: "added as a correction" };

/** @param {string} period */
const nameOf = (period) => (period.startsWith("S") ? `Season ${period.slice(1)}` : period);

/** Asks the host before a change to standings that are final. @param {string[]} periods */
export function confirmAmending(periods) {
  const named = periods.filter((period) => period !== "all").map(nameOf);
  return confirm(`${named.length ? `${named.join(", ")}: those` : "These"} standings are final. Change them all the same?`);
}

/**
 * Offers the replay of an attempt or a held score as a file.
 * @param {any} client
 * @param {string} board
 * @param {{player: string, replay_key?: string}} attempt
 */
export function replayButton(client, board, { player, replay_key: key }) {
  const save = async () => {
    const options = { query: { player, key }, as: "blob" };
    download(`${board}-${key}.bin`, await client.request("GET", boardPath(board, "/replay"), options));
  };
  return key && button("Replay", save);
}

/**
 * @param {BoardSet} boards
 * @param {string} player
 * @param {string} who
 * @param {() => Promise<void>} onChange
 */
export function attemptsSection(boards, player, who, onChange) {
  const { client } = boards;
  const [editor, note] = [el("div"), el("p.muted", { role: "status" })];
  const rows = list(draw, "No attempts are kept.", { guarded: true });
  let limit = AT_A_TIME;
  const older = button("Show older", () => {
    limit = Math.min(limit * 3, MOST);
    return read();
  });

  async function read() {
    const { attempts, next, history } = await boards.read("attempts", { player, limit });
    rows.show(attempts);
    older.hidden = limit === MOST || !next;
    if (!history)
      setText(note, "This board keeps no history, so only entered and held scores are here.");
  }

  /**
   * It names the attempt and what it is to be, so sending it again does no harm.
   * @param {Listed} attempt
   * @param {object} change
   * @param {string} done
   */
  async function save({ board, id, final = [] }, change, done) {
    if (final.length && !confirmAmending(final)) return;
    try {
      await client.request("PUT", boardPath(board, `/attempts/${id}`), { body: { ...change, final } });
    } catch (error) {
      return setText(note, `⚠ ${explain(/** @type {any} */ (error), who)}`);
    }
    fill(editor);
    await Promise.all([read(), onChange()]);
    setText(note, done);
  }

  /**
   * @param {Listed} attempt
   * @param {string} shown
   */
  function edit(attempt, shown) {
    /** @type {(method: string, route: string, options: object) => Promise<unknown>} */
    const call = (method, route, options) => client.request(method, boardPath(attempt.board, route), options);
    const desk = { board: boards.settingsOf(attempt.board), call };
    const result = resultFields(desk, `In place of ${shown}`, attempt);
    const change = async () => save(attempt, await result.read(), `${shown} changed.`);
    fill(editor, form("Save attempt", change, result.elements));
    result.focus();
  }

  /** @param {Listed} attempt */
  function draw(attempt) {
    const { state, sender } = attempt;
    const score = formatScore(attempt.score, boards.settingsOf(attempt.board));
    const periods = attempt.periods.filter((period) => period !== "all").map(nameOf);
    const where = [boards.originOf(attempt.board), ...periods];
    const heading = [...where, STATES[state]].filter(Boolean).join(", ");
    const origin = [KINDS[attempt.kind], sender && [" by ", el("bdi", {}, sender)], `, ${dateAndTime(attempt.at)}`];
    /** @type {(label: string, action: () => unknown) => Element} */
    const offer = (label, action) => button(label, action, { "aria-label": `${label} ${score}` });
    const withdraw = () => save(attempt, { state: "withdrawn" }, `${score} withdrawn.`);
    const restore = () => save(attempt, { state: "counted" }, `${score} counts again.`);
    return el(
      "li",
      { "data-state": state },
      el(state === "counted" || state === "held" ? "b" : "s", {}, score),
      el("div.words", {}, heading && el("bdi", {}, heading), el("small.muted", {}, origin.flat())),
      el(
        "div.buttons",
        {},
        (state === "counted" || state === "held") && offer("Withdraw", withdraw),
        state === "withdrawn" && offer("Restore", restore),
        state === "counted" && offer("Edit", () => edit(attempt, score)),
        replayButton(client, attempt.board, { ...attempt, player }),
      ),
    );
  }

  const element = el("section.attempts.stack", {}, el("h3", {}, "Attempts"), note, editor, rows.element, older);
  return { element, read };
}
