// How scores, durations and players are shown. A column is a board, or one of its subscores.

import { formatRank } from "../client.js";

const numberFormats = [];
const twoDigits = (number) => String(number).padStart(2, "0");

export function formatNumber(value, decimals = 0) {
  numberFormats[decimals] ??= new Intl.NumberFormat(undefined, {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
  return numberFormats[decimals].format(value || 0);
}

/** Seconds as 0:07.5, 1:23.456 or 1:02:03. */
export function formatTime(value, decimals = 0) {
  const [whole, fraction] = Math.abs(value).toFixed(decimals).split(".");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const head = hours ? `${hours}:${twoDigits(minutes)}` : minutes;
  return `${value < 0 ? "-" : ""}${head}:${twoDigits(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** A dash stands for a value that was left out. */
export function formatScore(value, { format, decimals }) {
  if (value == null) return "–";
  return (format === "time" ? formatTime : formatNumber)(value, decimals);
}

/** An entry's score, with "≈" before a derived total that is too large to be exact. */
export const formatResult = ({ score, overflow }, board) =>
  (overflow ? "≈" : "") + formatScore(score, board);

/** "12", or "≈4,100,000" for an estimate: the rank alone, without the percentile. */
export const shortRank = ({ rank, estimated }) => formatRank({ rank, estimated });

/** "#12", or "≈4,100,000 (top 4%)". */
export const longRank = (entry) => (entry.estimated ? "" : "#") + formatRank(entry);

/** The distance between two scores; a time under a minute goes without its "0:". */
export function formatGap(a, b, column) {
  return formatScore(Math.abs(a - b), column).replace(/^0:0?/, "");
}

/**
 * Whether `score` is worse than `other`. An entry that ranks lower need not have the worse score:
 * where the lowest total wins, a player who has missed a round ranks below all who have not.
 */
export const isWorse = (score, other, { order }) => (order === "asc" ? score > other : score < other);

export function formatCountdown(milliseconds) {
  const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
  const days = Math.floor(seconds / 86400);
  return days ? `${days}d ${Math.floor((seconds % 86400) / 3600)}h` : formatTime(seconds);
}

export const timeOfDay = (time) => new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });

export const dateAndTime = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** What a board's rows are. */
export const nounOf = (board) => (board?.from?.by === "group" ? "team" : "player");

export const titleOf = (board) => board.title || board.board;

/** A hue that stays with a player on every page. */
export function hueOf(player) {
  let hash = 0;
  for (const character of player) hash = Math.imul(hash ^ character.codePointAt(0), 0x9e3779b1) >>> 1;
  return hash % 360;
}

/** Which places a view holds: "11–20 of 57". */
export function formatPlaces({ first, total, entries }, board) {
  const last = first + entries.length - 1;
  if (!entries.length) return "No scores yet";
  if (entries.length >= total) return counted(total, nounOf(board));
  return `${formatNumber(first)}–${formatNumber(last)} of ${formatNumber(Math.max(total, last))}`;
}
