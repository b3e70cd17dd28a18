// @ts-check
// Penalties and bonuses on a board that is made from others.

import { boardPath } from "../common/address.js";
import { el, fill, select } from "../common/dom.js";
import { formatScore } from "../common/format.js";
import { button, field, form, input, list, toast } from "./controls.js";
import { explain } from "./refusals.js";

/** @import { Client } from "../client.js" */
/** @import { Board, Entry } from "../common/types.js" */

/** @typedef {{id: string, value: number, reason: string}} Adjustment */

const KINDS = { penalty: "A penalty", bonus: "A bonus" };
/** The server lets this many stand for one entrant, and lists them before the other parts. */
const MOST = 100;

/**
 * Those of one player or team in the running period, and a form for another. Call `read()` to fill it.
 * @param {Client} client
 * @param {Board} board
 * @param {string} player
 * @param {() => unknown} onChange
 */
export function adjustmentsSection(client, board, player, onChange) {
  const path = boardPath(board.board, "/adjustments");
  const penaltySign = board.order === "asc" ? 1 : -1;
  const rows = list(draw, "No penalty or bonus.", { guarded: true });
  const kind = select(Object.entries(KINDS), "penalty");
  const step = 10 ** -board.decimals;
  const amount = input({ type: "number", min: step, step: "any", required: true });
  const reason = input({ required: true, maxlength: 200, dir: "auto" });

  /** @param {Adjustment} adjustment */
  function draw({ id, value, reason }) {
    const name = Math.sign(value) === penaltySign ? "Penalty" : "Bonus";
    const withdraw = async () => {
      await client.request("DELETE", `${path}/${encodeURIComponent(id)}`);
      toast(`${name} withdrawn.`);
      await Promise.all([read(), onChange()]);
    };
    const what = el("strong", {}, `${name} of ${formatScore(Math.abs(value), board)}`);
    const words = el("span.words", {}, what, el("small.muted", {}, el("bdi", {}, reason)));
    return el("li", {}, words, button("Withdraw", withdraw));
  }

  async function add() {
    const sign = kind.value === "penalty" ? penaltySign : -penaltySign;
    const body = { player, amount: sign * amount.valueAsNumber, reason: reason.value };
    await client.request("POST", path, { body });
    amount.value = reason.value = "";
    toast(kind.value === "penalty" ? "Penalty given." : "Bonus given.");
    await Promise.all([read(), onChange()]);
  }

  async function read() {
    const { parts } = await client.parts(board.board, { player, limit: MOST });
    rows.show(parts.filter((/** @type {Partial<Adjustment>} */ part) => part.id));
  }

  const fields = [
    el("div.pairs", {}, field("Give", kind), field(board.format === "time" ? "Seconds" : "Points", amount)),
    field("Reason", reason, "Anyone who may watch can read it."),
  ];
  const summary = el("summary", {}, "Give a penalty or a bonus");
  const fold = el("details", {}, summary, form("Give it", add, fields));
  return { element: el("div.stack", {}, rows.element, fold), read };
}

/**
 * The same for any of a board's teams, which have no page of their own.
 * @param {Client} client
 * @param {Board} board
 */
export function teamAdjustments(client, board) {
  const [chooser, chosen] = [el("div"), el("div")];

  async function offerTeams() {
    /** @type {{entries: Entry[]}} */
    const { entries } = await client.top(board.board, { limit: 1000 });
    const teams = entries.map(({ player, name }) => [player, name ?? player]);
    const team = select([["", "Choose one"], ...teams], "");
    team.onchange = async () => {
      const section = team.value && adjustmentsSection(client, board, team.value, () => {});
      fill(chosen, section && section.element);
      if (section) await section.read().catch(complain);
    };
    fill(chooser, field("Team", team));
    fill(chosen);
  }

  const complain = (/** @type {Error} */ error) => toast(`⚠ ${explain(error)}`);
  const ontoggle = () => element.open && offerTeams().catch(complain);
  const summary = el("summary", {}, "Penalties and bonuses for teams");
  /** @type {HTMLDetailsElement} */
  const element = el("details", { ontoggle }, summary, el("div.stack", {}, chooser, chosen));
  return element;
}
