// The scorekeeper's tab: pick a player, type a score, and see what everyone has entered.

import { randomId } from "../client.js";
import { el, fill } from "../common/dom.js";
import { formatNumber, formatScore, titleOf } from "../common/format.js";
import { isLasting } from "../common/story.js";
import { button, form, panel, toast } from "./controls.js";
import { logPanel } from "./log.js";
import { playerPicker } from "./picker.js";
import { explain, PRESS_AGAIN } from "./refusals.js";
import { resultFields } from "./score-field.js";

function outcome({ status, held, rank, score }, board) {
  if (status === "held" || held) return "is held for the host to review.";
  const place = rank ? ` Now #${formatNumber(rank)}.` : "";
  if (status !== "unchanged" || score === undefined) return `saved.${place}`;
  return `saved; their ${formatScore(score, board)} still stands.`;
}

/** Puts a newcomer on the roster of every round. A scorekeeper can do that only by naming them. */
function addToEvent({ client, shared, isHost }, { player, name }) {
  if (isHost) return shared.call("POST", "/players", { body: [{ player, name }] });
  return client.request("PUT", "/v1/players", { body: { player, name } });
}

function scoreForm(desk, line, onDone) {
  const { board, client } = desk;
  const who = desk.roster.label(line);
  const noun = board.format === "time" ? "Time" : "Score";
  const result = resultFields(desk, board.keep === "sum" ? `${noun} to add` : noun);
  // Pressing Save again after a failure sends the same id, so a score that did arrive counts once.
  const ids = {};

  async function save() {
    const typed = await result.read();
    const id = (ids[JSON.stringify(typed)] ??= randomId());
    const submission = { player: line.player, ...typed, id, name: line.isNew ? line.name : undefined };
    // A host may have removed the player since this form was opened.
    const rostered = Boolean(line.name && !line.isNew);
    const options = { query: { log: true, rostered }, attempts: 3 };
    const send = async () => {
      const answer = await client.submit(board.board, submission, options);
      if (line.isNew && desk.shared.prefix) await addToEvent(desk, line);
      return answer;
    };
    const answer = await send().catch((error) => {
      if (error.code === "not_on_roster") desk.roster.expire();
      const advice = isLasting(error) || error.isSafeToRepeat ? "" : ` ${PRESS_AGAIN}`;
      throw new Error(explain(error, who) + advice, { cause: error });
    });
    toast(formatScore(typed.score, board), " for ", el("bdi", {}, who), ` ${outcome(answer, board)}`);
    if (line.isNew) desk.roster.expire();
    onDone();
  }

  const chosen = el("div.chosen", {}, el("strong", {}, el("bdi", {}, who)), button("Change player", onDone));
  return { element: form("Save score", save, chosen, result.elements), focus: result.focus };
}

export function scoringTab(desk) {
  const step = el("div");
  const picker = playerPicker(desk, { label: "Player", forScoring: true, onPick: showForm });
  let chosen = null;

  function showForm(line) {
    const { element, focus } = scoreForm(desk, (chosen = line), backToPicker);
    fill(step, element);
    focus();
  }

  function backToPicker() {
    chosen = null;
    picker.reset();
    fill(step, picker.element);
    // On a phone the keyboard would cover the list.
    if (matchMedia("(pointer: fine)").matches) picker.box.focus();
    desk.refresh();
  }

  // Only these settings change what a typed score means, so no other may cost a scorekeeper their typing.
  desk.withSettings(["format", "decimals", "keep", "subscores"], () => {
    if (!chosen) return;
    showForm(chosen);
    toast("The host has changed how scores count. Type this one again.");
  });
  desk.isTyping = () => Boolean(chosen) && [...step.querySelectorAll("input")].some(({ value }) => value);
  fill(step, picker.element);
  return [
    panel(desk.event ? `Enter a score for ${titleOf(desk.board)}` : "Enter a score", step),
    logPanel(desk),
  ];
}
