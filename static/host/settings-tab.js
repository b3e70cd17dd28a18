// @ts-check
// The settings tab: the board's settings, or those of an event and of its open round; webhooks; deleting.

import { el, fill } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { button, checkbox, form, input, panel, toast } from "./controls.js";
import { deleteEventButton, eventPanel } from "./event-settings.js";
import { addsUpScores, saveSettings } from "./recounting.js";
import { settingsFields } from "./settings.js";
import { webhooksPanel } from "./webhooks.js";

/** @import { Board } from "../common/types.js" */

/** @param {any} desk */
function settingsForm(desk) {
  const fields = el("div.stack");
  /** @type {() => Record<string, unknown>} */
  let changes;
  let [drawnFor, isEdited] = ["", false];
  const everyRound = input({ type: "checkbox", checked: desk.event && addsUpScores(desk.event) });
  const reach = everyRound.checked
    ? el("p.muted", {}, "The rounds' scores add up, so a change to how scores count holds in every round.")
    : desk.shared.prefix && checkbox("A change to how scores count holds in every round", everyRound);

  /** @param {Board} board */
  function draw(board) {
    /** @returns {HTMLDetailsElement[]} */
    const folds = () => [...fields.querySelectorAll("details")];
    const wasOpen = folds().map(({ open }) => open);
    const settings = settingsFields(board);
    [changes, drawnFor, isEdited] = [settings.changes, JSON.stringify(board), false];
    settings.setForRound(Boolean(desk.event));
    settings.watching.hidden = Boolean(desk.event);
    const [title, counting, ...others] = settings.elements;
    fill(fields, title, counting, reach, others);
    folds().forEach((fold, i) => (fold.open = wasOpen[i]));
  }

  async function save() {
    const saved = await saveSettings(desk, changes(), everyRound.checked);
    if (!saved) return;
    draw((desk.board = saved));
    toast("Settings saved.");
  }

  draw(desk.board);
  fields.oninput = () => (isEdited = true);
  desk.onRefresh(() => {
    const isInUse = isEdited || fields.contains(document.activeElement);
    if (!isInUse && JSON.stringify(desk.board) !== drawnFor) draw(desk.board);
  });
  return form("Save settings", save, fields);
}

/** @param {any} desk */
function deleteButton(desk) {
  async function remove() {
    if (!confirm(`Delete “${titleOf(desk.board)}” and all its scores? This cannot be undone.`)) return;
    await desk.call("DELETE", "");
    location.assign("host");
  }
  return button("Delete this board", remove, { class: "danger" });
}

/** @param {any} desk */
export function settingsTab(desk) {
  const { event } = desk;
  const inherited = event && el("p.muted", {}, "The next round starts with these, but without the clock.");
  return [
    event && eventPanel(event),
    panel(event ? "This round" : "Settings", inherited, settingsForm(desk)),
    webhooksPanel(event ?? desk),
    panel("When it is all over", event ? deleteEventButton(event) : deleteButton(desk)),
  ];
}
