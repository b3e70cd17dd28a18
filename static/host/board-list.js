// @ts-check
// The boards that a token reaches: reading them, and listing them with each event and family as one item.

import { el, fill } from "../common/dom.js";
import { isEvent } from "../common/event.js";
import { counted, titleOf } from "../common/format.js";
import { boardsIn } from "../common/grouping.js";
import { reaches } from "../common/patterns.js";
import { deskAddress } from "./addresses.js";

/** @import { Item } from "../common/grouping.js" */
/** @import { Board } from "../common/types.js" */

const MOST_BOARDS = 10_000;
/** Puts level-2 before level-10. */
const { compare } = new Intl.Collator(undefined, { numeric: true });

/** @param {any} account */
export async function readBoards({ client, session }) {
  const [boards, families] = [/** @type {Board[]} */ ([]), /** @type {string[]} */ ([])];
  let after;
  while (after !== null && boards.length < MOST_BOARDS) {
    /** @type {{boards: Board[], families?: string[], next: string | null}} */
    const page = await client.request("GET", "/v1/boards", { query: { after } });
    boards.push(...page.boards.filter(({ board }) => reaches(session.boards, board)));
    families.push(...(page.families ?? []));
    after = page.next;
  }
  return { boards: boards.sort((a, b) => compare(a.board, b.board)), families };
}

/** @param {Item} item @returns {HTMLElement} */
function draw(item) {
  if ("board" in item) {
    const { board } = item;
    const rounds = isEvent(board) && el("small.muted", {}, ` ${counted(board.sources?.length, "round")}`);
    return el("a.choice", { href: deskAddress(board.board) }, el("bdi", {}, titleOf(board)), rounds);
  }
  const size = el("small.muted", {}, ` ${counted(boardsIn(item).length, "board")}`);
  const summary = el("summary.choice", {}, item.family, size);
  const inside = el("div.inside");
  const ontoggle = () => inside.firstChild ?? fill(inside, boardList(item.items));
  return el("details.family", { ontoggle }, summary, inside);
}

/** @param {Item[]} items */
export function boardList(items) {
  const rows = items.map((item) => el("li", {}, draw(item)));
  return el("ul.list", {}, rows.length ? rows : el("li.muted", {}, "No boards yet."));
}
