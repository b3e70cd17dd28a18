// The search box: a combobox of the players who match what is typed, exact matches first.

import { read } from "../common/address.js";
import { byId, el, fill, nameOf } from "../common/dom.js";
import { formatNumber, formatResult, longRank } from "../common/format.js";

const TYPING_PAUSE = 150;
const [AT_FIRST, MORE_AT_A_TIME] = [8, 40];

/** `current()` gives the `{scope, board}` on screen. */
export function startSearch(client, current, onPick) {
  const [input, list] = [byId("search"), byId("matches")];
  const typed = () => input.value.trim();
  /** The text that the open list answers, or null while it is closed. */
  let answered = null;
  let [choices, active, timer, searches] = [[], 0, null, 0];

  function open(q, { entries, total, more, message }, activeIndex) {
    const choice = (onclick, ...children) => el("li", { role: "option", onclick }, ...children);
    choices = entries.map((entry) =>
      choice(
        () => pick(entry),
        el("span.muted", {}, longRank(entry)),
        nameOf(entry),
        el("b", {}, formatResult(entry, current().board)),
      ),
    );
    if (total > entries.length)
      choices.push(choice(() => search(entries), `Show more (${formatNumber(total - entries.length)})`));
    choices.forEach((element, i) => (element.id = `match-${i}`));
    let remark = entries.length ? null : "Nobody has a name like that.";
    if (more) remark = "Too many match to list them all. Type more of the name.";
    remark = message ?? remark;
    fill(list, choices, remark && el("li.muted", { role: "option", "aria-disabled": "true" }, remark));
    answered = q;
    list.hidden = false;
    input.setAttribute("aria-expanded", true);
    activate(activeIndex);
  }

  function close() {
    clearTimeout(timer);
    [choices, answered] = [[], null];
    searches += 1;
    fill(list).hidden = true;
    input.setAttribute("aria-expanded", false);
    activate(0);
  }

  function activate(index) {
    if (!choices.length) return input.removeAttribute("aria-activedescendant");
    active = (index + choices.length) % choices.length;
    choices.forEach((element, i) => element.setAttribute("aria-selected", i === active));
    input.setAttribute("aria-activedescendant", choices[active].id);
    choices[active].scrollIntoView({ block: "nearest" });
  }

  function pick(entry) {
    input.value = "";
    close();
    onPick(entry);
  }

  /** Lists the matches that follow `shown`. Resolves to false if the answer came too late to be shown. */
  async function search(shown = []) {
    clearTimeout(timer);
    const [q, number] = [typed(), ++searches];
    if (!q) return close();
    if (q !== answered) shown = [];
    const query = shown.length
      ? { q, start: shown.length + 1, limit: MORE_AT_A_TIME }
      : { q, limit: AT_FIRST };
    const {
      entries = [],
      total,
      more,
      message,
    } = await read(client, current().scope, "/search", query).catch((error) => error);
    if (number !== searches || q !== typed() || !current().board) return false;
    open(q, { entries: [...shown, ...entries], total, more, message }, entries.length ? shown.length : 0);
    return true;
  }

  async function enter() {
    // The list may still be that of fewer letters, whose first player is somebody else.
    if (answered === typed() || (await search())) choices[active]?.click();
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => search(), TYPING_PAUSE);
  };
  input.onblur = close;
  // Pressing on the list must not blur the box, which would close the list before the click.
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      activate(active + step);
    } else if (event.key === "Enter") enter();
    else if (event.key === "Escape") close();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    input.focus();
  });
}
