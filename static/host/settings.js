// A board's settings in a host's words, for making a board and for changing one.

import { el, select } from "../common/dom.js";
import { checkbox, field, input } from "./controls.js";

/** Ties are shared, so that the order in which scorekeepers type decides no prize. */
export const NEW_BOARD = {
  title: "",
  public: true,
  format: "number",
  order: "desc",
  keep: "best",
  decimals: 0,
  ties: "shared",
  windows: ["all"],
};

const CHOICES = {
  format: ["Scores are", { number: "Points", time: "Times" }],
  order: ["The winner has", { desc: "The highest", asc: "The lowest" }],
  keep: ["With several scores", { best: "The best counts", sum: "They add up", latest: "The latest counts" }],
  decimals: ["Decimals", ["None", "0.1", "0.01", "0.001", "0.0001", "0.00001", "0.000001"]],
};
const RESTARTS = {
  all: "Never",
  season: "With each season",
  daily: "Every day",
  weekly: "Every week",
  monthly: "Every month",
};
const CALENDAR = ["daily", "weekly", "monthly"];
const TIMES = { opens_at: "Opens at", closes_at: "Closes at", freeze_at: "Freezes at" };
const SCORE_LIMITS = {
  min: "Hold a score below",
  max: "Hold a score above",
  max_gain: "Hold a jump of more than",
};

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

function timeInput(time) {
  const local = time && new Date(Date.parse(time) - new Date(time).getTimezoneOffset() * 60_000);
  return input({ type: "datetime-local", value: local?.toISOString().slice(0, 16) });
}

/** The settings that put `window` on show. A board keeps the windows it has, and with them its past standings. */
function restarting(board, window) {
  const windows = [...new Set([window, ...board.windows])];
  const getsCalendar = CALENDAR.includes(window) && !board.windows.some((own) => own !== "all");
  const keepsZone = !getsCalendar || (board.timezone ?? "UTC") !== "UTC";
  return { windows, timezone: keepsZone ? board.timezone : Intl.DateTimeFormat().resolvedOptions().timeZone };
}

/** `changes()` gives only what the host has altered, so saving undoes nobody else's change. */
export function settingsFields(board) {
  const title = input({ value: board.title, required: board === NEW_BOARD, dir: "auto" });
  const isPublic = input({ type: "checkbox", checked: board.public });
  const menus = mapValues(CHOICES, ([, choices], key) => select(Object.entries(choices), String(board[key])));
  const restart = select(Object.entries(RESTARTS), board.windows[0]);
  const times = mapValues(TIMES, (_, key) => timeInput(board[key]));
  const limits = mapValues(SCORE_LIMITS, (_, key) =>
    input({ type: "number", step: "any", value: board.limits?.[key] }),
  );
  const [attempts, perMinute] = [board.max_attempts, board.limits?.per_minute].map((value) =>
    input({ type: "number", min: 1, value }),
  );
  menus.format.onchange = () => {
    [menus.order.value, menus.decimals.value] = menus.format.value === "time" ? ["asc", 3] : ["desc", 0];
  };

  function read() {
    const allLimits = {
      ...mapValues(limits, (box) => (box.value ? box.valueAsNumber : null)),
      per_minute: Number(perMinute.value) || null,
    };
    return {
      title: title.value.trim(),
      public: isPublic.checked,
      ...mapValues(menus, ({ value }) => value),
      decimals: Number(menus.decimals.value),
      ...restarting(board, restart.value),
      ...mapValues(times, ({ value }) => (value ? new Date(value).toISOString() : null)),
      max_attempts: Number(attempts.value) || null,
      limits: Object.fromEntries(Object.entries(allLimits).filter(([, limit]) => limit !== null)),
    };
  }

  const before = read();
  const changed = ([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key]);
  const pairs = (...fields) => el("div.pairs", {}, fields.flat());
  const fold = (summary, ...children) => el("details", {}, el("summary", {}, summary), children);
  const watching = checkbox("Anyone with the address may watch", isPublic);
  return {
    title,
    watching,
    /** A round cannot freeze or start again by itself, or the overall standings would not follow it. */
    setForRound(isRound) {
      for (const control of [times.freeze_at, restart]) control.closest(".field").hidden = isRound;
      if (isRound && board === NEW_BOARD) [times.freeze_at.value, restart.value] = ["", "all"];
    },
    changes: () => Object.fromEntries(Object.entries(read()).filter(changed)),
    elements: [
      field("Title", title),
      pairs(Object.entries(menus).map(([key, menu]) => field(CHOICES[key][0], menu))),
      watching,
      fold(
        "Clock and attempts",
        el(
          "div.pairs.wide",
          {},
          Object.entries(times).map(([key, box]) => field(TIMES[key], box)),
          field("Attempts for each player", attempts),
          field(
            "Standings start again",
            restart,
            "A new choice starts empty. Results keeps what came before.",
          ),
        ),
      ),
      fold(
        "Hold unlikely scores for review",
        el("p.muted", {}, "Give times in seconds."),
        pairs(
          Object.entries(limits).map(([key, box]) => field(SCORE_LIMITS[key], box)),
          field("Hold after this many a minute", perMinute),
        ),
      ),
    ],
  };
}
