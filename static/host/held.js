// The review tab: scores that broke a limit, for the host to approve or reject.

import { el, nameOf, setText } from "../common/dom.js";
import { formatNumber, formatScore, timeOfDay } from "../common/format.js";
import { button, list, panel, toast } from "./controls.js";

const REASONS = {
  min: "below the lowest allowed",
  max: "above the highest allowed",
  max_gain: "too big a jump",
  per_minute: "too many in a minute",
};

export function heldTab(desk) {
  function draw(held) {
    const score = formatScore(held.score, desk.board);
    const decision = (label, choice, done, className) => {
      const decide = async () => {
        await desk.change("POST", `/held/${encodeURIComponent(held.id)}`, { body: { decision: choice } });
        toast(score, " for ", nameOf(held), ` ${done}.`);
      };
      return button(label, decide, {
        class: className,
        "aria-label": `${label} ${score} for ${held.name || held.player}`,
      });
    };
    const note = el("small.muted", {}, `${REASONS[held.reason] ?? held.reason}, at ${timeOfDay(held.at)}`);
    return el(
      "li",
      {},
      el("div.words", {}, el("strong", {}, nameOf(held)), note),
      el("b", {}, score),
      el(
        "div.buttons",
        {},
        decision("Approve", "approve", "approved", "primary"),
        decision("Reject", "reject", "rejected"),
      ),
    );
  }

  const [scores, more] = [list(draw, "No scores are waiting."), el("p.muted")];
  desk.onRefresh(async () => {
    const { held, total } = await desk.call("GET", "/held");
    scores.show(held.map((item) => ({ name: desk.lookUp(item.player).name, ...item })));
    setText(more, total > held.length ? `${formatNumber(total - held.length)} more wait behind these.` : "");
  });
  const advice = "A score that breaks a limit from Settings waits here, unseen by the audience.";
  return panel("Held scores", el("p.muted", {}, advice), scores.element, more);
}
