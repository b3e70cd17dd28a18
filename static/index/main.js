// The front page: a card for each public board, with its top three live.

import { Client } from "../client.js";
import { addressWith, option } from "../common/address.js";
import { byId, el, fill, setText } from "../common/dom.js";
import { counted, titleOf } from "../common/format.js";
import { Standings } from "../common/standings.js";
import "../common/theme.js";

const BOARDS_ON_A_PAGE = 24;
const LOOK_AGAIN_AFTER = 3000;
const client = new Client();

function card(board) {
  const standings = new Standings(el("div.compact"), { label: `Top three of ${titleOf(board)}` });
  const summary = el("p.muted");
  standings.configure(board);
  client.watch({ board: board.board, view: "top", limit: 3 }, (view) => {
    standings.show(view);
    setText(summary, counted(view.total, "player") + (view.frozen ? " · frozen" : ""));
  });
  const link = el("a", { href: `b/${encodeURIComponent(board.board)}` }, el("bdi", {}, titleOf(board)));
  return el("article.panel", {}, el("h2", {}, link), summary, standings.element);
}

async function load() {
  try {
    const query = { limit: BOARDS_ON_A_PAGE, after: option("after") };
    const { boards, next } = await client.request("GET", "/v1/boards", { query });
    fill(byId("boards"), boards.map(card));
    Object.assign(byId("more"), { hidden: !next, href: addressWith({ after: next }) });
    setText(byId("notice"), boards.length ? "" : "No public boards yet. The first will appear here.");
    if (boards.length) return;
  } catch (error) {
    setText(byId("notice"), error.message);
  }
  setTimeout(load, LOOK_AGAIN_AFTER);
}

load();
