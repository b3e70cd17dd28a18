// @ts-check
// The settings tab: the board's settings, or those of an event and of its open round; webhooks; deleting.

import { el, fill } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { button, form, panel, toast } from "./controls.js";
import { deleteEventButton, eventPanel } from "./event-settings.js";
import { settingsFields } from "./settings.js";
import { webhooksPanel } from "./webhooks.js";

/** @import { Board } from "../common/types.js" */

/** @param {any} desk */
function settingsForm(desk) {
  const fields = el("div.stack");
  /** @type {() => object} */
  let changes;
  let [drawnFor, isEdited] = ["", false];

  /** @param {Board} board */
  function draw(board) {
    /** @returns {HTMLDetailsElement[]} */
    const folds = () => [...fields.querySelectorAll("details")];
    const wasOpen = folds().map(({ open }) => open);
    const settings = settingsFields(board);
    [changes, drawnFor, isEdited] = [settings.changes, JSON.stringify(board), false];
    settings.setForRound(Boolean(desk.event));
    settings.watching.hidden = Boolean(desk.event);
    fill(fields, settings.elements);
    folds().forEach((fold, i) => (fold.open = wasOpen[i]));
  }

  async function save() {
    desk.board = await desk.call("PUT", "", { body: changes() });
    draw(desk.board);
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
