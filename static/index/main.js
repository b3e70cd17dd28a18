// The front page: a card for each public board or event, with its top three live, and one for each family.

import { Client } from "../client.js";
import { addressWith, option } from "../common/address.js";
import { byId, el, fill, setText } from "../common/dom.js";
import { isEvent } from "../common/event.js";
import { counted, nounOf, titleOf } from "../common/format.js";
import { boardsIn } from "../common/grouping.js";
import { Standings } from "../common/standings.js";
import { isLasting } from "../common/story.js";
import "../common/theme.js";
import { readPage } from "./paging.js";

const NAMED_IN_A_FAMILY = 3;
const LOOK_AGAIN_AFTER = 5000;
const client = new Client();
const cards = new Map();

function addCard(name) {
  const standings = new Standings(el("div.compact"), { label: `Top three of ${name}` });
  const [title, summary] = [el("bdi"), el("p.muted")];
  const link = el("a", { href: `b/${encodeURIComponent(name)}` }, title);
  let noun, rounds;
  const showTop = (view) => {
    standings.show(view);
    const notes = [counted(view.total, noun), rounds, view.frozen && "frozen", view.stale && "delayed"];
    setText(summary, notes.filter(Boolean).join(" · "));
  };
  const card = {
    element: el("article.panel", {}, el("h2", {}, link), summary, standings.element),
    stop: client.watch({ board: name, view: "top", limit: 3 }, showTop, (error) => {
      if (isLasting(error)) removeCard(name);
    }),
    configure({ board }) {
      rounds = isEvent(board) && counted(board.sources.length, "round");
      noun = nounOf(board);
      setText(title, titleOf(board));
      standings.element.setAttribute("aria-label", `Top three of ${titleOf(board)}`);
      standings.configure({ ...board, sources: [] });
    },
  };
  cards.set(name, card);
  return card;
}

function addFamilyCard(family) {
  const names = el("ul.members");
  const link = el("a", { href: addressWith({ family, after: "" }) }, family);
  const card = {
    element: el("article.panel", {}, el("h2", {}, link), el("p.muted", {}, "A family of boards"), names),
    stop() {},
    configure(item) {
      const titles = boardsIn(item).map(titleOf);
      if (titles.length > NAMED_IN_A_FAMILY) titles.splice(NAMED_IN_A_FAMILY, Infinity, "and more");
      fill(
        names,
        titles.map((title) => el("li", {}, el("bdi", {}, title))),
      );
    },
  };
  cards.set(family, card);
  return card;
}

function removeCard(name) {
  cards.get(name).stop();
  cards.get(name).element.remove();
  cards.delete(name);
}

/** Cards that stay are not moved, so that a focused link keeps its focus. */
function showItems(items) {
  const names = items.map((item) => item.family ?? item.board.board);
  for (const name of cards.keys()) if (!names.includes(name)) removeCard(name);
  items.forEach((item, i) => {
    const card = cards.get(names[i]) ?? (item.family ? addFamilyCard : addCard)(names[i]);
    card.configure(item);
    if (!card.element.isConnected) byId("boards").insertBefore(card.element, byId("boards").children[i]);
  });
}

async function load() {
  try {
    const { items, next } = await readPage(client, option("after"), option("family"));
    showItems(items);
    Object.assign(byId("more"), { hidden: !next, href: addressWith({ after: next }) });
    setText(byId("notice"), items.length ? "" : "No public boards yet. The first will appear here.");
  } catch (error) {
    setText(byId("notice"), error.message);
  }
}

async function keepLoading() {
  if (!document.hidden || !cards.size) await load();
  setTimeout(keepLoading, LOOK_AGAIN_AFTER);
}

if (option("family")) setText(document.querySelector("h1"), option("family"));
keepLoading();
