// A box for a score, which shows how the server reads what is typed and asks when that is not clear.

import { el, fill } from "../common/dom.js";
import { formatScore } from "../common/format.js";
import { throttled } from "../common/throttle.js";
import { button, field, input } from "./controls.js";

const DECIMAL_MARK = (1.5).toLocaleString(undefined, { numberingSystem: "latn" })[1];
const READ_EVERY = 200;

/** A value as one would type it. */
function spell(value, column) {
  if (column.format === "time" && Math.abs(value) >= 60) return formatScore(value, column);
  return value.toFixed(column.decimals).replace(".", DECIMAL_MARK);
}

/** For the board's score, or for its `subscore`, which is left out while its box is empty. */
function scoreField(desk, label, { value, subscore }) {
  const column = subscore ?? desk.board;
  const explainSoon = throttled(explain, READ_EVERY);
  const box = input({ inputmode: "decimal", dir: "ltr", oninput: explainSoon });
  const reading = el("span.reading", { "aria-live": "polite" });
  /** The text that was read last, and every value that it could mean. */
  let known = {};
  let explained;

  async function meanings(text) {
    if (known.text === text) return known.values;
    const body = { text, subscore: subscore?.name, decimal_mark: DECIMAL_MARK === "," ? "comma" : "point" };
    const { values } = await desk.call("POST", "/typed-score", { body });
    if (text === box.value) known = { text, values };
    return values;
  }

  async function read() {
    const text = box.value;
    if (!text.trim() && subscore) return null;
    if (!text.trim()) throw new Error("Type a score.");
    const values = await meanings(text);
    if (values.length === 1) return values[0];
    explain();
    const choices = values.map((meaning) => formatScore(meaning, column));
    throw new Error(`“${text.trim()}” could mean ${choices.join(" or ")}.`);
  }

  function set(score) {
    box.value = spell(score, column);
    known = { text: box.value, values: [score] };
    explain();
  }

  // Half a score is often no score at all, so a refusal is shown only when it is saved.
  async function explain() {
    const text = box.value;
    const values = text.trim() ? await meanings(text).catch(() => []) : [];
    if (text !== box.value || explained === String(values)) return;
    explained = String(values);
    const choose = (choice) => button(formatScore(choice, column), () => set(choice));
    if (values.length > 1) fill(reading, "Which do you mean?", values.map(choose));
    else fill(reading, values.length === 1 && `Reads as ${formatScore(values[0], column)}`);
  }

  function negate() {
    box.value = box.value.startsWith("-") ? box.value.slice(1) : `-${box.value}`;
    box.focus();
    explain();
  }

  const element = field(label, box, reading);
  // An iPhone's number pad has no minus.
  if (!subscore && column.format === "number")
    box.after(button("±", negate, { class: "sign", "aria-label": "Change the sign" }));
  if (value != null) set(value);
  return { element, box, read };
}

/** Boxes for a whole result: the score and each subscore. */
export function resultFields(desk, label, entry = {}) {
  const fields = [
    scoreField(desk, label, { value: entry.score }),
    ...desk.board.subscores.map((subscore, i) =>
      scoreField(desk, subscore.name, { value: entry.subscores?.[i], subscore }),
    ),
  ];
  async function read() {
    const [score, ...subscores] = await Promise.all(fields.map(({ read }) => read()));
    return { score, subscores };
  }
  return { elements: fields.map(({ element }) => element), read, focus: () => fields[0].box.focus() };
}
