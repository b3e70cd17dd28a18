// @ts-check
// A box that finds a player by id or name, for opening their page or for merging another into them.

import { el, setText } from "../common/dom.js";
import { throttled } from "../common/throttle.js";
import { button, field, input, list } from "./controls.js";
import { explain } from "./refusals.js";

/** @import { Client } from "../client.js" */
/** @import { Line } from "./roster.js" */

/** @typedef {(text: string) => Promise<{players: Line[], more: boolean}>} Find */

const SEARCH_EVERY = 250;

/**
 * Searches every board that the client's token hosts.
 * @param {Client} client
 * @returns {Find}
 */
export const findAnywhere = (client) => (q) => client.request("GET", "/v1/players/search", { query: { q } });

/** A name with its id, which tells namesakes apart. @param {Line} line */
export const nameAndId = ({ player, name }) => (name && name !== player ? `${name} (${player})` : player);

/**
 * @param {string} label
 * @param {Find} find
 * @param {(line: Line) => unknown} onPick
 */
export function playerSearch(label, find, onPick) {
  const oninput = throttled(search, SEARCH_EVERY);
  const box = input({ type: "search", placeholder: "A name or an id", dir: "auto", maxlength: 100, oninput });
  const [matches, note] = [list(draw, ""), el("p.muted", { role: "status" })];
  matches.element.classList.add("choices");
  matches.element.hidden = true;

  /** @param {Line} line */
  function draw(line) {
    const choice = button(el("bdi", {}, nameAndId(line)), () => onPick(line), { class: "choice" });
    return el("li", {}, choice);
  }

  /** @param {string} text @returns {Promise<[Line[], string]>} */
  async function playersAndNote(text) {
    if (!text) return [[], ""];
    try {
      const { players, more } = await find(text);
      if (!players.length) return [[], "Nobody has that name or id."];
      return [players, more ? "There are more: type more of the name." : ""];
    } catch (error) {
      return [[], explain(/** @type {Error} */ (error))];
    }
  }

  async function search() {
    const text = box.value.trim();
    const [players, words] = await playersAndNote(text);
    if (text !== box.value.trim()) return;
    matches.show(players);
    matches.element.hidden = !players.length;
    setText(note, words);
    // The box may be the last thing in sight, as at the foot of a dialog.
    if (text) (players.length ? matches.element.firstElementChild : note).scrollIntoView({ block: "nearest" });
  }

  return el("div.stack", {}, field(label, box), matches.element, note);
}
