// The search box: a combobox of the players whose name starts with what is typed.

import { read } from "../common/address.js";
import { byId, el, fill, nameOf } from "../common/dom.js";
import { formatNumber, formatScore } from "../common/format.js";

const TYPING_PAUSE = 150;

/** `current()` gives the `{scope, board}` on screen. */
export function startSearch(client, current, onPick) {
  const [input, list] = [byId("search"), byId("matches")];
  let [matches, active, timer] = [[], 0, null];

  function open(entries, message) {
    matches = entries;
    const options = entries.map((entry, i) =>
      el(
        "li",
        { id: `match-${i}`, role: "option", onclick: () => pick(entry) },
        el("span.muted", {}, `#${formatNumber(entry.rank)}`),
        nameOf(entry),
        el("b", {}, formatScore(entry.score, current().board)),
      ),
    );
    fill(list, options, message && el("li.muted", { role: "option", "aria-disabled": "true" }, message));
    list.hidden = !list.children.length;
    input.setAttribute("aria-expanded", !list.hidden);
    activate(0);
  }

  function activate(index) {
    active = (index + matches.length) % matches.length;
    matches.forEach((_, i) => list.children[i].setAttribute("aria-selected", i === active));
    if (matches.length) input.setAttribute("aria-activedescendant", `match-${active}`);
    else input.removeAttribute("aria-activedescendant");
  }

  function pick(entry) {
    input.value = "";
    open([]);
    onPick(entry);
  }

  async function search() {
    const q = input.value.trim();
    if (!q) return open([]);
    const { entries, message } = await read(client, current().scope, "/search", { q, limit: 8 }).catch(
      (e) => e,
    );
    if (q !== input.value.trim()) return;
    open(entries ?? [], entries?.length ? null : (message ?? "Nobody's name starts like that."));
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE);
  };
  input.onblur = () => open([]);
  // Pressing on the list must not blur the box, which would close the list before the click.
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      activate(active + step);
    } else if (event.key === "Enter" && matches.length) pick(matches[active]);
    else if (event.key === "Escape") open([]);
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    input.focus();
  });
}
