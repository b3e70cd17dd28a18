// @ts-check
// The host's own look for the audience's pages, and the code that puts the board on their website.

import { USUAL_ACCENT } from "../common/branding.js";
import { el } from "../common/dom.js";
import { titleOf } from "../common/format.js";
import { button, field, input, toast } from "./controls.js";
import { logoField } from "./logo.js";
import { explain } from "./refusals.js";
import { copyField, withOptions } from "./sharing.js";

/** @param {any} desk */
function accentField(desk) {
  const box = input({ type: "color" });

  /** @param {string | null} accent */
  async function save(accent) {
    await desk.call("PUT", "", { body: { accent } });
    toast("Colour saved.");
  }

  const show = () => (box.value = desk.board.accent ?? USUAL_ACCENT);
  box.onchange = () =>
    save(box.value).catch((error) => {
      show();
      toast(`⚠ ${explain(error)}`);
    });
  desk.withSettings(["accent"], show);
  return el("div.copy", {}, field("Accent colour", box), button("Usual colour", () => save(null)));
}

/**
 * @param {any} desk
 * @param {string} address The spectators' page, with no options.
 */
export function siteLinkFields(desk, address) {
  const code = copyField("Code for your website");
  desk.withSettings(["public", "title"], () => {
    // An inert document writes the HTML, quoting the title, and loads nothing.
    const frame = document.implementation.createHTMLDocument().createElement("iframe");
    const src = withOptions(address, { embed: 1 });
    Object.assign(frame, { src, title: titleOf(desk.board), width: "100%", height: "640" });
    frame.setAttribute("frameborder", "0");
    [code.box.value, code.element.hidden] = [frame.outerHTML, !desk.board.public];
  });
  return el(
    "details",
    {},
    el("summary", {}, "Your look and website"),
    el("div.stack", {}, accentField(desk), logoField(desk), code.element),
  );
}
