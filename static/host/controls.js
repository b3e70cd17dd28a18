// The console's buttons and forms. Each runs one action at a time and says what went wrong.

import { randomId } from "../client.js";
import { byId, el, fill, setText } from "../common/dom.js";

const TOAST_FOR = 6000;
let toastTimer;

export function toast(...words) {
  fill(byId("toast"), words);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_FOR);
}

/** Ignores a second press while the first is at work. Unlike `disabled`, this keeps the keyboard's focus. */
async function once(control, action, onError) {
  if (control.hasAttribute("aria-disabled")) return;
  control.setAttribute("aria-disabled", "true");
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    control.removeAttribute("aria-disabled");
  }
}

export function button(label, action, attributes = {}) {
  const onclick = () => once(element, action, (error) => toast(`⚠ ${error.message}`));
  const element = el("button", { type: "button", onclick, ...attributes }, label);
  return element;
}

export function form(label, action, ...children) {
  const problem = el("p.problem", { role: "alert" });
  const submit = el("button.primary", { type: "submit" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    setText(problem, "");
    once(submit, action, (error) => setText(problem, error.message));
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

/** A list that is drawn again only when its data changes, so that a button never vanishes under a finger. */
export function list(draw, whenEmpty) {
  const element = el("ul.list");
  let drawn;
  const show = (items) => {
    if (JSON.stringify(items) === drawn) return;
    drawn = JSON.stringify(items);
    fill(element, items.length ? items.map(draw) : el("li.muted", {}, whenEmpty));
  };
  return { element, show };
}

/** Offers a Blob as a file. */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
