// The front page: a card for each public board, with its top three live.

import { Client } from "../client.js";
import { addressWith, option } from "../common/address.js";
import { byId, el, setText } from "../common/dom.js";
import { eventOf, within } from "../common/event.js";
import { counted, nounOf, titleOf } from "../common/format.js";
import { Standings } from "../common/standings.js";
import { isLasting } from "../common/story.js";
import "../common/theme.js";

const BOARDS_ON_A_PAGE = 24;
const LOOK_AGAIN_AFTER = 5000;
const client = new Client();
const cards = new Map();

function addCard(name) {
  const standings = new Standings(el("div.compact"), { label: `Top three of ${name}` });
  const [title, summary] = [el("bdi"), el("p.muted")];
  const link = el("a", { href: `b/${encodeURIComponent(name)}` }, title);
  let noun;
  const showTop = (view) => {
    standings.show(view);
    const notes = [counted(view.total, noun), view.frozen && "frozen", view.stale && "delayed"];
    setText(summary, notes.filter(Boolean).join(" · "));
  };
  const card = {
    element: el("article.panel", {}, el("h2", {}, link), summary, standings.element),
    stop: client.watch({ board: name, view: "top", limit: 3 }, showTop, (error) => {
      if (isLasting(error)) removeCard(name);
    }),
    configure(board) {
      noun = nounOf(board);
      setText(title, titleOf(board));
      standings.element.setAttribute("aria-label", `Top three of ${titleOf(board)}`);
      standings.configure({ ...board, sources: [] });
    },
  };
  cards.set(name, card);
  return card;
}

function removeCard(name) {
  cards.get(name).stop();
  cards.get(name).element.remove();
  cards.delete(name);
}

/** Cards that stay are not moved, so that a focused link keeps its focus. */
function showBoards(boards) {
  for (const name of cards.keys()) if (!boards.some(({ board }) => board === name)) removeCard(name);
  boards.forEach((board, i) => {
    const card = cards.get(board.board) ?? addCard(board.board);
    card.configure(within(board, eventOf(board.board, boards)));
    if (!card.element.isConnected) byId("boards").insertBefore(card.element, byId("boards").children[i]);
  });
}

async function load() {
  try {
    const query = { limit: BOARDS_ON_A_PAGE, after: option("after") };
    const { boards, next } = await client.request("GET", "/v1/boards", { query });
    showBoards(boards);
    Object.assign(byId("more"), { hidden: !next, href: addressWith({ after: next }) });
    setText(byId("notice"), boards.length ? "" : "No public boards yet. The first will appear here.");
  } catch (error) {
    setText(byId("notice"), error.message);
  }
}

async function keepLoading() {
  if (!document.hidden || !cards.size) await load();
  setTimeout(keepLoading, LOOK_AGAIN_AFTER);
}

keepLoading();
