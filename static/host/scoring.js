// The scorekeeper's tab: pick a player, type a score, and see what everyone has entered.

import { randomId } from "../client.js";
import { el, fill, nameOf } from "../common/dom.js";
import { formatNumber, formatScore } from "../common/format.js";
import { button, field, form, input, list, panel, toast } from "./controls.js";
import { logPanel } from "./log.js";
import { idFor } from "./pasted-roster.js";
import { resultFields } from "./score-field.js";

const MOST_CHOICES = 40;

function outcome({ status, rank, score }, board) {
  if (status === "held") return "is held for the host to review.";
  const place = rank ? ` Now #${formatNumber(rank)}.` : "";
  if (status !== "unchanged" || score === undefined) return `saved.${place}`;
  return `saved; their ${formatScore(score, board)} still stands.`;
}

function playerPicker(desk, onPick) {
  const box = input({ type: "search", placeholder: "Type a name, or tap one", dir: "auto", oninput: search });
  const choice = (line) => {
    const label = line.isNew ? ["Add “", nameOf(line), "” as a new player"] : nameOf(line);
    return el(
      "li",
      {},
      button(label, () => onPick(line), { class: line.isNew ? "choice new" : "choice" }),
    );
  };
  const choices = list(choice, "Nobody is on the roster yet. Type a name to add a player.");
  let [found, shown] = [[], []];

  function show() {
    const name = box.value.trim();
    const listed = desk.matching(name);
    const unlisted = found.filter(
      ({ player }) => !desk.lookUp(player).name && !listed.some((p) => p.player === player),
    );
    const lines = [...listed, ...unlisted];
    const exact = lines.filter((line) => (line.name || line.player).toLowerCase() === name.toLowerCase());
    const ordered = [...new Set([...exact, ...lines])].filter(({ banned }) => !banned);
    shown = ordered.slice(0, MOST_CHOICES).map(({ player, name }) => ({ player, name }));
    const taken = new Set([...desk.roster, ...found].map(({ player }) => player));
    const newcomer = name && !exact.length ? [{ player: idFor(name, taken), name, isNew: true }] : [];
    choices.show([...shown, ...newcomer]);
  }

  // The roster lacks players whom a game submitted with no name, and the tail of a very large board.
  async function search() {
    const q = box.value.trim();
    found = [];
    show();
    if (!q) return;
    const { entries = [] } = await desk.call("GET", "/search", { query: { q } }).catch(() => ({}));
    if (q !== box.value.trim()) return;
    found = entries;
    show();
  }

  box.onkeydown = (event) => {
    if (event.key !== "Enter" || !box.value.trim() || !shown.length) return;
    event.preventDefault();
    onPick(shown[0]);
  };
  choices.element.classList.add("choices");
  desk.onRefresh(show);
  const reset = () => {
    box.value = "";
    search();
  };
  return { element: el("div.stack", {}, field("Player", box), choices.element), box, reset };
}

function scoreForm(desk, { player, name, isNew }, onDone) {
  const { board, client } = desk;
  const noun = board.format === "time" ? "Time" : "Score";
  const result = resultFields(board, board.keep === "sum" ? `${noun} to add` : noun);
  // Pressing Save again after a failure sends the same id, so a score that did arrive counts once.
  const ids = {};

  async function save() {
    const typed = result.read();
    const id = (ids[JSON.stringify(typed)] ??= randomId());
    const submission = { player, ...typed, id, name: isNew ? name : undefined };
    const answer = await client.submit(board.board, submission, { query: { log: true }, attempts: 3 });
    toast(formatScore(typed.score, board), " for ", nameOf({ player, name }), ` ${outcome(answer, board)}`);
    onDone();
    desk.refresh();
  }

  const chosen = el(
    "div.chosen",
    {},
    el("strong", {}, nameOf({ player, name })),
    button("Change player", onDone),
  );
  return { element: form("Save score", save, chosen, result.elements), focus: result.focus };
}

export function scoringTab(desk) {
  const step = el("div");
  const picker = playerPicker(desk, (line) => {
    const { element, focus } = scoreForm(desk, line, backToPicker);
    fill(step, element);
    focus();
  });

  function backToPicker() {
    picker.reset();
    fill(step, picker.element);
    // On a phone the keyboard would cover the list.
    if (matchMedia("(pointer: fine)").matches) picker.box.focus();
  }

  fill(step, picker.element);
  return [panel("Enter a score", step), logPanel(desk)];
}
