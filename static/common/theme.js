// Dark or light: the address decides, then the visitor's last choice, then their system.

import { option } from "./address.js";
import { byId } from "./dom.js";

const prefersLight = matchMedia("(prefers-color-scheme: light)");
const root = document.documentElement;
let chosen = option("theme") ?? withStorage((storage) => storage.getItem("live.theme"));

/** A browser that blocks storage throws at the mere mention of it. A choice then lasts as long as the page. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function apply() {
  root.dataset.theme = chosen ?? (prefersLight.matches ? "light" : "dark");
  byId("theme").setAttribute("aria-label", root.dataset.theme === "light" ? "Dark theme" : "Light theme");
}

byId("theme").onclick = () => {
  chosen = root.dataset.theme === "light" ? "dark" : "light";
  withStorage((storage) => storage.setItem("live.theme", chosen));
  apply();
};
prefersLight.addEventListener("change", apply);
apply();
