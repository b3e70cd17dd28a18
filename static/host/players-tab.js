// @ts-check
// The players' tab: add players from a list or a file, and find one to change.

import { el } from "../common/dom.js";
import { panel } from "./controls.js";
import { importForm } from "./importing.js";
import { playerPicker } from "./picker.js";
import { editPlayer } from "./player.js";

/** @param {any} desk */
export function playersTab(desk) {
  const picker = playerPicker(desk, { label: "Find", onPick: ({ player }) => editPlayer(desk, player) });
  const team = desk.event?.teams ? "set their team, or to " : "";
  const advice = el("p.muted", {}, `Tap a player to ${team}correct, rename, ban, remove or merge them.`);
  return [
    panel("Add players", importForm(desk, { roster: true }).element),
    panel("Roster", advice, picker.element),
  ];
}
