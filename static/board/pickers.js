// The choice of window, period and group. A picker appears only where there is something to choose.

import { read } from "../common/address.js";
import { el, fill, select } from "../common/dom.js";
import { cohortIn } from "../common/league.js";

const WINDOWS = { all: "All time", daily: "Daily", weekly: "Weekly", monthly: "Monthly", season: "Season" };
const MOST_GROUPS = 200;
/** No group has this name, since those that start so are cohorts with a tier. */
const OWN_COHORT = "league/";

export const windowLabel = (window) => WINDOWS[window] ?? "";

export function groupLabel(group) {
  const cohort = cohortIn(group);
  return cohort ? `${cohort.tier} ${cohort.number}` : group;
}

function picker(label, choices, chosen = "", onPick) {
  if (!choices.some(([value]) => value === chosen)) choices.push([chosen, chosen]);
  return select(choices, chosen, { "aria-label": label, onchange: ({ target }) => onPick(target.value) });
}

export class Pickers {
  #client;
  #element;
  #go;
  /** The `board`, the `scope`, the `window` and `period` that the server chose, and the followed `player`. */
  #shown = null;
  #drawn = "";
  #empty = false;

  constructor(client, element, go) {
    [this.#client, this.#element, this.#go] = [client, element, go];
    setInterval(() => document.hidden || this.#refresh(), 60_000);
  }

  show(shown) {
    if (Object.entries(shown).every(([name, value]) => value === this.#shown?.[name])) return;
    this.#shown = shown;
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
    const { board, scope, window } = shown;
    const ranking = { board: scope.board, window, period: scope.period, audience: scope.audience };
    const answers = await Promise.all([
      window === "all" ? { periods: [] } : read(this.#client, { board: scope.board, window }, "/periods"),
      read(this.#client, ranking, "/groups", { limit: MOST_GROUPS }),
    ]).catch(() => null);
    if (!answers || shown !== this.#shown) return;
    const [{ periods }, { groups, next }] = answers;
    const choices = {
      windows: board.windows,
      periods,
      groups: groups.map(({ group }) => group),
      next,
      player: board.league ? (scope.cohort_of ?? shown.player) : undefined,
    };
    const drawn = JSON.stringify([choices, scope, window]);
    if (drawn !== this.#drawn) this.#draw(choices, shown);
    this.#drawn = drawn;
  }

  #draw({ windows, periods, groups, next, player }, { scope, window }) {
    const focused = this.#element.querySelector(":focus")?.getAttribute("aria-label");
    const windowChoices = windows.map((name) => [name, WINDOWS[name]]);
    const periodChoices = periods.map(({ period, state }) =>
      state === "open" ? ["", `${period} (now)`] : [period, `${period} (${state})`],
    );
    // A cohort lasts for one period of one window. Whoever leaves their own goes on following its player.
    const outsideCohort = { cohort_of: "", ...(scope.cohort_of && { player }) };
    const group = cohortIn(scope.group) ? "" : scope.group;
    const pickWindow = (window) => this.#go({ ...outsideCohort, window, period: "", group });
    const pickGroup = (group) => {
      if (group !== OWN_COHORT) return this.#go({ ...outsideCohort, window, group });
      const elsewhere = groups.some(cohortIn) ? {} : { window: "", period: "" };
      this.#go({ ...elsewhere, cohort_of: player, player: "", group: "" });
    };
    const chosenGroup = scope.cohort_of ? OWN_COHORT : scope.group;
    fill(
      this.#element,
      windows.length > 1 && picker("Window", windowChoices, window, pickWindow),
      periods.length > 0 && picker("Period", periodChoices, scope.period, (period) => this.#go({ period })),
      Boolean(groups.length || chosenGroup || player) &&
        groupPicker(groups, { more: next, chosen: chosenGroup, hasOwn: Boolean(player) }, pickGroup),
    );
    this.#element.querySelector(`[aria-label="${focused}"]`)?.focus();
  }
}

/** Too many groups for a list are picked by typing the name. A player of a league needs only their own. */
function groupPicker(groups, { more, chosen, hasOwn }, pick) {
  if (!more || hasOwn) {
    const others = more ? [] : groups.map((name) => [name, groupLabel(name)]);
    const own = hasOwn ? [[OWN_COHORT, "Own cohort"]] : [];
    return picker("Group", [["", "Everyone"], ...own, ...others], chosen, pick);
  }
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
