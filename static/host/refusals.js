// @ts-check
// The server's refusals in a host's words: its own messages name the fields of the API and players' ids.

export const NOT_VALID = "That link or key is not valid on this server.";

/** @type {Record<string, (who: string) => string>} */
const BY_CODE = {
  unauthorized: () => NOT_VALID,
  token_expired: () => "This link has expired. Ask the host for a new one.",
  token_revoked: () => "The host has revoked this link, or deleted its board.",
  banned: (who) => `${who} is banned. A host can lift the ban in Players.`,
  not_on_roster: (who) => `${who} has been taken off the roster, so this score was not saved.`,
  no_attempts_left: (who) => `${who} has no attempts left. Undoing or withdrawing one gives it back.`,
  event_not_open: (who) => `Scoring has not opened yet, so the score of ${who} was not saved.`,
  season_not_started: (who) => `The first season has not begun, so the score of ${who} was not saved.`,
  name_refused: (who) => `The name ${who} is too long for this board, or holds a word that it bars.`,
  event_closed: (who) => `Scoring has closed, so the score of ${who} was not saved.`,
  period_final: (who) => `Those standings are final, so only a host can change them, among the attempts of ${who}.`,
  score_overflow: (who) => `That would make the total of ${who} too large to keep exactly.`,
  too_many_held: (who) => `Too many scores wait in Review, so the score of ${who} was not saved.`,
};

/** The labels in Settings, by the field that each sets. @type {Record<string, string>} */
const SETTINGS = {
  title: "Title",
  url: "Webhook address",
  format: "Scores are",
  order: "The winner has",
  keep: "With several scores",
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
};
const UNLIKE_ROUNDS =
  "This event adds up its rounds' scores, so no round can change “The winner has” or take more “Decimals”.";
const CROSSED_LIMITS =
  "“Hold a score below” must not exceed “Hold a score above”, and a jump cannot be negative.";

/**
 * @param {{code?: string, message: string}} error
 * @param {string} who The name of the player whom the request was about.
 */
export function explain({ code = "", message }, who = "This player") {
  if (Object.hasOwn(BY_CODE, code)) return BY_CODE[code](who);
  if (code && /would be a source of .*: its (order|decimals)/.test(message)) return UNLIKE_ROUNDS;
  // A refused setting reads "field is value: reason".
  const [, field = "", reason = ""] = (code && message.match(/^([\w.]+) is .*: (.*)$/s)) || [];
  if (field === "limits") return CROSSED_LIMITS;
  if (!Object.hasOwn(SETTINGS, field)) return message;
  const inWords = reason.replace(/\b[a-z]+_[a-z]+\b/g, (name) => `“${SETTINGS[name] ?? name}”`);
  return `“${SETTINGS[field]}”: ${inWords}.`;
}
