// A box for a score, which shows how it reads what is typed and asks when that is not clear.

import { el, fill } from "../common/dom.js";
import { formatScore } from "../common/format.js";
import { button, field, input } from "./controls.js";
import { readScore, spell } from "./typed-score.js";

/** `column()` gives the format and decimals. An `optional` box reads as null while it is empty. */
export function scoreField(label, column, { value, optional = false, signed = false } = {}) {
  const box = input({ inputmode: "decimal", dir: "ltr", oninput: explain });
  const reading = el("span.reading", { "aria-live": "polite" });
  let settled = null;

  function read() {
    if (optional && !box.value.trim()) return null;
    return settled?.text === box.value ? settled.value : readScore(box.value, column());
  }

  function set(score) {
    box.value = score == null ? "" : spell(score, column());
    settled = score == null ? null : { text: box.value, value: score };
    explain();
  }

  function explain() {
    if (!box.value.trim()) return fill(reading);
    try {
      return fill(reading, `Reads as ${formatScore(read(), column())}`);
    } catch ({ choices }) {
      const choose = (choice) => button(formatScore(choice, column()), () => set(choice));
      return fill(reading, choices.length > 0 && "Which do you mean?", choices.map(choose));
    }
  }

  function negate() {
    box.value = box.value.startsWith("-") ? box.value.slice(1) : `-${box.value}`;
    box.focus();
    explain();
  }

  const element = field(label, box, reading);
  // An iPhone's number pad has no minus.
  if (signed) box.after(button("±", negate, { class: "sign", "aria-label": "Change the sign" }));
  set(value);
  return { element, box, read, set };
}

/** Boxes for a whole result: the score and each subscore. */
export function resultFields(board, label, entry = {}) {
  const score = scoreField(label, () => board, { value: entry.score, signed: board.format === "number" });
  const subscores = board.subscores.map((column, i) =>
    scoreField(column.name, () => column, { value: entry.subscores?.[i], optional: true }),
  );
  return {
    elements: [score, ...subscores].map(({ element }) => element),
    read: () => ({ score: score.read(), subscores: subscores.map(({ read }) => read() ?? 0) }),
    focus: () => score.box.focus(),
  };
}
