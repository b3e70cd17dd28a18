// @ts-check
// How an event's rounds and teams count, for making an event and for changing one.

import { el, fill, select } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { teamAdjustments } from "./adjustments.js";
import { button, checkbox, field, form, input, panel, toast } from "./controls.js";
import { changeEvent, deleteEvent } from "./event.js";
import { countingFields, FORMATS } from "./formats.js";

/**
 * The part of the form for a new board that can make it an event. `read()` gives null for a single board.
 * @param {(isEvent: boolean, rounds?: object) => void} onKind Is told the rounds' usual settings.
 */
export function newEventFields(onKind) {
  const formats = Object.entries(FORMATS).map(([name, { label }]) => [name, label]);
  const [kind, content] = [select([["", "Only one"], ...formats], ""), el("div", { hidden: true })];
  /** @type {ReturnType<typeof countingFields> | undefined} */
  let counting;
  kind.onchange = () => {
    const format = FORMATS[kind.value];
    counting = format && countingFields({ rule: format.rule, hasTeams: false });
    fill(content, counting?.element);
    content.hidden = !format;
    onKind(Boolean(format), format?.rounds);
  };
  return { elements: [field("Rounds", kind), content], read: () => counting?.read() ?? null };
}

/**
 * A first penalty changes that field, and must not close the form that gave it.
 * @type {(key: string, value: unknown) => unknown}
 */
const withoutAdjusted = (key, value) => (key === "adjusted" ? undefined : value);

/** @param {any} desk The event's. */
export function eventPanel(desk) {
  const [content, forTeams] = [el("div"), el("div")];

  function draw() {
    const { board, teams } = desk;
    const title = input({ value: board.title, required: true, dir: "auto" });
    const isPublic = input({ type: "checkbox", checked: board.public });
    const teamBest = teams?.from.best;
    const counting = countingFields({ rule: board.from, hasTeams: Boolean(teams), teamBest });
    const save = async () => {
      await changeEvent(desk, { title: title.value.trim(), public: isPublic.checked }, counting.read());
      toast("Event saved.");
      await desk.refresh();
    };
    const watching = checkbox("Anyone with the address may watch", isPublic);
    fill(content, form("Save event", save, field("Title of the event", title), counting.element, watching));
    fill(forTeams, teams && teamAdjustments(desk.client, teams));
  }

  // The form follows what another host saves, unless this one is using it.
  let [drawnFor, isEdited] = ["", false];
  function follow() {
    const now = desk.board && JSON.stringify([desk.board, desk.teams], withoutAdjusted);
    if (!now || now === drawnFor || isEdited || content.contains(document.activeElement)) return;
    drawnFor = now;
    draw();
  }
  content.oninput = () => (isEdited = true);
  content.onsubmit = () => (isEdited = false);
  follow();
  desk.onRefresh(follow);
  return panel("The whole event", content, forTeams);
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
