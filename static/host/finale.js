// The finale tab: freeze the board, reveal it from the bottom up, and thaw it.

import { el, fill, setText } from "../common/dom.js";
import { counted, formatNumber } from "../common/format.js";
import { describeReveal } from "../common/reveal.js";
import { isLasting } from "../common/story.js";
import { button, field, form, input, panel, toast } from "./controls.js";
import { showParts } from "./event.js";
import { explain } from "./refusals.js";

const IN_AN_EVENT =
  "The reveal is of the overall standings. Until the thaw, every screen shows those and no round or team.";

function describeNext({ from, to }, who) {
  const place = (rank) => `#${formatNumber(rank)}`;
  let move = `goes from ${place(from)} to ${place(to)}`;
  if (!to) move = "leaves the board";
  else if (!from) move = `enters at ${place(to)}`;
  else if (from === to) move = `stays ${place(to)}`;
  return ["Next: ", el("strong", {}, el("bdi", {}, who)), ` ${move}`];
}

export function finaleTab(desk) {
  const [state, nextStep, lastStep] = [el("p"), el("p.next"), el("p.step", { role: "status" })];
  const place = input({ type: "number", min: 1, value: 3, required: true });
  let [hiddenOnScreen, stepOnScreen] = [];

  // The server reveals only while `remaining` players are hidden, so a request that is repeated reveals nobody.
  // One that got no answer keeps its count, even in another tab of the console, until the server has answered.
  async function reveal(body) {
    const remaining = (desk.unansweredReveal ??= hiddenOnScreen);
    let answer;
    try {
      answer = await desk.insist("POST", "/reveal", { body: { ...body, remaining } });
    } catch (error) {
      if (isLasting(error)) desk.unansweredReveal = null;
      const advice = isLasting(error) ? "" : " Press again: if it arrived, nobody else is revealed.";
      throw new Error(explain(error) + advice, { cause: error });
    }
    desk.unansweredReveal = null;
    if (answer.revealed.length) return;
    if (answer.remaining < remaining) toast("That step had gone through already. Nobody else was revealed.");
    else if (answer.repeated) toast("A new score has come in, so nobody was revealed. Check who is next.");
    else toast(answer.remaining ? "Stopped: the next player is not below that place." : "Nothing is hidden.");
  }

  async function thaw() {
    const { hidden } = await desk.call("GET", "/status");
    if (hidden && !confirm(`Show the hidden results of ${counted(hidden, "player")} all at once?`)) return;
    await showParts(desk, true);
    await desk.change("POST", "/thaw");
  }

  async function hide() {
    await showParts(desk, false);
    await desk.insist("POST", "/freeze");
  }

  const freeze = button("Freeze the board", hide, { class: "primary large" });
  const hint = "It stops before anyone who stands or would land at this place or above.";
  const skip = form(
    "Skip ahead",
    () => reveal({ until: place.valueAsNumber }),
    field("Reveal everyone below place", place, hint),
  );
  skip.querySelector("button").className = "";
  const whileFrozen = el(
    "div.stack",
    {},
    button("Reveal next", () => reveal({}), { class: "primary large" }),
    nextStep,
    lastStep,
    skip,
    button("Thaw and show everything", thaw),
  );

  function show() {
    const { frozen } = desk.board;
    const { hidden = 0, next, last } = desk.status ?? {};
    const held = (desk.round ?? desk).status?.held;
    hiddenOnScreen = hidden;
    fill(nextStep, next && describeNext(next, desk.roster.label(next)));
    // A screen reader would read the step out again each time it was drawn.
    if (stepOnScreen !== JSON.stringify(last))
      fill(lastStep, last && ["Just shown: ", ...describeReveal(last, desk.board)]);
    stepOnScreen = JSON.stringify(last);
    [freeze.hidden, whileFrozen.hidden] = [frozen, !frozen];
    let words = "A frozen board takes scores but hides them from the audience, for you to reveal at the end.";
    if (frozen)
      words = hidden ? `Still hidden: ${counted(hidden, "player")}.` : "Nothing is hidden right now.";
    setText(state, held ? `${words} ⚠ Held and not yet reviewed: ${formatNumber(held)}.` : words);
  }

  show();
  desk.onRefresh(show);
  return panel("Freeze and reveal", state, desk.round && el("p.muted", {}, IN_AN_EVENT), freeze, whileFrozen);
}
