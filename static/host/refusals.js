// @ts-check
// The server's refusals in a host's words: its own messages name the fields of the API and players' ids.

import { formatNumber } from "../common/format.js";

/**
 * @typedef {object} Refusal
 * @property {string} message
 * @property {string} [code]
 * @property {string} [field]
 * @property {string} [reason]
 * @property {number} [limit]
 * @property {boolean} [isSafeToRepeat] Whether it is a change that may or may not have been made.
 */

export const NOT_VALID = "That link or key is not valid on this server.";
export const PRESS_AGAIN = "Press again: nothing is done twice.";
const ANEW = "Download the results, and import them into a new board.";

/** @type {Record<string, (who: string) => string>} */
const BY_CODE = {
  network: () => "The server did not answer.",
  unavailable: () => "The server cannot do that just now.",
  already_done: () => "That had gone through already. Nothing was done twice.",
  rate_limited: () => "The server is getting too many requests from here. Wait a moment.",
  unauthorized: () => NOT_VALID,
  token_expired: () => "This link has expired. Ask the host for a new one.",
  token_revoked: () => "The host has revoked this link, or deleted its board.",
  forbidden: () => "Your link does not allow that. Ask the host who gave it to you.",
  unknown_board: () => "That board or round is no longer there. Someone may have deleted it.",
  not_found: () => "That is no longer there. Someone else may have changed it.",
  unranked: (who) => `${who} has no result here any more.`,
  banned: (who) => `${who} is banned. A host can lift the ban in Players.`,
  not_on_roster: (who) => `${who} has been taken off the roster, so this score was not saved.`,
  no_attempts_left: (who) => `${who} has no attempts left. Undoing or withdrawing one gives it back.`,
  event_not_open: (who) => `Scoring has not opened yet, so the score of ${who} was not saved.`,
  season_not_started: (who) => `The first season has not begun, so the score of ${who} was not saved.`,
  name_refused: (who) => `The name ${who} is too long for this board, or holds a word that it bars.`,
  event_closed: (who) => `Scoring has closed, so the score of ${who} was not saved.`,
  period_final: () => "Those standings are final. A host can still change a result by tapping its player.",
  score_overflow: (who) => `That would make the total of ${who} too large to keep exactly.`,
  too_many_held: (who) => `Too many scores wait in Review, so the score of ${who} was not saved.`,
};

/** The labels in the console's forms, by the field that each sets. @type {Record<string, string>} */
export const LABELS = {
  board: "Short name",
  title: "Title",
  name: "Name",
  team: "Team",
  url: "Webhook address",
  format: "Scores are",
  order: "The winner has",
  keep: "With several scores",
  ties: "Equal scores",
  decimals: "Decimals",
  windows: "Standings start again",
  opens_at: "Opens at",
  closes_at: "Closes at",
  freeze_at: "Freezes at",
  max_attempts: "Attempts for each player",
  "limits.min": "Hold a score below",
  "limits.max": "Hold a score above",
  "limits.max_gain": "Hold a jump of more than",
  "limits.per_minute": "Hold after this many a minute",
  "from.points": "Points for places",
  "from.best": "Results that count",
  "from.drop": "Rounds left out",
  "from.missing": "A missed round counts as",
  until: "Reveal everyone below place",
};

/** `it` is the field's label in quotes, or "That". @type {Record<string, (it: string, limit: string) => string>} */
const BY_REASON = {
  empty: (it) => `${it} cannot be empty.`,
  too_high: (it, limit) => `${it} can be at most ${limit}.`,
  too_low: (it, limit) => `${it} must be at least ${limit}.`,
  too_long: (it) => `${it} is too long.`,
  too_short: (it) => `${it} is too short.`,
  unreadable: (it) => `${it} cannot be read. Check it for a slip.`,
  not_a_number: () => "That is not a number.",
  not_a_time: () => "That is not a time. Type one such as 1:23.456, or seconds.",
  not_whole: () => "This board takes only whole numbers. A host can allow “Decimals” in Settings.",
  not_https: (it) => `${it} must start with https://.`,
  private_address: (it) => `${it} must be on the internet, not on a private network.`,
  out_of_range: (it) => `${it} must be in a year from 1971 to 2200.`,
  before_opening: (it) => `${it} must be later than “${LABELS.opens_at}”.`,
  crossed: () =>
    `“${LABELS["limits.min"]}” must not exceed “${LABELS["limits.max"]}”, and a jump cannot be negative.`,
  frozen: (it) => `${it} cannot change while the board is frozen. Thaw it first.`,
  closed: (it) => `${it} cannot change now that scoring has closed. Open it again first.`,
  holds_scores: (it) =>
    it === `“${LABELS.decimals}”`
      ? `${it} cannot be lowered once there are scores, or during a freeze.`
      : `${it} cannot change in that way once there are scores.`,
  corrected_total: (it) => `${it} cannot change while a total holds a correction. Withdraw that attempt first.`,
  too_large: (it) => `${it} cannot be raised so far, since a score would be too large to keep exactly.`,
  too_many: (it) => `${it} cannot change on a board with so many players. ${ANEW}`,
  final_periods: (it) => `${it} cannot change, since some standings are final.`,
  misfit: () =>
    `This event adds up its rounds' scores, so they must agree in “${LABELS.order}” and “${LABELS.decimals}”.`,
  reserved: (it) => `${it} cannot start with “league/”.`,
  merged: () => "That player has been merged into another. A host can tap that one, and withdraw the attempt.",
  removed: () => "That attempt went when its player was removed. Enter the score again.",
  not_frozen: () => "The board is not frozen any more, so there is nothing to reveal.",
  counting_down: () => "Another host has begun to reveal by final place, so the finale goes on in that order.",
  too_many_places: (_, limit) => `Up to ${limit} players can be revealed by final place. Choose the other order.`,
};

/**
 * @param {Refusal} refusal
 * @param {string} who The name of the player whom the request was about.
 */
export function explain({ code = "", field = "", reason = "", limit, message, isSafeToRepeat }, who = "This player") {
  // An item of an array, as in `[2].name`, has the label of its field.
  const name = field.replace(/\[\d+\]\.?/g, "");
  const it = Object.hasOwn(LABELS, name) ? `“${LABELS[name]}”` : "That";
  if (Object.hasOwn(BY_REASON, reason)) return BY_REASON[reason](it, formatNumber(limit));
  const words = Object.hasOwn(BY_CODE, code) ? BY_CODE[code](who) : message;
  return isSafeToRepeat ? `${words} ${PRESS_AGAIN}` : words;
}
