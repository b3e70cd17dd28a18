// @ts-check
// Rename, ban, unban and remove a player, on one board or on all the boards of a prefix.

import { el } from "../common/dom.js";
import { reaches } from "../common/patterns.js";
import { BoardSet } from "./board-set.js";
import { field, form, input } from "./controls.js";

/** @import { Line } from "./roster.js" */

/**
 * A small button beside the words that explain it.
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} words
 */
export function sideAction(label, action, words) {
  const sheet = form(label, action, el("p.muted", {}, words));
  sheet.className = "side-action";
  sheet.querySelector("button").className = "danger";
  return sheet;
}

/** @param {string} prefix */
export const familyInWords = (prefix) => (prefix === "*" ? "every board" : `every board of ${prefix}`);

/**
 * The widest family around `boards` that bans the player, of those that the token hosts.
 * @param {BoardSet} boards
 * @param {string} player
 */
async function banningFamily({ client, pattern }, player) {
  /** @type {{families?: string[]}} */
  const { families = [] } = await client.request("GET", "/v1/players", { query: { player } });
  const { boards: hosted } = await client.request("GET", "/v1/session");
  const around = families.filter((prefix) => reaches([prefix], pattern) && reaches(hosted, prefix));
  for (const prefix of around.sort((a, b) => a.length - b.length)) {
    const family = new BoardSet(client, prefix, familyInWords(prefix));
    if (prefix !== pattern && (await family.lineOf(player))?.banned) return family;
  }
}

/**
 * A family's ban can be lifted only on the whole family, so the host is asked first.
 * @param {BoardSet} boards
 * @param {string} player
 * @param {string} who
 * @returns {Promise<boolean>} False if the host has said no.
 */
export async function liftBan(boards, player, who) {
  try {
    await boards.call("DELETE", "/bans", { query: { player } });
    return true;
  } catch (error) {
    if (/** @type {any} */ (error).code !== "conflict") throw error;
    const family = await banningFamily(boards, player);
    const beyondReach = `${who} is banned on more boards than your link reaches. Ask whoever hosts them all.`;
    if (!family) throw new Error(beyondReach, { cause: error });
    return (
      confirm(`${who} is banned on ${family.inWords}. Lift the ban there?`) && liftBan(family, player, who)
    );
  }
}

/**
 * @param {BoardSet} boards
 * @param {Line} line
 * @param {string} who
 * @param {(done: string) => Promise<void>} onChange
 */
export function playerActions(boards, { player, name, banned }, who, onChange) {
  const box = input({ value: name || player, required: true, dir: "auto" });

  /** @type {(done: string, method: string, route: string, options: object) => Promise<void>} */
  const change = (done, method, route, options) =>
    boards.call(method, route, options).then(() => onChange(done));
  const rename = () => change("renamed", "POST", "/players", { body: [{ player, name: box.value.trim() }] });
  const ban = () => change("banned", "POST", "/bans", { body: { player } });
  const unban = async () => (await liftBan(boards, player, who)) && onChange("unbanned");
  const remove = () =>
    confirm(`Remove ${who} and all their results from ${boards.inWords}? This cannot be undone.`) &&
    change("removed", "DELETE", "/players", { query: { player, roster: true } });

  return [
    form("Rename", rename, field("Name", box)),
    banned
      ? sideAction("Unban", unban, "Lifting the ban puts their results back.")
      : sideAction("Ban", ban, `A ban takes them off ${boards.inWords} until you lift it.`),
    sideAction("Remove", remove, "For a player who was added by mistake."),
  ];
}
