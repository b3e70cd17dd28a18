// The players' tab: paste a roster, check how it was read, and find a player to change.

import { el, fill, nameOf, select, setText } from "../common/dom.js";
import { counted } from "../common/format.js";
import { button, checkbox, field, form, input, list, panel, toast } from "./controls.js";
import { guessLayout, readRoster } from "./pasted-roster.js";
import { editPlayer } from "./player.js";

const MOST_SHOWN = 200;
const ROLES = { players: "Separate players", columns: "Separate columns", name: "Are part of the name" };
const SEPARATORS = { "\t": "Tabs", ";": "Semicolons" };

const some = (names) => names.slice(0, 10).flatMap((name, i) => [i ? ", " : "", el("bdi", {}, name)]);

/** Questions on whatever in the pasted text could be read another way. They change `layout` in place. */
function questions(layout, { onRole, onColumns }) {
  if (!layout.separator) return [];
  const role = select(Object.entries(ROLES), layout.role, { onchange: () => onRole(role.value) });
  const asked = [field(`${SEPARATORS[layout.separator] ?? "Commas"} in this list`, role)];
  if (layout.role !== "columns") return asked;

  const label = (i) => layout.headings[i] || `Column ${i + 1} (${layout.rows[0][i] ?? ""}…)`;
  const boxes = layout.columns.map((i) =>
    input({ type: "checkbox", checked: layout.nameColumns.includes(i), onchange }),
  );
  const idChoices = [["", "None"], ...layout.columns.map((i) => [i, label(i)])];
  const id = select(idChoices, layout.idColumn ?? "", { onchange });
  function onchange() {
    layout.nameColumns = layout.columns.filter((i) => boxes[i].checked);
    layout.idColumn = id.value ? Number(id.value) : undefined;
    onColumns();
  }
  return [
    ...asked,
    el(
      "fieldset",
      {},
      el("legend", {}, "The name is made of"),
      boxes.map((box, i) => checkbox(label(i), box)),
    ),
    field("Column of ids", id, "Needed only for namesakes, or if a game sends scores by id."),
  ];
}

function pasteForm(desk) {
  const box = el("textarea", {
    rows: 6,
    placeholder: "Ada Lovelace\nGrace Hopper",
    oninput: () => interpret(),
  });
  const [asking, preview] = [el("div.stack"), el("div.stack.preview")];
  let layout = guessLayout("");

  function interpret(role) {
    layout = guessLayout(box.value, role);
    fill(asking, questions(layout, { onRole: interpret, onColumns: showPreview }));
    if (role) asking.querySelector("select").focus();
    showPreview();
  }

  function showPreview() {
    const { players, repeated, known } = readRoster(layout, desk.roster);
    const skipped = layout.headings.filter(Boolean);
    fill(
      preview,
      players.length > 0 && el("strong", {}, `${counted(players.length, "player")} to add`),
      players.length > 0 &&
        el(
          "ul.chips",
          {},
          players.slice(0, MOST_SHOWN).map((p) => el("li", {}, nameOf(p))),
        ),
      skipped.length > 0 && el("p.muted", {}, "Left out as a heading: ", some(skipped)),
      known.length > 0 && el("p.muted", {}, "Already on the roster: ", some(known)),
      repeated.length > 0 &&
        el("p", {}, "⚠ Listed twice: ", some(repeated), ". If that is two people, add an initial to one."),
    );
  }

  async function add() {
    await desk.refresh();
    const { players } = readRoster(layout, desk.roster);
    if (!players.length) throw new Error("There are no new names to add.");
    await desk.change("POST", "/players", { body: players });
    toast(`${counted(players.length, "player")} added.`);
    box.value = "";
    interpret();
  }

  const hint = "One name a line, or cells copied from a spreadsheet.";
  return form("Add players", add, field("Paste the roster", box, hint), asking, preview);
}

export function rosterTab(desk) {
  const draw = (line) => {
    const label = [nameOf(line), line.banned && el("small.muted", {}, " banned")];
    return el(
      "li",
      {},
      button(label, () => editPlayer(desk, line.player), { class: "choice" }),
    );
  };
  const [players, count] = [list(draw, "Nobody here."), el("span")];
  const filter = input({ type: "search", dir: "auto", oninput: show });
  function show() {
    players.show(desk.matching(filter.value).slice(0, MOST_SHOWN));
    setText(count, `${counted(desk.roster.length, "player")}. Tap one to correct, rename or ban them.`);
  }
  players.element.classList.add("choices");
  desk.onRefresh(show);
  return [
    panel("Add players", pasteForm(desk)),
    panel("Roster", field("Find", filter, count), players.element),
  ];
}
