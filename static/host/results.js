// @ts-check
// The results tab: see and download the standings of any round, period or group, end a season, import a file.

import { boardPath } from "../common/address.js";
import { el, fill, select, setText } from "../common/dom.js";
import { dateAndTime, formatPlaces, titleOf } from "../common/format.js";
import { Standings } from "../common/standings.js";
import { button, download, field, panel, scrolling, toast } from "./controls.js";
import { importHistory } from "./import-history.js";
import { importForm, offer } from "./importing.js";

/**
 * @typedef {object} Period
 * @property {string} window
 * @property {string} period
 * @property {"open" | "closing" | "final"} state
 * @property {string | null} ends_at
 */

const MOST_LISTED = 1000;
const STATES = { open: "running", closing: "ended, not final yet", final: "final" };
/** @type {Record<string, string>} */
const NOUNS = { daily: "Day ", weekly: "Week ", monthly: "Month " };
const ADVICE =
  "The true standings, hidden scores included. A download has every row, with the bibs. In Excel's format, times stay exact.";

/** @param {Period} period */
function nameOfPeriod({ window, period }) {
  if (window === "all") return "Overall";
  return window === "season" ? `Season ${period.slice(1)}` : NOUNS[window] + period;
}

/** @param {Period} period */
const describe = (period) =>
  nameOfPeriod(period) + (period.window === "all" ? "" : ` (${STATES[period.state]})`);

/**
 * @param {any} desk
 * @returns {{element: HTMLElement, show: (periods: Period[]) => void}}
 */
function seasonPanel(desk) {
  const [words, action] = [el("p.muted"), el("div.stack")];
  const element = panel("Season", words, action);
  element.hidden = true;
  /** @type {string | undefined} */
  let onOffer;

  /** The request names its season, so a repeat cannot end the next one. @param {Period} season */
  async function end(season) {
    const name = nameOfPeriod(season);
    if (!confirm(`End ${name} now? The standings start again from nothing. This cannot be undone.`)) return;
    await desk.change("POST", "/seasons", { body: { end: season.period } });
    toast(`${name} has ended.`);
  }

  /** @param {Period[]} periods */
  function show(periods) {
    const season = periods.find(({ window, state }) => window === "season" && state === "open");
    element.hidden = !season;
    if (!season) return;
    const until = season.ends_at ? dateAndTime(season.ends_at) : "you end it";
    setText(words, `${nameOfPeriod(season)} runs until ${until}. The next keeps the roster and every link.`);
    if (onOffer === season.period) return;
    onOffer = season.period;
    fill(
      action,
      button(`End ${nameOfPeriod(season)}`, () => end(season), { class: "danger" }),
    );
  }

  return { element, show };
}

/** @param {any} desk */
export function resultsTab(desk) {
  const { event } = desk;
  const [boardMenu, periodMenu, groupMenu] = [select([]), select([]), select([])];
  const boardField = field("Results of", boardMenu);
  const [periodField, groupField] = [field("Standings of", periodMenu), field("Group", groupMenu)];
  const standings = new Standings(el("div.compact"), { label: "Chosen standings", onPick: undefined });
  const places = el("p.muted");
  const table = el("div.stack", { hidden: true }, places, scrolling("Chosen standings", standings.element));
  const season = seasonPanel(desk);
  /** @type {Period[]} */
  let periods = [];
  const importing = importForm(desk, { roster: false, scope: event ? undefined : scope });
  const history = importHistory(desk, () => importing.preview());
  let watched = "";
  let stopWatching = () => {};
  let isOpen = true;

  /** @returns {string} */
  const chosenBoard = () => boardMenu.value || (event ?? desk).board.board;

  /**
   * @param {string} route
   * @param {object} [options]
   */
  const read = (route, options) => desk.client.request("GET", boardPath(chosenBoard(), route), options);

  function scope() {
    const { window, period } = periods.find(({ period }) => period === periodMenu.value) ?? {};
    return { window, period, group: groupMenu.value || undefined };
  }

  /** @param {import("../common/types.js").Board} board */
  function watch(board) {
    const ranking = { board: board.board, ...scope(), limit: 100 };
    // The console shows the present standings beside every tab.
    table.hidden = !event && periodMenu.selectedIndex < 1 && !groupMenu.value;
    standings.configure(board);
    if (!isOpen || watched === JSON.stringify(ranking)) return;
    watched = JSON.stringify(ranking);
    stopWatching();
    standings.clear();
    if (!event) importing.preview();
    stopWatching = desk.client.watch(ranking, (/** @type {any} */ view) => {
      standings.show(desk.roster.labelled(view));
      setText(places, formatPlaces(view, board));
    });
  }

  async function update() {
    offerBoards();
    const board = event ? await read("") : desk.board;
    ({ periods } = await read("/periods", { query: { limit: MOST_LISTED } }));
    offer(
      periodMenu,
      periods.map((period) => [period.period, describe(period)]),
    );
    season.show(event ? [] : periods);
    const query = { ...scope(), group: undefined, limit: MOST_LISTED };
    /** @type {{groups: {group: string}[]}} */
    const { groups } = await read("/groups", { query });
    offer(groupMenu, [["", "Everyone"], ...groups.map(({ group }) => [group, group])]);
    [periodField.hidden, groupField.hidden] = [periods.length < 2, !groups.length];
    watch(board);
  }

  async function updateImports() {
    const on = importing.board;
    /** @type {[import("../common/types.js").Board & {history: boolean}, {imports: import("./import-history.js").Import[]}]} */
    const [board, { imports }] = await Promise.all([
      on === desk.board.board ? desk.board : desk.call("GET", "", { on }),
      desk.call("GET", "/imports", { on }),
    ]);
    const { period, group = null } = event ? { period: undefined, group: null } : scope();
    const known = board.history ? imports : [];
    importing.offerToReplace(known.some((made) => !made.undone && made.group === group && (!period || made.period === period)));
    history.show(on, known);
  }

  function offerBoards() {
    if (!event?.board) return;
    const boards = [{ ...event.board, title: "Overall" }, event.teams ?? [], event.board.sources].flat();
    offer(
      boardMenu,
      boards.map((board) => [board.board, titleOf(board)]),
    );
  }

  /** @param {"csv" | "xlsx"} format */
  async function save(format) {
    const [board, chosen] = [chosenBoard(), scope()];
    const query = { format, shown: true, ...chosen };
    const file = await read("/export", { query, as: "blob", timeout: 600_000 });
    const parts = [board, chosen.period !== "all" && chosen.period, chosen.group, "results"];
    download(`${parts.filter(Boolean).join("-")}.${format}`, file);
  }

  periodField.hidden = groupField.hidden = true;
  boardField.hidden = !event;
  boardMenu.onchange = () => {
    groupMenu.value = "";
    importing.aimAt(boardMenu.value);
  };
  offerBoards();
  desk.onRefresh(() => update().then(updateImports));
  desk.onLeave(() => {
    isOpen = false;
    stopWatching();
  });
  const onchange = () => {
    if (!event) watch(desk.board);
    desk.refresh();
  };
  const menus = el("div.pairs.wide", { onchange }, boardField, periodField, groupField);
  const saving = el(
    "div.pairs",
    {},
    button("Download results", () => save("csv"), { class: "primary" }),
    button("Download for Excel", () => save("xlsx")),
  );
  const results = panel("Results", menus, el("p.muted", {}, ADVICE), saving, table);
  const into = !event && el("p.muted", {}, "They go into the standings chosen above.");
  return [results, season.element, panel("Import results", into, importing.element, history.element)];
}
