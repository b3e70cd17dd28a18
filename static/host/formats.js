// @ts-check
// The named ways in which an event's rounds make its standings, and the fields for each.

import { el, select } from "../common/dom.js";
import { checkbox, field, input } from "./controls.js";

/** @import { Rule } from "../common/types.js" */
/** @import { Counting } from "./event.js" */

/**
 * @typedef {object} Format
 * @property {string} label
 * @property {Rule} rule
 * @property {Record<string, string | number>} [rounds] The settings that its rounds usually have.
 */

/** @type {Record<string, Format>} */
export const FORMATS = {
  points: { label: "Several, with points for places", rule: { points: [25, 18, 15, 12, 10, 8, 6, 4, 2, 1] } },
  lowPoints: {
    label: "Several, with low points and discards",
    rule: { points: "place", drop: 1, missing: "last", split: true, tiebreak: ["countback", "latest"] },
    rounds: { order: "asc" },
  },
  sum: { label: "Several, whose scores add up", rule: {} },
  times: {
    label: "Several, whose times add up",
    rule: {},
    rounds: { format: "time", order: "asc", decimals: 3 },
  },
  rolling: { label: "Every day, with a rolling total", rule: { last: 7 }, rounds: { keep: "sum" } },
};

const TIEBREAKS = {
  countback: "Most wins, then most seconds",
  "countback,latest": "Most wins, then the last round",
  latest: "The last round",
  "latest,countback": "The last round, then most wins",
  "": "Nothing",
};
const HINTS = {
  points: "For first place, second, and so on. Later places get none.",
  discards: "A place is its points, and the fewest win. With 1, each player's worst round does not count.",
  last: "Today is one of them.",
  best: "Leave it empty to count all. With 3, each player's best three count.",
  drop: "With 1, each player's worst round does not count, however many there have been.",
  missedPlace: "Leave it empty for one more than there are players.",
  missed: "Leave it empty for nothing. Give a time in seconds.",
  tiebreak: "Where scores add up, a player's best score stands for a win.",
  groups: "With commas. Each gets standings of its own, in which only its members are compared.",
  teamBest: "Leave it empty to count every result of every member. With 6, the team's best six count.",
};

/** @param {string} text */
function readPoints(text) {
  const words = text.split(/[\s,;]+/).filter(Boolean);
  if (!words.length || !words.every((word) => /^\d+(\.\d+)?$/.test(word)))
    throw new Error("“Points for places”: type numbers such as 10, 6, 4, 2.5.");
  const points = words.map(Number);
  // This also catches a decimal comma, which would be read as two places.
  if (points.some((value, i) => value > points[i - 1]))
    throw new Error("“Points for places”: a later place cannot get more. Write a half as 2.5.");
  return points;
}

/** @type {(value: unknown, attributes?: object) => HTMLInputElement} */
const count = (value, attributes) => input({ type: "number", min: 1, value: value || "", ...attributes });

/** @param {HTMLInputElement} box */
const numberIn = (box) => (box.value ? box.valueAsNumber : undefined);

/**
 * What the format is about stays in sight, and the rest is folded away.
 * @param {Counting} counting
 */
export function countingFields({ rule, hasTeams, teamBest }) {
  const list = Array.isArray(rule.points) && rule.points.length > 0 && rule.points;
  const isLow = rule.points === "place";
  const hasPoints = Boolean(list || isLow);
  const points = input({ value: list ? list.join(", ") : "" });
  const last = count(rule.last, { max: 366, required: true });
  const [best, teamsBest] = [rule.best, teamBest].map((value) => count(value, { placeholder: "All" }));
  const drop = count(rule.drop, { min: 0, placeholder: "None" });
  const missing = input({ type: "number", step: "any", value: rule.missing === "last" ? "" : rule.missing });
  const split = input({ type: "checkbox", checked: rule.split });
  const usualTiebreak = hasPoints ? "countback" : "";
  const tiebreak = select(Object.entries(TIEBREAKS), rule.tiebreak?.join() ?? usualTiebreak);
  const groups = input({ value: rule.groups?.join(", "), dir: "auto" });
  const teams = input({ type: "checkbox", checked: hasTeams });
  const teamField = field("Results that count for a team", teamsBest, HINTS.teamBest);
  teams.onchange = () => (teamField.hidden = !teams.checked);
  teamField.hidden = !hasTeams;

  const [rounds, round] = rule.last ? ["Days", "day"] : ["Rounds", "round"];
  const bestField = field(`${rounds} that count`, best, HINTS.best);
  const details = el(
    "div.stack",
    {},
    isLow ? bestField : field(`Worst ${round}s left out`, drop, HINTS.drop),
    field(`A missed ${round} counts as`, missing, isLow ? HINTS.missedPlace : HINTS.missed),
    field("Equal totals are decided by", tiebreak, !hasPoints && HINTS.tiebreak),
    hasPoints && checkbox("Those who share a place share its points", split),
    field("Classes", groups, HINTS.groups),
  );
  const element = el(
    "div.stack",
    {},
    list && field("Points for places", points, HINTS.points),
    Boolean(rule.last) && field("Days in the total", last, HINTS.last),
    isLow ? field("Discards", drop, HINTS.discards) : bestField,
    checkbox("Also rank teams", teams),
    teamField,
    el("details", {}, el("summary", {}, "Missed rounds, ties and classes"), details),
  );

  /** @returns {Counting} */
  function read() {
    const order = /** @type {Rule["tiebreak"]} */ (tiebreak.value.split(",").filter(Boolean));
    const classes = groups.value.split(",").map((/** @type {string} */ name) => name.trim());
    // A missed round must give a part, or it could not be the one that is left out.
    const usualMissing = isLow ? "last" : list && numberIn(drop) ? 0 : undefined;
    return {
      rule: {
        points: list ? readPoints(points.value) : rule.points,
        last: rule.last && numberIn(last),
        best: numberIn(best),
        drop: numberIn(drop),
        missing: numberIn(missing) ?? usualMissing,
        split: split.checked,
        tiebreak: tiebreak.value === usualTiebreak ? undefined : order,
        groups: classes.filter(Boolean),
      },
      hasTeams: teams.checked,
      teamBest: numberIn(teamsBest),
    };
  }

  return { element, read };
}
