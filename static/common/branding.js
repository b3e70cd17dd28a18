// @ts-check
// The host's own look: an accent colour and a logo.

import { option } from "./address.js";

/** @import { Board } from "./types.js" */

/** The colour of a page whose board has none. */
export const USUAL_ACCENT = "#2ee6c5";

/**
 * The address overrules the board. An unescaped "#" would start its fragment, so a hex colour has none there.
 * @param {Board} [board]
 */
export function applyAccent(board) {
  const given = option("accent");
  const offered = [...(given ? [`#${given}`, given] : []), board?.accent ?? ""];
  const accent = offered.find((colour) => CSS.supports("color", colour));
  document.documentElement.style.setProperty("--accent", accent ?? null);
  document.documentElement.classList.toggle("accented", Boolean(accent));
}

/**
 * @param {HTMLImageElement} image
 * @param {Board} board
 */
export function showLogo(image, { logo }) {
  image.hidden = !logo;
  if (logo && image.src !== logo) image.src = logo;
}
