// @ts-check
// Makes a double tap one action. A press often redraws the screen, so the second tap would land on whatever has
// taken the button's place. For a moment an invisible shield (controls.css) covers the spot.

/** Milliseconds within which a second press counts as part of the first. */
export const DOUBLE_TAP = 500;

const root = document.documentElement;
/** @type {MouseEvent | undefined} */
let lastTap;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {MouseEvent} tap */
function shield(tap) {
  root.style.setProperty("--tap-x", `${tap.clientX}px`);
  root.style.setProperty("--tap-y", `${tap.clientY}px`);
  root.classList.add("shielded");
  clearTimeout(timer);
  timer = setTimeout(() => root.classList.remove("shielded"), DOUBLE_TAP);
}

/**
 * Shields the spot of the tap that is being handled, if the press was a tap.
 * @returns {() => void} Shields it again, for when a slow action redraws the screen at its end.
 */
export function shieldLastTap() {
  const tap = lastTap;
  const raise = () => void (tap && tap === lastTap && shield(tap));
  raise();
  return raise;
}

// A click that the keyboard made has no count of presses.
addEventListener("click", (event) => (lastTap = event.detail ? event : undefined), { capture: true });
addEventListener("keydown", () => (lastTap = undefined), { capture: true });
// A tap on the shield must not take the focus from a box that the first tap opened.
addEventListener("mousedown", (event) => {
  const isOnShield = event.target === document.body || event.target instanceof HTMLDialogElement;
  if (isOnShield && root.classList.contains("shielded")) event.preventDefault();
});
