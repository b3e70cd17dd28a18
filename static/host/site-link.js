// @ts-check
// The host's own look for the audience's links, and the code that puts the board on their website.

import { el } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { button, field, input } from "./controls.js";
import { logoField } from "./logo.js";
import { copyField, withOptions } from "./sharing.js";
import { recallChoices, saveChoices } from "./storage.js";

const USUAL_ACCENT = "#2ee6c5";

/**
 * @param {any} desk
 * @param {string} address The spectators' page, with no options.
 * @param {(look: {accent?: string}) => void} onLook Called now, and whenever the options of the look change.
 */
export function siteLinkFields(desk, address, onLook) {
  const storedAs = `look.${desk.board.board}`;
  const accent = input({ type: "color", value: recallChoices(storedAs).accent ?? USUAL_ACCENT });
  const code = copyField("Code for your website");

  function update() {
    const look = { accent: accent.value === USUAL_ACCENT ? undefined : accent.value.slice(1) };
    saveChoices(storedAs, { accent: accent.value });
    const src = withOptions(address, { embed: 1, ...look });
    // An inert document writes the HTML, quoting the title, and loads nothing.
    const frame = document.implementation.createHTMLDocument().createElement("iframe");
    Object.assign(frame, { src, title: titleOf(desk.board), width: "100%", height: "640" });
    frame.setAttribute("frameborder", "0");
    code.box.value = frame.outerHTML;
    onLook(look);
  }

  const reset = button("Usual colour", () => {
    accent.value = USUAL_ACCENT;
    update();
  });
  const colour = el("div.copy", {}, field("Accent colour", accent), reset);
  accent.onchange = update;
  desk.withSettings(["public"], () => (colour.hidden = code.element.hidden = !desk.board.public));
  update();
  return el(
    "details",
    {},
    el("summary", {}, "Your look and website"),
    el("div.stack", {}, colour, logoField(desk), code.element),
  );
}
