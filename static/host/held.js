// The review tab: scores that broke a limit, for the host to approve or reject.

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

export function heldTab(desk) {
  function draw(held) {
    const { score, who } = held;
    const decision = (label, choice, done, className) => {
      const decide = async () => {
        try {
          await desk.change("POST", `/held/${encodeURIComponent(held.id)}`, { body: { decision: choice } });
        } catch (error) {
          if (error.code !== "not_found") throw new Error(explain(error, who), { cause: error });
          return toast(score, " for ", el("bdi", {}, who), " has been decided already: see Latest entries.");
        }
        toast(score, " for ", el("bdi", {}, who), ` ${done}.`);
      };
      return button(label, decide, { class: className, "aria-label": `${label} ${score} for ${who}` });
    };
    const note = el("small.muted", {}, `${REASONS[held.reason] ?? held.reason}, at ${timeOfDay(held.at)}`);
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
        replayButton(desk, desk.board.board, held),
      ),
    );
  }

  const [scores, more] = [list(draw, "No scores are waiting.", { guarded: true }), el("p.muted")];
  desk.onRefresh(async () => {
    const { held, total } = await desk.call("GET", "/held");
    const inWords = (item) => ({
      ...item,
      who: desk.roster.label(item),
      score: formatScore(item.score, desk.board),
    });
    scores.show(held.map(inWords));
    setText(more, total > held.length ? `${formatNumber(total - held.length)} more wait behind these.` : "");
  });
  const advice = "A score that breaks a limit from Settings waits here, unseen by the audience.";
  return panel("Held scores", el("p.muted", {}, advice), scores.element, more);
}
