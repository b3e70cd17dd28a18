// @ts-check
// The results on a player's page: a row for each board, whose details are read only once it is opened.

import { partText, shownSources } from "../common/details.js";
import { el, fill, setText } from "../common/dom.js";
import { counted, formatNumber, formatResult, longRank, titleOf } from "../common/format.js";
import { boardsIn } from "../common/grouping.js";
import { deskAddress } from "./addresses.js";
import { adjustmentsSection } from "./adjustments.js";
import { attemptsSection } from "./attempts.js";
import { button, field, input } from "./controls.js";
import { explain } from "./refusals.js";
import { tierForm } from "./tier-field.js";

/** @import { Item } from "../common/grouping.js" */
/** @import { Board } from "../common/types.js" */
/** @import { PlayerFile, Standing } from "./player-file.js" */

const AT_FIRST = 10;

/** @param {Item} item @returns {string[]} */
const namesIn = (item) =>
  "family" in item
    ? [item.family, ...item.items.flatMap(namesIn)]
    : [item.board, ...item.parts].map(({ board }) => board);

/** @type {(term: string, ...value: unknown[]) => HTMLElement} */
const fact = (term, ...value) => el("p", {}, el("span.muted", {}, `${term}: `), ...value);

/**
 * @param {Board} board
 * @param {Standing} standing
 */
function partsOf(board, standing) {
  const { parts = {}, dropped = [] } = standing;
  const sources = shownSources({ ...board, adjusted: true });
  const titles = new Map(sources.map((each) => [each.board, titleOf(each)]));
  const chips = Object.keys(parts).map((source) => {
    const value = el(dropped.includes(source) ? "s" : "strong", {}, partText(board, standing, source));
    return el("li", {}, el("bdi", {}, titles.get(source) ?? source), " ", value);
  });
  return el("ul.chips", { "aria-label": "Parts" }, chips);
}

/**
 * @param {PlayerFile} file
 * @param {Board} board
 * @param {string} href The address of its desk.
 * @param {() => Promise<void>} onChange
 */
function boardRow(file, board, href, onChange) {
  const [own, { player }] = [file.on(board.board), file];
  const [place, score, facts] = [el("small.muted"), el("b"), el("div.stack")];
  const nextTier = el("div");
  const summary = el("summary", {}, el("span.words", {}, el("bdi", {}, titleOf(board)), place), score);
  const inside = el("div.inside.stack");
  const element = el("details.result", { "data-board": board.board, ontoggle: show }, summary, inside);
  /** @type {ReturnType<typeof attemptsSection> | undefined} */
  let attempts;
  const adjustments = board.from && adjustmentsSection(own.client, board, player, onChange);

  /** @param {Standing | null | undefined} standing */
  async function showDetails(standing) {
    if (!inside.firstChild) {
      if (!board.from) attempts = attemptsSection(own, player, standing?.name ?? player, onChange);
      const link = el("a", { href }, "Open this board");
      fill(inside, facts, board.league && nextTier, attempts?.element, adjustments?.element, link);
    }
    if (adjustments) {
      adjustments.element.hidden = !standing;
      fill(facts, standing && partsOf(board, standing));
      return standing && adjustments.read();
    }
    const [line, seat] = await Promise.all([
      own.lineOf(player),
      board.league && own.call("GET", "/league", { query: { player } }),
      attempts?.read(),
    ]);
    // The page is read again every few seconds, which must not cost the host their choice.
    if (board.league && !nextTier.firstChild)
      fill(nextTier, tierForm(own, player, board.league.tiers, seat.next_tier));
    const inCohort = seat?.league && `, #${seat.league.rank} in their cohort`;
    fill(
      facts,
      Boolean(line?.groups?.length) && fact("Groups", el("bdi", {}, line?.groups?.join(", "))),
      seat?.tier && fact("Tier", el("bdi", {}, seat.tier), inCohort),
    );
  }

  async function show() {
    const standing = file.standings.get(board.board);
    const alias = standing?.name && file.names().length > 1 ? `, as ${standing.name}` : "";
    setText(
      place,
      standing ? `${longRank(standing)} of ${formatNumber(standing.total)}${alias}` : "not ranked",
    );
    setText(score, standing ? formatResult(/** @type {any} */ (standing), board) : "");
    if (element.open)
      await showDetails(standing).catch((error) => fill(facts, el("p.problem", {}, explain(error))));
  }

  return { element, show };
}

/**
 * @param {PlayerFile} file
 * @param {() => Promise<void>} onChange
 */
export function playerResults(file, onChange) {
  /**
   * Rows outlast a redrawing, so those that are open stay open.
   * @type {Map<string, ReturnType<typeof boardRow>>}
   */
  const rows = new Map();
  /** The families whose boards are all on show; "" stands for the list itself. @type {Set<string>} */
  const unfolded = new Set();
  const box = input({ type: "search", dir: "auto", oninput: draw });
  const [filter, content] = [field("Find a board", box), el("div.stack")];
  /** @type {string | undefined} */
  let drawnFor;

  /** @param {Board} board */
  function rowOf(board, href = deskAddress(board.board)) {
    let row = rows.get(board.board);
    if (!row) {
      rows.set(board.board, (row = boardRow(file, board, href, onChange)));
      row.show();
    }
    return row.element;
  }

  /** @param {Item} item @returns {boolean} */
  function isWanted(item) {
    if ("family" in item) return item.items.some(isWanted);
    const text = box.value.trim().toLowerCase();
    return [item.board, ...item.parts].some((each) =>
      `${each.board}\n${titleOf(each)}`.toLowerCase().includes(text),
    );
  }

  /** @param {Item} item @returns {HTMLElement} */
  function drawItem(item) {
    if ("board" in item) {
      const parts = item.parts.map((part) => rowOf(part, deskAddress(item.board.board, part.board)));
      return el("div", {}, rowOf(item.board), parts.length > 0 && el("div.inside", {}, parts));
    }
    const size = el("small.muted", {}, ` ${counted(boardsIn(item).length, "board")}`);
    return el(
      "div",
      {},
      el("h3", {}, item.family, size),
      el("div.inside", {}, drawItems(item.items, item.family)),
    );
  }

  /**
   * @param {Item[]} items
   * @param {string} family
   */
  function drawItems(items, family) {
    const wanted = items.filter(isWanted);
    if (unfolded.has(family) || wanted.length <= AT_FIRST) return wanted.map(drawItem);
    const unfold = () => {
      unfolded.add(family);
      draw();
    };
    return [
      ...wanted.slice(0, AT_FIRST).map(drawItem),
      button(`Show all ${formatNumber(wanted.length)}`, unfold),
    ];
  }

  function draw() {
    const [drawn, focused] = [drawItems(file.items, ""), document.activeElement];
    const none = file.items.length ? "They are on no such board." : "They have no results.";
    fill(content, drawn.length ? drawn : el("p.muted", {}, none));
    if (focused instanceof HTMLElement && content.contains(focused)) focused.focus({ preventScroll: true });
  }

  function show() {
    filter.hidden = file.standings.size <= AT_FIRST && !box.value;
    const [drawnBefore, layout] = [[...rows.values()], String(file.items.flatMap(namesIn))];
    if (layout !== drawnFor) draw();
    drawnFor = layout;
    return Promise.all(drawnBefore.map((row) => row.show()));
  }

  return { element: el("div.stack.results", {}, filter, content), show };
}
