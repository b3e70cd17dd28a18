// The console's buttons and forms. Each runs one action at a time and says what went wrong.

import { randomId } from "../client.js";
import { byId, el, fill, setText } from "../common/dom.js";
import { explain } from "./refusals.js";
import { DOUBLE_TAP, shieldLastTap } from "./taps.js";

const TOAST_FOR = 6000;
const BLANK = /^[\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]*$/u;
let toastTimer;

export function toast(...words) {
  fill(byId("toast"), words);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_FOR);
}

/**
 * Ignores a second press while the first is at work, and for as long after a success as a double press takes.
 * Unlike `disabled`, this keeps the keyboard's focus.
 */
async function once(control, action, onError) {
  if (control.hasAttribute("aria-disabled")) return;
  control.setAttribute("aria-disabled", "true");
  const release = () => control.removeAttribute("aria-disabled");
  const [pressedAt, shieldAgain] = [performance.now(), shieldLastTap()];
  try {
    await action();
    setTimeout(release, pressedAt + DOUBLE_TAP - performance.now());
  } catch (error) {
    onError(error);
    release();
  }
  shieldAgain();
}

export function button(label, action, attributes = {}) {
  const onclick = () => once(element, action, (error) => toast(`⚠ ${explain(error)}`));
  const element = el("button", { type: "button", onclick, ...attributes }, label);
  return element;
}

export function form(label, action, ...children) {
  const problem = el("p.problem", { role: "alert" });
  const submit = el("button.primary", { type: "submit" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    setText(problem, "");
    // To the browser a space is an answer, and the server would take it for "no name".
    for (const box of event.target.querySelectorAll("input[required]")) if (BLANK.test(box.value)) box.value = "";
    if (!event.target.reportValidity()) return;
    once(submit, action, (error) => setText(problem, explain(error)));
  };
  return el("form.stack", { onsubmit }, children.flat(), problem, submit);
}

export function field(label, control, hint) {
  control.id = `field-${randomId()}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && el("small.muted", { id: `${control.id}-hint` }, hint);
  return el("div.field", {}, el("label", { for: control.id }, label), control, help);
}

export const input = (attributes) => el("input", { autocomplete: "off", ...attributes });

export const checkbox = (label, control) => el("label.check", {}, control, label);

export const panel = (title, ...children) =>
  el("section.panel.stack", {}, el("h2", {}, title), children.flat());

/** A box that scrolls by itself, with the keyboard too. */
export const scrolling = (label, content) =>
  el("div.scrolling", { role: "group", tabindex: 0, "aria-label": label }, content);

/**
 * A list whose rows last as long as their data, so that a button keeps its state and the keyboard's focus.
 * In a `guarded` list, a row that has just slid into another's place takes no tap meant for that other.
 */
export function list(draw, whenEmpty, { guarded = false } = {}) {
  const element = el("ul.list");
  let [drawn, rows] = [null, new Map()];
  const show = (items, emptyText = whenEmpty) => {
    const keys = items.map((item) => JSON.stringify(item));
    if (drawn === (keys.join() || emptyText)) return;
    drawn = keys.join() || emptyText;
    const [before, focused] = [[...rows.values()], document.activeElement];
    rows = new Map(keys.map((key, i) => [key, rows.get(key) ?? draw(items[i])]));
    fill(element, items.length ? [...rows.values()] : el("li.muted", {}, emptyText));
    if (element.contains(focused)) focused.focus({ preventScroll: true });
    if (!guarded) return;
    const moved = [...rows.values()].filter((row, i) => before[i] && before[i] !== row);
    for (const row of moved) row.classList.add("moved");
    setTimeout(() => moved.forEach((row) => row.classList.remove("moved")), DOUBLE_TAP);
  };
  return { element, show };
}

/** Offers a Blob as a file. */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
