// @ts-check
// A search box over a grid of players, for scoring one or for changing one.

import { el, setAttribute, setText } from "../common/dom.js";
import { counted, formatNumber } from "../common/format.js";
import { button, field, input, list } from "./controls.js";
import { isCalled, MOST_PLAYERS } from "./roster.js";
import { meaningOfTick, whoHasScored } from "./scored.js";

/** @typedef {import("./roster.js").Line} Line */

const AT_FIRST = 60;
const CUT = ` Only the first ${formatNumber(MOST_PLAYERS)} are listed: type a name to find anyone with a score.`;

/**
 * `forScoring` leaves out the banned, ticks those who have a score, and offers to add a name that nobody has.
 * @param {any} desk
 * @param {{label: string, forScoring?: boolean, onPick: (line: Line) => unknown}} options
 */
export function playerPicker(desk, { label, forScoring = false, onPick }) {
  /** @type {import("./roster.js").Roster} */
  const roster = desk.roster;
  const box = input({ type: "search", placeholder: "Type a name, or tap one", dir: "auto", oninput: search });
  const choices = list(draw, "");
  const count = el("p.muted");
  const more = button("Show more", () => {
    limit *= 4;
    show();
  });
  let limit = AT_FIRST;
  /** Players whom the server found and the roster lacks: the newest, and the tail of a very large board. */
  let found = /** @type {Line[]} */ ([]);
  /** Whom Enter picks. @type {Line | undefined} */
  let likeliest;
  /** @type {Set<string>} */
  let scored = new Set();
  let [askedAbout, askings] = ["", 0];

  /** @param {Line & {shown: string}} line */
  function draw(line) {
    const name = el("bdi", {}, line.shown);
    const team = !forScoring && desk.event?.teams && el("small.muted.team", {}, line.team ?? "no team");
    const words = line.isNew
      ? ["Add “", name, "” as a new player"]
      : [name, line.banned && el("small.muted", {}, " banned"), team];
    const choice = button(words, () => onPick(line), { class: line.isNew ? "choice new" : "choice" });
    if (!line.isNew) choice.value = line.player;
    return el("li", {}, choice);
  }

  /** Ticks are set in place, since a button that is drawn again would lose the tap that is coming down on it. */
  function tick() {
    for (const choice of choices.element.querySelectorAll("button"))
      setAttribute(choice, "aria-description", scored.has(choice.value) ? "has a score" : null);
  }

  /** @param {boolean} isDue Otherwise the server is asked only if other players are on show now. */
  async function updateTicks(isDue) {
    tick();
    const players = [...choices.element.querySelectorAll("button[value]")].map(({ value }) => value);
    if (!isDue && askedAbout === players.join()) return;
    askedAbout = players.join();
    const asking = ++askings;
    const found = await whoHasScored(desk, players).catch(() => scored);
    if (asking !== askings) return;
    scored = found;
    tick();
  }

  /**
   * @param {string} text
   * @param {Line[]} leftOut The banned players who match.
   */
  function whyNobody(text, leftOut) {
    if (!roster.isLoaded) return "Loading…";
    if (leftOut.length) return `${roster.label(leftOut[0])} is banned. A host can lift the ban in Players.`;
    if (text) return "Nobody has that name.";
    return `Nobody is on the roster yet.${forScoring ? " Type a name to add a player." : ""}`;
  }

  function show(isDue = false) {
    const text = box.value.trim();
    const matches = new Map(
      [...roster.matching(text), ...found].map(({ player, name }) => {
        return [player, { name, ...roster.lookUp(player) }];
      }),
    );
    const exact = text ? [...matches.values()].filter((line) => isCalled(line, text)) : [];
    const ordered = [...new Set([...exact, ...matches.values()])];
    const offered = ordered.filter(({ banned }) => !(banned && forScoring));
    const isNew = forScoring && roster.isLoaded && text && !exact.length;
    const newcomer = isNew ? [{ player: roster.idFor(text), name: text, shown: text, isNew: true }] : [];
    const shown = offered.slice(0, limit).map((line) => ({ ...line, shown: roster.label(line, text) }));
    choices.show([...shown, ...newcomer], whyNobody(text, ordered));
    if (forScoring) updateTicks(isDue);

    // Enter must not guess between namesakes, or pick a neighbour of the banned player who was meant.
    const isClear = text && exact.length < 2 && (!exact.length || exact[0] === offered[0]);
    likeliest = isClear ? offered[0] : undefined;
    more.hidden = shown.length === offered.length;
    const part = more.hidden ? "" : `Showing ${formatNumber(shown.length)} of `;
    const isObvious = forScoring && more.hidden && !roster.isCut;
    const size = isObvious ? "" : `${part}${counted(offered.length, "player")}.${roster.isCut ? CUT : ""}`;
    setText(count, `${size} ${forScoring && shown.length ? meaningOfTick(desk) : ""}`.trim());
  }

  async function search() {
    const q = box.value.trim();
    [found, limit] = [[], AT_FIRST];
    show();
    if (!q) return;
    const { entries = [] } = await desk.call("GET", "/search", { query: { q } }).catch(() => ({}));
    if (q !== box.value.trim()) return;
    found = entries;
    show();
  }

  box.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.isComposing || !likeliest) return;
    event.preventDefault();
    choices.element.querySelector("button").click();
  };
  choices.element.classList.add("choices");
  desk.onRefresh(() => show(true));
  show();
  const reset = () => {
    box.value = "";
    search();
  };
  return { element: el("div.stack", {}, field(label, box), choices.element, count, more), box, reset };
}
