// Builds elements. Strings always become text nodes, so nothing that a user typed is ever parsed as HTML.

export const byId = (id) => document.getElementById(id);

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** Replaces an element's children, leaving out those that are false, null or undefined. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** `el("button.primary", {type: "button", onclick}, "Save")` */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** `choices` are `[value, text]` pairs. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, text]) => el("option", { value, selected: value === chosen }, text);
  return el("select", attributes, choices.map(option));
}

/** A player's name, isolated so that right-to-left text cannot reorder the sentence around it. */
export const nameOf = (entry) => el("bdi", {}, entry.name || entry.player);

/** Sets text only if it differs, which spares the browser a layout and a screen reader a repetition. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Sets an attribute only if it differs; null or undefined removes it. */
export function setAttribute(element, name, value) {
  if (value == null) element.removeAttribute(name);
  else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}
