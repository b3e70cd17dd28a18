// Reads a roster as people paste it: a list, a line of names, or cells from a spreadsheet.
//
// `guessLayout` makes a first guess that the console shows and lets the host change; `readRoster` follows it.

const NAME_HEADING =
  /^((first|last|given|family|full|display|player|team|user|nick|sur) ?)?names?$|^(player|participant|competitor|driver|gamertag|nick|first|last)s?$/i;
const ID_HEADING = /^((player|user) ?)?id$|^bib( number)?$/i;
const LIST_MARK = /^(\d{1,4}(?:[.)]\s+|[.)](?=\p{L})|\s[-–]\s)|[-*–]\s+|[•◦▪·]\s*)/u;
const MOST_ID_BYTES = 120;

const tidy = (cell) =>
  cell
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize();
const heading = (cell) => cell.replace(/[_-]/g, " ").replace(/:$/, "");
const isHeading = (cell) => NAME_HEADING.test(heading(cell)) || ID_HEADING.test(heading(cell));
const couldBeName = (cell) => /\p{L}/u.test(cell) && !/\S@\S+\./.test(cell);

/** Rows of cells, quoted as spreadsheets quote them. */
function split(text, separator) {
  const end = `${separator}\\r\\n`;
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${end}]*))([${end}]|$)`, "gy");
  const rows = [[]];
  for (const [, quoted, bare, after] of text.replace(/^\ufeff/, "").matchAll(cell)) {
    rows.at(-1).push(tidy(quoted?.replaceAll('""', '"') ?? bare));
    if (!separator || after !== separator) rows.push([]);
  }
  return rows.filter((row) => row.some(Boolean));
}

/** What the separator does: it parts "columns" or "players", or belongs to the "name". */
function guessRole(rows, separator) {
  if (separator === "\t") return rows.length === 1 && rows[0].every(couldBeName) ? "players" : "columns";
  if (rows.length === 1) return "players";
  const widths = new Set(rows.map((row) => row.filter(Boolean).length));
  if (widths.size > 1) return rows.some((row) => row.length > 1 && row.some(isHeading)) ? "columns" : "name";
  const tabular =
    separator === ";" || rows[0].length > 2 || rows[0].some((cell) => isHeading(cell) || !couldBeName(cell));
  return tabular ? "columns" : "name";
}

/** `{separator, role, rows, headings, nameColumns, idColumn}`. Pass `role` to overrule that part of the guess. */
export function guessLayout(text, role) {
  const separator =
    ["\t", ";", ",", "、", "，", "،"].find((mark) => split(text, mark).some((row) => row.length > 1)) ?? "";
  let rows = split(text, separator);
  role ??= separator ? guessRole(rows, separator) : "name";
  if (role === "name") rows = split(text, "").map(([line]) => [line.replace(/[,;]$/, "")]);
  if (role === "players")
    rows = rows
      .flat()
      .filter(Boolean)
      .map((cell) => [cell.replace(/^(and|&) /, "")]);
  if (role !== "columns")
    rows = rows.map(([line]) => [line.replace(LIST_MARK, "").replace(/ ?<\S+@\S+>$/, "")]);

  // A sheet may have a title above its headings.
  const headingRow = rows.slice(0, role === "columns" ? 3 : 1).findIndex((row) => row.some(isHeading));
  const headings = rows[headingRow] ?? [];
  rows = rows.slice(headingRow + 1);
  const columns = [...Array(Math.max(0, ...rows.map((row) => row.length))).keys()];
  const headed = (pattern) => columns.filter((i) => pattern.test(heading(headings[i] ?? "")));
  // An export of this server has both "player", which is the id, and "name".
  const idColumn = headed(ID_HEADING)[0] ?? (headed(/^name$/i).length ? headed(/^player$/i)[0] : undefined);
  const named = headed(NAME_HEADING).filter((i) => i !== idColumn);
  const parts = named.filter((i) => /^(first|last|given|family|sur)/i.test(headings[i]));
  const firstWithWords = columns.find((i) => rows.some((row) => couldBeName(row[i] ?? ""))) ?? 0;
  const personal = named.find((i) => !/^team/i.test(headings[i])) ?? named[0];
  const nameColumns = parts.length > 1 ? parts : [personal ?? firstWithWords];
  return { separator, role, rows, headings, columns, nameColumns, idColumn };
}

/** A player's id is their name, so that results read well, made short enough and unlike any in `taken`. */
export function idFor(name, taken) {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MOST_ID_BYTES));
  const stem = name.slice(0, read);
  let id = stem;
  for (let n = 2; taken.has(id); n++) id = `${stem} ${n}`;
  return id;
}

/** `{players, repeated, known}`: whom to add, and the names left out as listed twice or already there. */
export function readRoster({ rows, nameColumns, idColumn }, existing = []) {
  const taken = new Set(existing.map(({ player }) => player));
  const before = new Set(existing.map(({ player, name }) => (name || player).toLowerCase()));
  const seen = new Set();
  const result = { players: [], repeated: [], known: [] };
  for (const row of rows) {
    const id = row[idColumn];
    const name = tidy(nameColumns.map((i) => row[i] ?? "").join(" ")) || id;
    if (!name) continue;
    const key = id || name.toLowerCase();
    if (seen.has(key)) result.repeated.push(name);
    else if (id ? taken.has(id) : before.has(key)) result.known.push(name);
    else {
      result.players.push({ player: id || idFor(name, taken), name });
      taken.add(result.players.at(-1).player);
    }
    seen.add(key);
  }
  return result;
}
