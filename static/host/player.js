// The host's dialog for one player: correct their score, rename them, ban or unban them.

import { el, nameOf } from "../common/dom.js";
import { button, field, form, input, toast } from "./controls.js";
import { resultFields } from "./score-field.js";

async function entryOf(desk, player) {
  try {
    return await desk.call("GET", "/rank", { query: { player } });
  } catch (error) {
    if (error.code !== "unranked") toast(`⚠ ${error.message}`);
    return null;
  }
}

export async function editPlayer(desk, player) {
  const entry = await entryOf(desk, player);
  const line = { ...desk.lookUp(player), ...entry };
  const name = input({ value: line.name || player, required: true, dir: "auto" });
  const result = entry && resultFields(desk.board, "Correct result", entry);

  const finish = async (done, ...request) => {
    await desk.change(...request);
    dialog.close();
    toast(nameOf(line), ` ${done}.`);
  };
  const correct = () => finish("corrected", "POST", "/corrections", { body: { player, ...result.read() } });
  const rename = () => finish("renamed", "POST", "/players", { body: [{ player, name: name.value.trim() }] });
  const ban = () => finish("banned", "POST", "/bans", { body: { player } });
  const unban = () => finish("unbanned", "DELETE", "/bans", { query: { player } });

  const dialog = el(
    "dialog.panel.stack",
    { "aria-label": line.name || player, onclose: () => dialog.remove() },
    el(
      "div.chosen",
      {},
      el("strong", {}, nameOf(line)),
      button("Close", () => dialog.close()),
    ),
    result && form("Correct", correct, result.elements),
    form("Rename", rename, field("Name", name)),
    line.banned
      ? form("Unban", unban, el("p.muted", {}, "Lifting the ban puts their results back."))
      : form("Ban", ban, el("p.muted", {}, "A ban takes them off the board until you lift it.")),
  );
  document.body.append(dialog);
  dialog.showModal();
}
