// @ts-check
// A form that takes pasted text or a file. The server reads it, first for a preview and then to write it.

import { el, fill, select } from "../common/dom.js";
import { counted, titleOf } from "../common/format.js";
import { throttled } from "../common/throttle.js";
import { field, form, input, toast } from "./controls.js";
import { drawReading } from "./import-preview.js";
import { explain } from "./refusals.js";

/** @typedef {import("./import-preview.js").Reading} Reading */

const PREVIEW_EVERY = 400;
const PATIENCE = 300_000;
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
 * From when a pasted roster's teams count. It has a choice to offer once there are several rounds.
 * @param {any} desk
 */
function teamsFromMenu({ event, shared }) {
  /** @type {{board: string}[]} */
  const later = shared.prefix ? event.board.sources.slice(1) : [];
  const choices = later.map((round) => [round.board, `From ${titleOf(round)} on`]);
  return select([["", "In every round"], ...choices], "");
}

/**
 * @param {any} desk
 * @param {{roster: boolean, scope?: () => object}} options `scope` gives the ranking that results go into.
 */
export function importForm(desk, { roster, scope = () => ({}) }) {
  const words = { ...(roster ? FOR_ROSTER : FOR_RESULTS), ...(roster && desk.event?.teams && WITH_TEAMS) };
  const previewSoon = throttled(preview, PREVIEW_EVERY);
  const box = el("textarea", { rows: roster ? 6 : 3, placeholder: words.placeholder });
  const chooser = input({ type: "file" });
  const shown = el("div.stack.preview", { "aria-busy": "false" });
  const teamsFrom = teamsFromMenu(desk);
  const teamsField = Object.assign(field("These teams count", teamsFrom), { hidden: true });
  /** The host's answers to the server's questions. @type {import("./import-preview.js").Answers} */
  let answers = { columns: {} };
  /** The preview of what is in the form now, or nothing if it is yet to be asked for. */
  let current = /** @type {Promise<Reading> | undefined} */ (undefined);

  /** @returns {Blob | undefined} */
  const source = () => chooser.files[0] ?? (box.value.trim() ? new Blob([box.value]) : undefined);

  /**
   * @param {boolean} isPreview
   * @returns {Promise<Reading>}
   */
  function send(isPreview) {
    const query = {
      ...scope(),
      ...answers,
      columns: JSON.stringify(answers.columns),
      roster,
      teams: roster || Boolean(desk.event?.teams),
      family: desk.shared.prefix,
      teams_from: teamsFrom.value || undefined,
      preview: isPreview,
    };
    return desk.upload("/import", source(), { query, timeout: PATIENCE });
  }

  /** @param {Partial<import("./import-preview.js").Answers>} more */
  function answer(more) {
    answers = { ...answers, ...more, columns: { ...answers.columns, ...more.columns } };
    return preview();
  }

  async function preview() {
    const asked = (current = source() && send(true));
    shown.ariaBusy = String(Boolean(asked));
    teamsField.hidden ||= !asked;
    if (!asked) return void fill(shown);
    const parts = await asked.then(
      (reading) => drawReading(reading, { board: desk.board, roster, answers, answer }),
      (error) => el("p.problem", {}, explain(error)),
    );
    const { teams = {} } = await asked.catch(() => ({ teams: undefined }));
    if (asked !== current) return;
    teamsField.hidden = !roster || teamsFrom.length < 2 || !Object.keys(teams).length;
    const focused = shown.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    fill(shown, parts);
    if (focused) shown.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
    shown.ariaBusy = "false";
  }

  function startAgain() {
    [answers, current] = [{ columns: {} }, undefined];
    shown.ariaBusy = "true";
    previewSoon();
  }

  async function write() {
    if (!source()) throw new Error("Paste something, or choose a file.");
    if (!current || shown.ariaBusy === "true") throw new Error("Check the preview first, then press again.");
    const reading = await current.catch(async () => {
      await preview();
      throw new Error("Nothing was saved.");
    });
    if (!reading.ready) throw new Error("Nothing was saved: first settle what is marked above.");
    const setsTeams = Object.keys(reading.teams).length > 0;
    if (!reading.count && !setsTeams)
      throw new Error(roster ? "There are no new names to add." : "There are no results.");
    const { count } = await send(false);
    const done = roster ? `${counted(count, "player")} added` : `${counted(count, "result")} imported`;
    toast(setsTeams ? `${done}, and teams set.` : `${done}.`);
    box.value = chooser.value = teamsFrom.value = "";
    startAgain();
    desk.roster.expire();
    await desk.refresh();
  }

  box.oninput = () => {
    chooser.value = "";
    startAgain();
  };
  chooser.onchange = () => {
    box.value = "";
    startAgain();
  };
  const file = field("Or choose a file", chooser, "CSV, Excel, OpenDocument or JSON.");
  const element = form(words.submit, write, field(words.paste, box, words.hint), file, shown, teamsField);
  return { element, preview };
}
