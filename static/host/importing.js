// @ts-check
// A form that takes pasted text or a file. The server reads it, first for a preview and then to write it.

import { el, fill, select } from "../common/dom.js";
import { counted, formatNumber, titleOf } from "../common/format.js";
import { reaches } from "../common/patterns.js";
import { isLasting } from "../common/story.js";
import { throttled } from "../common/throttle.js";
import { button, field, form, input, toast } from "./controls.js";
import { drawReading } from "./import-preview.js";
import { explain } from "./refusals.js";

/** @import { Answers, Reading } from "./import-preview.js" */

/**
 * @typedef {object} Previewed
 * @property {Reading} reading
 * @property {any} board
 * @property {(more: object) => Promise<unknown>} send Imports just what was previewed.
 */

const PREVIEW_EVERY = 400;
const PATIENCE = 300_000;
const EARLIER = [
  ["replace", "Replace them with this file"],
  ["add", "Keep them, and add this file"],
];
const FOR_ROSTER = {
  paste: "Paste the roster",
  hint: "One name a line, or cells copied from a spreadsheet.",
  placeholder: "Ada Lovelace\nGrace Hopper",
  submit: "Add players",
};
const WITH_TEAMS = {
  hint: "One name a line, or cells from a spreadsheet under the headings Name and Team.",
  placeholder: "Name, Team\nAda Lovelace, Red\nGrace Hopper, Blue",
};
const FOR_RESULTS = {
  paste: "Paste results",
  hint: "Cells copied from a spreadsheet, with their headings.",
  placeholder: "Name\tScore\nAda Lovelace\t120",
  submit: "Import results",
};

/**
 * Gives a menu these choices, keeping what is chosen. An open menu would close if it were filled for nothing.
 * @param {HTMLSelectElement} menu
 * @param {string[][]} choices
 */
export function offer(menu, choices) {
  const present = [...menu.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(present) === JSON.stringify(choices)) return;
  const chosen = menu.value;
  fill(menu, [...select(choices).options]);
  menu.selectedIndex = Math.max(
    0,
    choices.findIndex(([value]) => value === chosen),
  );
}

/** By the desk of a board or an event, its two forms. @type {WeakMap<object, Map<boolean, ImportForm>>} */
const kept = new WeakMap();

/**
 * The form outlasts its tab, so what is pasted stays when someone starts a round or the host looks at Settings.
 * @param {any} desk
 * @param {{roster: boolean, scope?: () => object}} options `scope` gives the ranking that results go into.
 */
export function importForm(desk, { roster, scope = () => ({}) }) {
  const forms = kept.get(desk.event ?? desk) ?? new Map();
  if (!forms.has(roster)) forms.set(roster, new ImportForm(roster, Boolean(desk.event?.teams)));
  kept.set(desk.event ?? desk, forms);
  return /** @type {ImportForm} */ (forms.get(roster)).openOn(desk, scope);
}

class ImportForm {
  #isRoster;
  #box;
  #chooser = input({ type: "file" });
  #round = select([]);
  #roundField = field("Import into", this.#round);
  #earlier = select(EARLIER, "replace");
  #earlierField = Object.assign(field("Earlier imports", this.#earlier), { hidden: true });
  #teamsFrom = select([]);
  #teamsField = Object.assign(field("These teams count", this.#teamsFrom), { hidden: true });
  #shown = el("div.stack.preview", { "aria-busy": "false" });
  #previewSoon = throttled(() => this.preview(), PREVIEW_EVERY);
  /** The host's answers to the server's questions. @type {Answers} */
  #answers = { columns: {} };
  /** The preview of what is in the form now, or nothing if it is yet to be asked for. */
  #current = /** @type {Promise<Previewed> | undefined} */ (undefined);
  /** @type {any} */
  #desk;
  /** @type {() => object} */
  #scope = () => ({});

  /**
   * @param {boolean} isRoster
   * @param {boolean} hasTeams
   */
  constructor(isRoster, hasTeams) {
    const words = { ...(isRoster ? FOR_ROSTER : FOR_RESULTS), ...(isRoster && hasTeams && WITH_TEAMS) };
    this.#isRoster = isRoster;
    this.#box = el("textarea", { rows: isRoster ? 6 : 3, placeholder: words.placeholder });
    this.#box.oninput = () => this.#startAgain(this.#chooser);
    this.#chooser.onchange = () => this.#startAgain(this.#box);
    this.#round.onchange = this.#earlier.onchange = () => Promise.all([this.preview(), this.#desk.refresh()]);
    const paste = field(words.paste, this.#box, words.hint);
    const file = field("Or choose a file", this.#chooser, "CSV, Excel, OpenDocument or JSON.");
    const fields = [this.#roundField, paste, file, this.#earlierField, this.#shown, this.#teamsField];
    this.element = form(words.submit, () => this.#write(), fields);
  }

  /**
   * @param {any} desk
   * @param {() => object} scope
   */
  openOn(desk, scope) {
    [this.#desk, this.#scope] = [desk, scope];
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    if (focused instanceof HTMLElement) queueMicrotask(() => focused.focus());
    this.#offerRounds();
    desk.onRefresh(() => this.#offerRounds());
    if (!this.#source() || this.#isRoster) this.#round.value = desk.board.board;
    void this.preview();
    return this;
  }

  /** The name of the board that the file goes into. @returns {string} */
  get board() {
    return this.#round.value || this.#desk.board.board;
  }

  /** @param {string} board Is ignored unless it is a round. */
  aimAt(board) {
    if (![...this.#round.options].some(({ value }) => value === board)) return;
    this.#round.value = board;
    void this.preview();
  }

  /** @param {boolean} hasEarlier Whether an earlier import into the same ranking stands. */
  offerToReplace(hasEarlier) {
    this.#earlierField.hidden = !hasEarlier;
  }

  #offerRounds() {
    const { event, shared, board } = this.#desk;
    /** @type {{board: string}[]} */
    const sources = event?.board?.sources ?? [];
    // A round that has just begun may not be among the sources yet.
    const rounds = sources.some((round) => round.board === board.board) ? sources : [...sources, board];
    offer(this.#round, rounds.map((round) => [round.board, titleOf(round)]));
    this.#roundField.hidden = this.#isRoster || !event;
    const later = shared.prefix ? rounds.slice(1).map((round) => [round.board, `From ${titleOf(round)} on`]) : [];
    offer(this.#teamsFrom, [["", "In every round"], ...later]);
  }

  /** @returns {Blob | undefined} */
  #source() {
    return this.#chooser.files[0] ?? (this.#box.value.trim() ? new Blob([this.#box.value]) : undefined);
  }

  /** @returns {Promise<Previewed>} */
  async #read() {
    const [desk, on, file] = [this.#desk, this.board, this.#source()];
    const board = on === desk.board.board ? desk.board : await desk.call("GET", "", { on });
    const { prefix } = desk.shared;
    const query = {
      ...this.#scope(),
      ...this.#answers,
      columns: JSON.stringify(this.#answers.columns),
      // However often the button is pressed for this preview, it is one import.
      id: 1 + Math.floor(Math.random() * 2 ** 48),
      replace: !this.#isRoster && board.history && this.#earlier.value === "replace",
      roster: this.#isRoster,
      teams: this.#isRoster || Boolean(desk.event?.teams),
      family: prefix && reaches([prefix], on) ? prefix : undefined,
    };
    /** @param {object} more */
    const send = (more) => desk.call("POST", "/import", { on, file, query: { ...query, ...more }, timeout: PATIENCE });
    return { reading: await send({ preview: true }), board, send };
  }

  async preview() {
    const shown = this.#shown;
    const asked = (this.#current = this.#source() && this.#read());
    shown.ariaBusy = String(Boolean(asked));
    this.#teamsField.hidden ||= !asked;
    if (!asked) return void fill(shown);
    const forget = () => this.#answer({ columns: {} });
    const context = {
      roster: this.#isRoster,
      answers: this.#answers,
      forget,
      labelled: (/** @type {any} */ row) => ({ ...row, name: this.#desk.roster.label(row) }),
      /** @param {Partial<Answers>} more */
      answer: (more) => this.#answer({ ...this.#answers, ...more, columns: { ...this.#answers.columns, ...more.columns } }),
    };
    const [parts, teams] = await asked.then(
      ({ reading, board }) => [drawReading(reading, { ...context, board }), reading.teams],
      (error) => [[el("p.problem", {}, this.#explain(error)), el("div.buttons", {}, button("Read it again", forget))], {}],
    );
    if (asked !== this.#current) return;
    this.#teamsField.hidden = !this.#isRoster || this.#teamsFrom.length < 2 || !Object.keys(teams).length;
    const focused = shown.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    const wasUnfolded = shown.querySelector("details")?.open;
    fill(shown, parts);
    shown.querySelector("details")?.toggleAttribute("open", Boolean(wasUnfolded));
    if (focused) shown.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
    shown.ariaBusy = "false";
  }

  /**
   * A browser also refuses to send a file that was saved again after it was chosen.
   * @param {any} error
   */
  #explain(error) {
    const mayBeChanged = error.code === "network" && this.#chooser.files.length;
    return explain(error) + (mayBeChanged ? " If you have saved the file since, choose it again." : "");
  }

  /** @param {Answers} answers */
  #answer(answers) {
    this.#answers = answers;
    return this.preview();
  }

  /** @param {{value: string}[]} emptied */
  #startAgain(...emptied) {
    for (const control of emptied) control.value = "";
    [this.#answers, this.#current] = [{ columns: {} }, undefined];
    this.#shown.ariaBusy = "true";
    this.#previewSoon();
  }

  async #write() {
    if (!this.#source()) throw new Error("Paste something, or choose a file.");
    if (!this.#current || this.#shown.ariaBusy === "true") throw new Error("Check the preview first, then press again.");
    const { reading, send } = await this.#current.catch(async () => {
      await this.preview();
      throw new Error("Nothing was saved.");
    });
    if (!reading.ready) throw new Error("Nothing was saved: first settle what is marked above.");
    const [{ count }, removed] = [reading, reading.changes?.removed.count ?? 0];
    const setsTeams = Object.keys(reading.teams).length > 0;
    if (!(count || removed || setsTeams))
      throw new Error(this.#isRoster ? "There are no new names to add." : "There are no results.");
    await send({ teams_from: this.#teamsFrom.value || undefined }).catch(async (/** @type {any} */ error) => {
      if (isLasting(error)) await this.preview();
      throw new Error(this.#explain(error), { cause: error });
    });
    const done = this.#isRoster ? `${counted(count, "player")} added` : `${counted(count, "result")} imported`;
    if (!(count || removed)) toast("Teams set.");
    else toast(done, removed ? `, ${formatNumber(removed)} removed` : "", setsTeams ? ", and teams set." : ".");
    this.#startAgain(this.#box, this.#chooser, this.#teamsFrom);
    this.#desk.roster.expire();
    await this.#desk.refresh();
  }
}
