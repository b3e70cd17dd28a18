// @ts-check
// The server lists boards and the front page lists items, so one page here may take several of the server's.

import { boardsIn, grouped } from "../common/grouping.js";
import { reaches } from "../common/patterns.js";

/** @import { Client } from "../client.js" */
/** @import { Board } from "../common/types.js" */

const ITEMS_ON_A_PAGE = 24;
const BOARDS_AT_A_TIME = 100;
/** Sorts after every character of a board's name. */
const LAST = "~";

/**
 * @param {Client} client
 * @param {string | undefined} start The page begins after this name.
 * @param {string} opened The family whose boards are listed.
 */
export async function readPage(client, start, opened = "*") {
  const [boards, families] = [/** @type {Board[]} */ ([]), /** @type {string[]} */ ([])];

  /**
   * A family is one card however many boards it has, so the rest of them need not be read.
   * @param {string} name
   */
  function past(name) {
    const [widest] = families.filter((prefix) => reaches([prefix], name)).sort((a, b) => a.length - b.length);
    if (!widest) return name;
    // The boards of `s2*` do not all stand together: `s3` comes between `s2-final` and `s20`.
    const stem = widest.slice(0, -1);
    const rest = /\d$/.test(stem) ? name.slice(stem.length).match(/^\d*\D/)?.[0] : "";
    return rest === undefined ? name : stem + rest + LAST;
  }

  for (let after = start; ;) {
    const query = { after, family: opened, order: "natural", limit: BOARDS_AT_A_TIME };
    /** @type {{boards: Board[], families?: string[], next: string | null}} */
    const page = await client.request("GET", "/v1/boards", { query });
    boards.push(...page.boards);
    families.push(...(page.families ?? []).filter((prefix) => !reaches([prefix], opened)));
    const items = grouped(boards, families);
    if (items.length > ITEMS_ON_A_PAGE) {
      const last = boards[boards.indexOf(boardsIn(items[ITEMS_ON_A_PAGE])[0]) - 1];
      return { items: items.slice(0, ITEMS_ON_A_PAGE), next: past(last.board) };
    }
    if (!page.next) return { items, next: null };
    after = past(page.next);
  }
}
