// @ts-check
// Two ids, one person: the host picks the other player, reads what will happen, and confirms.

import { el, fill } from "../common/dom.js";
import { form } from "./controls.js";
import { nameAndId, playerSearch } from "./player-search.js";

/** @import { BoardSet } from "./board-set.js" */
/** @import { Find } from "./player-search.js" */
/** @import { Line } from "./roster.js" */

/**
 * @param {BoardSet} boards The merge is kept to these, since a bib may be someone else's in another event.
 * @param {Line} giver
 * @param {Find} find
 * @param {(taker: Line) => unknown} onMerged
 */
export function mergeSection(boards, giver, find, onMerged) {
  const question = el("div");

  /** @type {Find} */
  async function findOthers(text) {
    const { players, more } = await find(text);
    return { players: players.filter(({ player }) => player !== giver.player), more };
  }

  /** @param {Line} taker */
  async function merge(taker) {
    const body = { from: giver.player, into: taker.player, boards: [boards.pattern] };
    await boards.client.request("POST", "/v1/players/merge", { body }).catch((/** @type {any} */ error) => {
      if (error.code !== "banned") throw error;
      throw new Error("One of the two is banned, so nothing was merged. Lift that ban first.", {
        cause: error,
      });
    });
    await onMerged(taker);
  }

  /** @param {Line} found */
  async function ask(found) {
    // The search may have found the id under the name that it has on other boards.
    const taker = { ...found, name: (await boards.lineOf(found.player))?.name ?? found.name };
    const [from, into] = [giver, taker].map((line) => () => el("strong", {}, el("bdi", {}, nameAndId(line))));
    const words = [
      ["On ", el("bdi", {}, boards.inWords), ", every score of ", from(), " becomes a score of ", into()],
      [
        ", and ",
        from(),
        " leaves the roster. Standings that are final stay as they are. This cannot be undone.",
      ],
    ];
    const sheet = form("Merge them", () => merge(taker), el("p.question", {}, words.flat()));
    fill(question, sheet);
    sheet.scrollIntoView({ block: "nearest" });
  }

  const search = playerSearch("The player who stays", findOthers, ask);
  search.addEventListener("input", () => fill(question));
  const summary = el("summary", {}, "Merge into another player");
  const advice = el("p.muted", {}, "For one person who is here twice, as after a misspelt name.");
  return el("details.merge", {}, summary, el("div.stack", {}, advice, search, question));
}
