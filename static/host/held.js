// Scores that broke a limit, for the host to approve or reject: their list, and the review tab.

import { boardPath } from "../common/address.js";
import { el, setText } from "../common/dom.js";
import { formatNumber, formatScore, timeOfDay } from "../common/format.js";
import { replayButton } from "./attempts.js";
import { button, list, panel, toast } from "./controls.js";
import { explain } from "./refusals.js";

const REASONS = {
  min: "below the lowest allowed",
  max: "above the highest allowed",
  max_gain: "too big a jump",
  per_minute: "too many in a minute",
  overflow: "would make the total too large to keep exactly",
};

/** `nameOf` gives the name for a held score, and `onDecided` resolves once the screen shows a decision. */
export function heldList(client, nameOf, onDecided) {
  function draw(held) {
    const { score, who } = held;
    const decision = (label, choice, done, className) => {
      const decide = async () => {
        try {
          const path = boardPath(held.board, `/held/${encodeURIComponent(held.id)}`);
          await client.request("POST", path, { body: { decision: choice } }).finally(onDecided);
        } catch (error) {
          if (error.code !== "not_found") throw new Error(explain(error, who), { cause: error });
          return toast(score, " for ", el("bdi", {}, who), " has been decided already: see Latest entries.");
        }
        toast(score, " for ", el("bdi", {}, who), ` ${done}.`);
      };
      return button(label, decide, { class: className, "aria-label": `${label} ${score} for ${who}` });
    };
    const why = `${REASONS[held.reason] ?? held.reason}, at ${timeOfDay(held.at)}`;
    const note = el("small.muted", {}, held.origin ? [el("bdi", {}, held.origin), ": "] : null, why);
    return el(
      "li",
      {},
      el("div.words", {}, el("strong", {}, el("bdi", {}, who)), note),
      el("b", {}, score),
      el(
        "div.buttons",
        {},
        decision("Approve", "approve", "approved", "primary"),
        decision("Reject", "reject", "rejected"),
        replayButton(client, held.board, held),
      ),
    );
  }

  const [scores, more] = [list(draw, "No scores are waiting.", { guarded: true }), el("p.muted")];

  /** Shows the held scores of these sets of boards, and resolves to their number. */
  async function read(sets, query) {
    const pages = await Promise.all(sets.map((boards) => boards.read("held", query)));
    const inWords = (boards) => (item) => ({
      ...item,
      who: nameOf(item),
      score: formatScore(item.score, boards.settingsOf(item.board)),
      // One player's scores may come from anywhere, so each says where.
      origin: boards.originOf(item.board) || (query?.player && boards.inWords),
    });
    const held = pages.flatMap((page, i) => page.held.map(inWords(sets[i])));
    const total = pages.reduce((sum, page) => sum + page.total, 0);
    scores.show(held);
    setText(more, total > held.length ? `${formatNumber(total - held.length)} more wait behind these.` : "");
    return total;
  }

  return { element: el("div.stack", {}, scores.element, more), read };
}

export function heldTab(desk) {
  const nameOf = (item) => desk.roster.label(item);
  const held = heldList(desk.client, nameOf, () => desk.refresh());
  desk.onRefresh(() => held.read([desk.shared]));
  const advice = "A score that breaks a limit from Settings waits here, unseen by the audience.";
  return panel("Held scores", el("p.muted", {}, advice), held.element);
}
