// A board's settings in a host's words, for making a board and for changing one.

import { el, select } from "../common/dom.js";
import { checkbox, field, input } from "./controls.js";
import { limitField } from "./limit-field.js";
import { LABELS } from "./refusals.js";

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
  format: { number: "Points", time: "Times" },
  order: { desc: "The highest", asc: "The lowest" },
  keep: { best: "The best counts", sum: "They add up", latest: "The latest counts" },
  decimals: ["None", "0.1", "0.01", "0.001", "0.0001", "0.00001", "0.000001"],
  ties: { shared: "Share a place", earliest: "The earlier ranks higher" },
};
const RESTARTS = {
  all: "Never",
  season: "With each season",
  daily: "Every day",
  weekly: "Every week",
  monthly: "Every month",
};
const CALENDAR = ["daily", "weekly", "monthly"];
const TIMES = ["opens_at", "closes_at", "freeze_at"];
const SCORE_LIMITS = ["min", "max", "max_gain"];

const byKey = (keys, make) => Object.fromEntries(keys.map((key) => [key, make(key)]));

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
  const menus = mapValues(CHOICES, (choices, key) => select(Object.entries(choices), String(board[key])));
  const restart = select(Object.entries(RESTARTS), board.windows[0]);
  const times = byKey(TIMES, (key) => timeInput(board[key]));
  const limits = byKey(SCORE_LIMITS, (key) => limitField(LABELS[`limits.${key}`], board.limits?.[key], board.format));
  const [attempts, perMinute] = [board.max_attempts, board.limits?.per_minute].map((value) =>
    input({ type: "number", min: 1, value }),
  );
  const formatLimits = () => Object.values(limits).forEach((limit) => limit.setFormat(menus.format.value));
  menus.format.onchange = () => {
    const [order, decimals] = menus.format.value === "time" ? ["asc", 3] : ["desc", 0];
    [menus.order.value, menus.decimals.value] = [order, Math.max(decimals, board.decimals)];
    formatLimits();
  };

  function read() {
    const allLimits = {
      ...mapValues(limits, (limit) => limit.read()),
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
    /**
     * A round cannot freeze or start again by itself, or the overall standings would not follow it.
     * `preset` has the choices that go with the event's format, such as `{format: "time"}`.
     */
    setForRound(isRound, preset = {}) {
      for (const [key, value] of Object.entries(preset)) menus[key].value = value;
      formatLimits();
      for (const control of [times.freeze_at, restart]) control.closest(".field").hidden = isRound;
      if (isRound && board === NEW_BOARD) [times.freeze_at.value, restart.value] = ["", "all"];
    },
    changes: () => Object.fromEntries(Object.entries(read()).filter(changed)),
    elements: [
      field(LABELS.title, title),
      pairs(Object.entries(menus).map(([key, menu]) => field(LABELS[key], menu))),
      watching,
      fold(
        "Clock and attempts",
        el(
          "div.pairs.wide",
          {},
          Object.entries(times).map(([key, box]) => field(LABELS[key], box)),
          field(LABELS.max_attempts, attempts),
          field(LABELS.windows, restart, "A new choice starts empty. Results keeps what came before."),
        ),
      ),
      fold(
        "Hold unlikely scores for review",
        pairs(
          Object.values(limits).map(({ element }) => element),
          field(LABELS["limits.per_minute"], perMinute),
        ),
      ),
    ],
  };
}
