// @ts-check
// How the server read a file: its open questions, which column became which field, and what it would change.

import { el, nameOf, select } from "../common/dom.js";
import { counted, formatNumber, formatScore } from "../common/format.js";
import { button, checkbox, field, input, scrolling } from "./controls.js";
import { drawChanges } from "./import-changes.js";

/** @typedef {{message: string, option: string, field: string | null, values: string[]}} Question */
/** @typedef {{player: string, name?: string, score?: number, subscores?: number[], groups?: string[]}} Row */
/** @typedef {{columns: Record<string, string>, skip_bad?: boolean, rank_by?: string, header_line?: string}} Answers */

/**
 * @typedef {object} Reading The answer of `POST …/import`.
 * @property {boolean} ready
 * @property {number} count
 * @property {Record<string, number>} teams
 * @property {import("./import-changes.js").Changes | null} changes
 * @property {number | null} header_line
 * @property {string[]} columns
 * @property {string[][]} cells
 * @property {Record<string, string | null>} fields
 * @property {Row[]} sample
 * @property {Record<string, number>} unranked
 * @property {string[]} notes
 * @property {number} bad_rows
 * @property {string[]} problems
 * @property {Question[]} questions
 */

/**
 * @typedef {object} Context
 * @property {any} board
 * @property {boolean} roster
 * @property {Answers} answers
 * @property {(more: Partial<Answers>) => unknown} answer
 * @property {<T extends Row>(row: T) => T} labelled Adds the bib to the name of a namesake.
 * @property {() => unknown} forget Takes all the answers back.
 */

const NONE = "Leave it out";
const ANSWERS = new Map(
  Object.entries({
    "in-names": "Inside names",
    "between-players": "Between players",
    "between-columns": "Between columns",
    point: "A point",
    comma: "A comma",
    "day-first": "Day, then month",
    "month-first": "Month, then day",
    "h:mm": "Hours and minutes",
    "m:ss": "Minutes and seconds",
    best: "The best",
    first: "The first",
    last: "The last",
    sum: "Add them up",
    places: "By the file's places",
    score: "By score",
    ranked: "Rank them",
    unranked: "Do not rank them",
    include: "Count them",
    "leave-out": "Leave them out",
    players: "They are players",
    "as-shown": "As shown: 85% is 85",
    fraction: "A fraction: 85% is 0.85",
    groups: "Each as a group",
    together: "All together",
    cp1252: "Western European (Windows)",
    "utf-16": "Unicode (UTF-16)",
  }),
);
/** A subscore is shown under its own name. */
const FIELDS = new Map(
  Object.entries({
    player: "Id",
    name: "Name",
    first_name: "First name",
    last_name: "Last name",
    bib: "Bib",
    team: "Team",
    groups: "Groups",
    score: "Score",
    place: "Place",
    status: "Status",
    at: "When it was scored",
    meta: "Details",
  }),
);

/**
 * @param {Question} question
 * @param {Context} context
 */
function drawQuestion({ message, option, field: wanted, values }, { answer }) {
  /** @param {string} value */
  const choose = (value) => answer(wanted ? { columns: { [wanted]: value } } : { [option]: value });
  const isFromFile = ["columns", "sheet"].includes(option);
  /** @param {string} value */
  function inWords(value) {
    if (option === "table" && /^\d+$/.test(value)) return `Table ${value}`;
    return isFromFile ? value || NONE : (ANSWERS.get(value) ?? value);
  }
  const choices = values.map((value) => button(inWords(value), () => choose(value)));
  return el("div.question", {}, el("p", {}, message), el("div.buttons", {}, choices));
}

/**
 * @param {Reading} reading
 * @param {Context} context
 */
function drawBadRows({ bad_rows: count, problems }, { answers, answer }) {
  const skip = input({ type: "checkbox", name: "skip", checked: answers.skip_bad });
  skip.onchange = () => answer({ skip_bad: skip.checked });
  return el(
    "div.question",
    {},
    el("strong", {}, `${counted(count, "row")} cannot be read`),
    problems.map((problem) => el("p", {}, problem)),
    checkbox("Go on without them", skip),
  );
}

/**
 * The file's first rows as they stand, so that a host can tell which column is which.
 * @param {Reading} reading
 */
function drawCells({ columns, cells }) {
  const line = (/** @type {string} */ tag, /** @type {string[]} */ texts) =>
    el("tr", {}, texts.map((text) => el(tag, {}, text)));
  const rows = cells.map((texts) => line("td", texts));
  return scrolling("The file's first rows", el("table.cells", {}, line("th", columns), rows));
}

/**
 * A menu of columns for each field. Those in use are on show, and the others are folded away.
 * @param {Reading} reading
 * @param {Context} context
 */
function drawFields(reading, { answers, answer, roster }) {
  const { columns, fields, questions, header_line: headerLine } = reading;
  const choices = [["", NONE], ...columns.map((column) => [column, column])];
  /** @param {string} name */
  function menuFor(name) {
    const menu = select(choices, fields[name] ?? "", { name: `column of ${name}` });
    menu.onchange = () => answer({ columns: { [name]: menu.value } });
    return field(`${FIELDS.get(name) ?? name} from`, menu);
  }
  const ways = [["", "Score, checked against the places"], ["places", "The file's places"], ["score", "Score alone"]];
  const rankBy = select(ways, answers.rank_by ?? "", { name: "rank by" });
  rankBy.onchange = () => answer({ rank_by: rankBy.value || undefined });
  const header = input({ type: "number", min: 0, name: "header line", value: headerLine });
  header.onchange = () => answer({ header_line: header.value || undefined });

  const used = Object.keys(fields).filter((name) => fields[name] || Object.hasOwn(answers.columns, name));
  const unused = Object.keys(fields).filter((name) => !used.includes(name));
  const offersPlaces = !roster && Boolean(fields.place || answers.rank_by);
  const isInDoubt = questions.some((question) => question.field);
  const headerField = headerLine !== null && field("Headings are on line", header, "0 if there are none.");
  const others = [!isInDoubt && drawCells(reading), el("div.pairs", {}, unused.map(menuFor), headerField)];
  return [
    isInDoubt && drawCells(reading),
    el("div.pairs", {}, used.map(menuFor), offersPlaces && field("Rank by", rankBy)),
    el("details", {}, el("summary", {}, "Use other columns"), others),
  ];
}

/**
 * @param {Row[]} sample
 * @param {any} board
 */
function drawResults(sample, board) {
  /** @type {[string, (row: Row) => unknown][]} */
  const columns = [
    ["Player", nameOf],
    [board.format === "time" ? "Time" : "Score", (row) => formatScore(row.score, board)],
  ];
  for (const [i, subscore] of board.subscores.entries())
    columns.push([subscore.name, (row) => formatScore(row.subscores?.[i], subscore)]);
  if (sample.some((row) => row.groups?.length)) columns.push(["Group", (row) => row.groups?.join(", ")]);
  const headings = columns.map(([heading]) => el("th", {}, heading));
  /** @param {Row} row */
  const cells = (row) => columns.map(([, cell]) => el("td", {}, cell(row)));
  const rows = sample.map((row) => el("tr", {}, cells(row)));
  return el("table.sample", {}, el("tr", {}, headings), rows);
}

/** @param {Row[]} sample */
function drawPlayers(sample) {
  /** @param {Row} row */
  const idOf = ({ player, name }) => name && name !== player && el("span.muted", {}, ` ${player}`);
  const chips = sample.map((row) => el("li", {}, nameOf(row), idOf(row)));
  return el("ul.chips", {}, chips);
}

/**
 * @param {Reading} reading
 * @param {Context} context
 */
export function drawReading(reading, context) {
  const { count, sample, unranked, changes } = reading;
  const { columns, ...others } = context.answers;
  const hasAnswered = [columns, others].some((some) => Object.values(some).some((one) => one !== undefined));
  const summary = context.roster
    ? `${counted(count, "player")} to add`
    : `${counted(count, "result")} to import`;
  const part = sample.length < count ? `, starting with these ${formatNumber(sample.length)}` : "";
  const leftOut = Object.entries(unranked).map(([status, players]) => `${formatNumber(players)} ${status}`);
  const teams = Object.entries(reading.teams).map(([team, players]) => `${team} (${formatNumber(players)})`);
  const rows = context.roster ? drawPlayers(sample) : drawResults(sample.map(context.labelled), context.board);
  return [
    ...reading.questions.map((question) => drawQuestion(question, context)),
    reading.bad_rows > 0 && drawBadRows(reading, context),
    ...(reading.columns.length ? drawFields(reading, context) : []),
    hasAnswered && el("div.buttons", {}, button("Take my answers back", context.forget)),
    sample.length > 0 && el("strong", {}, summary + part),
    sample.length > 0 && scrolling("Preview", rows),
    ...(changes && !context.roster ? drawChanges(changes, count, context) : []),
    changes?.new_teams.length ? el("p", {}, `New teams: ${changes.new_teams.join(", ")}.`) : null,
    teams.length > 0 && el("p", {}, `Teams: ${teams.join(", ")}.`),
    leftOut.length > 0 && el("p.muted", {}, `Not ranked: ${leftOut.join(", ")}.`),
    ...reading.notes.map((note) => el("p.muted", {}, note)),
  ];
}
