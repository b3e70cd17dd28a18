// The choice of window, period and group. A picker appears only where there is something to choose.

import { read } from "../common/address.js";
import { el, fill, select } from "../common/dom.js";

const WINDOWS = { all: "All time", daily: "Daily", weekly: "Weekly", monthly: "Monthly", season: "Season" };
const MOST_GROUPS = 200;

export const windowLabel = (window) => WINDOWS[window] ?? "";

function picker(label, choices, chosen = "", onPick) {
  if (!choices.some(([value]) => value === chosen)) choices.push([chosen, chosen]);
  return select(choices, chosen, { "aria-label": label, onchange: ({ target }) => onPick(target.value) });
}

export class Pickers {
  #client;
  #element;
  #go;
  #shown = null;
  #drawn = "";
  #empty = false;

  constructor(client, element, go) {
    [this.#client, this.#element, this.#go] = [client, element, go];
    setInterval(() => document.hidden || this.#refresh(), 60_000);
  }

  show(board, scope) {
    this.#shown = { board, scope };
    this.#refresh();
  }

  /** A board's first scores bring its first groups. */
  noticeRows({ entries }) {
    if (this.#empty && entries.length) this.#refresh();
    this.#empty = !entries.length;
  }

  async #refresh() {
    const shown = this.#shown;
    if (!shown) return;
    const { board, scope } = shown;
    const window = scope.window ?? board.windows[0];
    const answers = await Promise.all([
      window === "all" ? { periods: [] } : read(this.#client, { board: scope.board, window }, "/periods"),
      scope.cohort_of
        ? { groups: [] }
        : read(this.#client, { ...scope, group: null }, "/groups", { limit: MOST_GROUPS }),
    ]).catch(() => null);
    if (!answers || shown !== this.#shown) return;
    const [{ periods }, { groups, next }] = answers;
    const choices = {
      windows: board.windows,
      window,
      periods,
      groups: groups.map(({ group }) => group),
      next,
    };
    const drawn = JSON.stringify([choices, scope]);
    if (drawn !== this.#drawn) this.#draw(choices, scope);
    this.#drawn = drawn;
  }

  #draw({ windows, window, periods, groups, next }, scope) {
    const focused = this.#element.querySelector(":focus")?.getAttribute("aria-label");
    const windowChoices = windows.map((name) => [name, WINDOWS[name]]);
    const periodChoices = periods.map(({ period, state }) =>
      state === "open" ? ["", `${period} (now)`] : [period, `${period} (${state})`],
    );
    fill(
      this.#element,
      windows.length > 1 &&
        picker("Window", windowChoices, window, (window) => this.#go({ window, period: "" })),
      periods.length > 0 && picker("Period", periodChoices, scope.period, (period) => this.#go({ period })),
      (groups.length > 0 || Boolean(scope.group)) && this.#groupPicker(groups, next, scope.group),
    );
    this.#element.querySelector(`[aria-label="${focused}"]`)?.focus();
  }

  /** Too many groups for a list are picked by typing the name. */
  #groupPicker(groups, more, chosen) {
    const pick = (group) => this.#go({ group });
    if (!more)
      return picker("Group", [["", "Everyone"], ...groups.map((name) => [name, name])], chosen, pick);
    const onchange = ({ target }) => pick(target.value);
    return [
      el("input", { "aria-label": "Group", placeholder: "Group", list: "groups", value: chosen, onchange }),
      el(
        "datalist",
        { id: "groups" },
        groups.map((value) => el("option", { value })),
      ),
    ];
  }
}
