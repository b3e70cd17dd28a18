// @ts-check
// The host's own look: an accent colour from the address, and the board's logo.

import { option } from "./address.js";

/** @import { Board } from "./types.js" */

/** An unescaped "#" would start the fragment, so a hex colour comes without one. */
export function applyAccent() {
  const given = option("accent");
  const accent = given && [`#${given}`, given].find((colour) => CSS.supports("color", colour));
  if (!accent) return;
  document.documentElement.style.setProperty("--accent", accent);
  document.documentElement.classList.add("accented");
}

/**
 * @param {HTMLImageElement} image
 * @param {Board} board
 */
export function showLogo(image, { logo }) {
  image.hidden = !logo;
  if (logo && image.src !== logo) image.src = logo;
}
