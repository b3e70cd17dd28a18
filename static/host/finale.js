// The finale tab: freeze the board, reveal it from the bottom up, thaw it, and take the results home.

import { el, fill, setText } from "../common/dom.js";
import { counted, formatNumber } from "../common/format.js";
import { describeReveal } from "../common/reveal.js";
import { button, download, field, input, panel } from "./controls.js";

function freezePanel(desk) {
  const [state, lastStep] = [el("p"), el("p.step", { role: "status" })];
  const place = input({ type: "number", min: 1, value: 3 });

  async function reveal(body) {
    const { revealed } = await desk.change("POST", "/reveal", { body });
    const last = revealed.at(-1);
    fill(lastStep, last ? describeReveal(last, desk.board) : "Nothing is hidden there.");
  }

  async function thaw() {
    const { hidden } = await desk.call("GET", "/status");
    if (hidden && !confirm(`Show the hidden results of ${counted(hidden, "player")} all at once?`)) return;
    await desk.change("POST", "/thaw");
    fill(lastStep);
  }

  const freeze = button("Freeze the board", () => desk.change("POST", "/freeze"), { class: "primary large" });
  const skip = button("Skip ahead", () => reveal({ until: place.valueAsNumber || 1 }));
  const whileFrozen = el(
    "div.stack",
    {},
    button("Reveal next", () => reveal({}), { class: "primary large" }),
    lastStep,
    el("div.pairs", {}, field("Reveal everyone below place", place), skip),
    button("Thaw and show everything", thaw),
  );

  function show() {
    const { frozen } = desk.board;
    const { hidden = 0, held = 0 } = desk.status ?? {};
    [freeze.hidden, whileFrozen.hidden] = [frozen, !frozen];
    let words = "A frozen board takes scores but hides them from the audience, for you to reveal at the end.";
    if (frozen)
      words = hidden ? `Still hidden: ${counted(hidden, "player")}.` : "Nothing is hidden right now.";
    setText(state, held ? `${words} ⚠ Held and not yet reviewed: ${formatNumber(held)}.` : words);
  }

  show();
  desk.onRefresh(show);
  return panel("Freeze and reveal", state, freeze, whileFrozen);
}

export function finaleTab(desk) {
  async function save() {
    const file = await desk.call("GET", "/export", {
      query: { format: "csv" },
      as: "blob",
      timeout: 600_000,
    });
    download(`${desk.board.board}-results.csv`, file);
  }

  const advice = "The true standings, hidden scores included, as a file that any spreadsheet opens.";
  return [freezePanel(desk), panel("Results", el("p.muted", {}, advice), button("Download results", save))];
}
