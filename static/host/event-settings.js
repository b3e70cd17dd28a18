// @ts-check
// How an event's rounds and teams count, for making an event and for changing one.

import { el, fill, select } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { button, checkbox, field, form, input, panel, toast } from "./controls.js";
import { changeEvent, deleteEvent } from "./event.js";

/** @import { Counting } from "./event.js" */

const KINDS = {
  "": "Only one",
  points: "Several, with points for places",
  sum: "Several, whose scores add up",
};
const USUAL_POINTS = [25, 18, 15, 12, 10, 8, 6, 4, 2, 1];
const HINTS = {
  points: "For first place, second, and so on. Later places get none.",
  best: "Leave it empty to count all. With 3, each player's best three count.",
  teamBest: "Leave it empty to count every result of every member. With 6, the team's best six count.",
};

/** @param {string} text */
function readPoints(text) {
  const words = text.split(/[\s,;]+/).filter(Boolean);
  if (!words.length || !words.every((word) => /^\d+(\.\d+)?$/.test(word)))
    throw new Error("“Points for places”: type numbers such as 10, 6, 4, 2.5.");
  const points = words.map(Number);
  // This also catches a decimal comma, which would be read as two places.
  if (points.some((value, i) => value > points[i - 1]))
    throw new Error("“Points for places”: a later place cannot get more. Write a half as 2.5.");
  return points;
}

/** @param {Counting} counting */
function countingFields(counting) {
  const points = input({ value: counting.points.join(", ") });
  const [best, teamBest] = [counting.best, counting.teamBest].map((value) =>
    input({ type: "number", min: 1, value, placeholder: "All" }),
  );
  const hasTeams = input({ type: "checkbox", checked: counting.hasTeams });
  const pointsField = field("Points for places", points, HINTS.points);
  const teamField = field("Results that count for a team", teamBest, HINTS.teamBest);
  hasTeams.onchange = () => (teamField.hidden = !hasTeams.checked);
  [pointsField.hidden, teamField.hidden] = [!counting.points.length, !counting.hasTeams];
  const bestField = field("Rounds that count", best, HINTS.best);
  return {
    element: el("div.stack", {}, pointsField, bestField, checkbox("Also rank teams", hasTeams), teamField),
    pointsField,
    /** @returns {Counting} */
    read: () => ({
      points: pointsField.hidden ? [] : readPoints(points.value),
      best: Number(best.value) || undefined,
      hasTeams: hasTeams.checked,
      teamBest: Number(teamBest.value) || undefined,
    }),
  };
}

/**
 * The part of the form for a new board that can make it an event. `read()` gives null for a single board.
 * @param {(isEvent: boolean) => void} onKind
 */
export function newEventFields(onKind) {
  const kind = select(Object.entries(KINDS), "");
  const { element, pointsField, read } = countingFields({ points: USUAL_POINTS, hasTeams: false });
  element.hidden = true;
  kind.onchange = () => {
    [element.hidden, pointsField.hidden] = [!kind.value, kind.value !== "points"];
    onKind(Boolean(kind.value));
  };
  return { elements: [field("Rounds", kind), element], read: () => (kind.value ? read() : null) };
}

/** @param {any} desk The event's. */
export function eventPanel(desk) {
  const content = el("div");

  function draw() {
    const { board, teams } = desk;
    const title = input({ value: board.title, required: true, dir: "auto" });
    const isPublic = input({ type: "checkbox", checked: board.public });
    const { points = [], best } = board.from;
    const counting = countingFields({ points, best, hasTeams: Boolean(teams), teamBest: teams?.from.best });
    const save = async () => {
      await changeEvent(desk, { title: title.value.trim(), public: isPublic.checked }, counting.read());
      toast("Event saved.");
      await desk.refresh();
    };
    const watching = checkbox("Anyone with the address may watch", isPublic);
    fill(content, form("Save event", save, field("Title of the event", title), counting.element, watching));
  }

  // The form follows what another host saves, unless this one is using it.
  let [drawnFor, isEdited] = ["", false];
  function follow() {
    const now = desk.board && JSON.stringify([desk.board, desk.teams]);
    if (!now || now === drawnFor || isEdited || content.contains(document.activeElement)) return;
    drawnFor = now;
    draw();
  }
  content.oninput = () => (isEdited = true);
  content.onsubmit = () => (isEdited = false);
  follow();
  desk.onRefresh(follow);
  return panel("The whole event", content);
}

/** @param {any} desk The event's. */
export function deleteEventButton(desk) {
  async function remove() {
    if (!confirm(`Delete “${titleOf(desk.board)}” with every round and score? This cannot be undone.`))
      return;
    await deleteEvent(desk);
    location.assign("host");
  }
  return button("Delete this event", remove, { class: "danger" });
}
