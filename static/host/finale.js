// The finale tab: freeze the board, reveal it from the bottom up, and thaw it.

import { el, fill, select, setText } from "../common/dom.js";
import { counted, formatNumber } from "../common/format.js";
import { describeCountdown, describeReveal } from "../common/reveal.js";
import { button, field, form, input, panel, toast } from "./controls.js";
import { showParts } from "./event.js";

const IN_AN_EVENT =
  "The reveal is of the overall standings. Until the thaw, every screen shows those and no round or team.";
const ORDERS = { final: "By final place, the winner last", present: "By the places on show now" };
const ORDER_HINTS = {
  final: "The screens cover the standings, and show each player at the place that they keep.",
  present: "The lowest player on screen gets their hidden results, and may climb past the others.",
};
const SKIP_HINTS = {
  final: "With 3, only the podium is left.",
  present: "It stops before anyone who stands or would land at this place or above.",
};
const TOO_MANY = "This board has too many players to reveal by final place.";

function describeNext({ from, to, tied }, who, order) {
  const place = (rank) => `#${formatNumber(rank)}`;
  let move = `goes from ${place(from)} to ${place(to)}`;
  if (!to) move = "leaves the board";
  else if (tied) move = `and ${counted(tied, "other")} share ${place(to)}`;
  else if (order === "final") move = to === 1 ? "wins" : `finishes ${place(to)}`;
  else if (!from) move = `enters at ${place(to)}`;
  else if (from === to) move = `stays ${place(to)}`;
  return ["Next: ", el("strong", {}, el("bdi", {}, who)), ` ${move}`];
}

export function finaleTab(desk) {
  const [state, nextStep, lastStep] = [el("p"), el("p.next"), el("p.step", { role: "status" })];
  const place = input({ type: "number", min: 1, max: 1e9, value: 3, required: true });
  const orderMenu = select(Object.entries(ORDERS), desk.revealOrder);
  const [orderHint, skipHint] = [el("span"), el("span")];
  const orderField = field("Order", orderMenu, orderHint);
  let [onScreen, stepOnScreen] = [];

  // The server reveals only while `remaining` players are hidden. A request that got no answer keeps its count,
  // even in another tab of the console, so the next press is a repeat although the screen has moved on.
  async function reveal(body) {
    const isRepeat = Boolean(desk.unansweredReveal);
    const { order, hidden: remaining } = desk.unansweredReveal ?? onScreen;
    const hasMovedOn = isRepeat && onScreen.hidden < remaining;
    desk.unansweredReveal = null;
    const sent = desk.change("POST", "/reveal", { query: { order }, body: { ...body, remaining } });
    const answer = await sent.catch((error) => {
      if (error.isSafeToRepeat) desk.unansweredReveal = { order, hidden: remaining };
      throw error;
    });
    if (hasMovedOn || (answer.repeated && answer.remaining < remaining))
      toast("That step had gone through already. Nobody else was revealed.");
    else if (answer.repeated) toast("A new score has come in, so nobody was revealed. Check who is next.");
    else if (!answer.revealed.length)
      toast(answer.remaining ? "Stopped: the next player is not below that place." : "Nothing is hidden.");
  }

  async function thaw() {
    const { hidden } = await desk.call("GET", "/status");
    if (hidden && !confirm(`Show the hidden results of ${counted(hidden, "player")} all at once?`)) return;
    await showParts(desk, true);
    await desk.change("POST", "/thaw");
  }

  async function hide() {
    await showParts(desk, false);
    await desk.change("POST", "/freeze");
  }

  const freeze = button("Freeze the board", hide, { class: "primary large" });
  const next = button("Reveal next", () => reveal({}), { class: "primary large" });
  const thawing = button("Thaw and show everything", thaw);
  const skip = form(
    "Skip ahead",
    () => reveal({ until: place.valueAsNumber }),
    field("Reveal everyone below place", place, skipHint),
  );
  skip.querySelector("button").className = "";
  const whileFrozen = el("div.stack", {}, orderField, next, nextStep, lastStep, skip, thawing);
  orderMenu.onchange = () => {
    desk.revealOrder = orderMenu.value;
    // Nothing is to be revealed in the order that the host has just turned down.
    next.inert = skip.inert = true;
    desk.refresh().then(() => (next.inert = skip.inert = false));
  };

  /** A screen reader would read the step out again each time it was drawn. */
  function showLast({ last, countdown }) {
    if (stepOnScreen === JSON.stringify([last, countdown])) return;
    stepOnScreen = JSON.stringify([last, countdown]);
    if (!last) return fill(lastStep);
    const { board, roster } = desk;
    const words = countdown
      ? describeCountdown(roster.labelled(countdown), board)
      : describeReveal({ ...last, name: roster.label(last) }, board);
    fill(lastStep, "Just shown: ", words);
  }

  function show() {
    const { frozen } = desk.board;
    const { hidden = 0, order = desk.revealOrder, next: coming, last, countdown } = desk.status ?? {};
    const held = (desk.round ?? desk).heldCount;
    onScreen = { hidden, order };
    fill(nextStep, coming && describeNext(coming, desk.roster.label(coming), order));
    showLast({ last, countdown });
    orderField.hidden = Boolean(countdown);
    setText(orderHint, order === "present" && desk.revealOrder === "final" ? TOO_MANY : ORDER_HINTS[order]);
    setText(skipHint, SKIP_HINTS[order]);
    [freeze.hidden, whileFrozen.hidden] = [frozen, !frozen];
    let words = "A frozen board takes scores but hides them from the audience, for you to reveal at the end.";
    if (frozen && hidden) words = `Still hidden: ${counted(hidden, "player")}.`;
    else if (frozen) words = countdown ? "Everyone has been revealed." : "Nothing is hidden right now.";
    setText(state, held ? `${words} ⚠ Held and not yet reviewed: ${formatNumber(held)}.` : words);
  }

  show();
  desk.onRefresh(show);
  return panel("Freeze and reveal", state, desk.round && el("p.muted", {}, IN_AN_EVENT), freeze, whileFrozen);
}
