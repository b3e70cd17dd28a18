// Reads a score as people type it. Where a text could mean two things, it says so and never guesses.

import { formatScore } from "../common/format.js";

/** `choices` holds the values that an ambiguous text could mean. */
export class Unreadable extends Error {
  constructor(message, choices = []) {
    super(message);
    this.choices = choices;
  }
}

const LOCAL_DECIMAL_MARK = (1.5).toLocaleString(undefined, { numberingSystem: "latn" })[1];
const PLAIN = /^(\d*)(?:[.,](\d*))?$/;
const GROUPED = /^([1-9]\d{0,2}([.,' ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d*))?$/;
const WITH_UNITS =
  /^(?:(\d+) ?h ?)?(?:(\d+) ?(?:min|m|') ?)?(?:(\d+)(?:[.,](\d+) ?(?:sec|s|")?| ?(?:sec|s|") ?(\d*))?)?$/;

/** Folds what keyboards and spreadsheets produce into ASCII. */
function plain(text) {
  return text
    .normalize("NFKC")
    .replace(/[٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16)
    .replace(/\p{Cf}/gu, "")
    .replace(/[−–—]/g, "-")
    .replace(/[’′]/g, "'")
    .replace(/[”“]|''/g, '"')
    .replaceAll("٫", ".")
    .replaceAll("٬", "'")
    .trim()
    .toLowerCase();
}

/** Every value that an unsigned number could mean. */
function numbers(text, { decimals }) {
  const [simple, grouped] = [text.match(PLAIN), text.match(GROUPED)];
  const asDecimal = simple && /\d/.test(text) && [Number(`${simple[1]}.${simple[2] ?? ""}`)];
  const asGrouped = grouped && [Number(`${grouped[1].replace(/\D/g, "")}.${grouped[3] ?? ""}`)];
  if (!asDecimal || !asGrouped) return asDecimal || asGrouped || [];
  // 1,234 or 1.234: the board's decimals and the typist's own decimal mark may settle it.
  if (decimals === 0) return asGrouped;
  if (decimals >= 3 && grouped[2] === LOCAL_DECIMAL_MARK) return asDecimal;
  return [...asGrouped, ...asDecimal];
}

/** The seconds in hours, minutes and seconds, or nothing if a part after the first is 60 or more. */
function clock(parts, fraction = "") {
  if (parts.slice(1).some((part) => part.length > 2 || part >= 60)) return [];
  return [Number(`${parts.reduce((sum, part) => sum * 60 + Number(part), 0)}.${fraction}`)];
}

/** Every number of seconds that an unsigned time could mean. A phone's keypad has no colon, so 1.23.456 will do. */
function times(text, { decimals }) {
  const units = /[hms'"]/.test(text) && text.match(WITH_UNITS);
  if (units) {
    const parts = units.slice(1, 4);
    const given = parts.slice(parts.findIndex(Boolean)).map((part) => part ?? "0");
    return clock(given, units[4] ?? units[5]);
  }
  if (!/^\d+([:.,]\d+){0,3}$/.test(text)) return [];
  const parts = text.split(/\D/);
  const last = parts.at(-1);
  const whole = parts.length <= 3 ? clock(parts) : [];
  const withFraction = parts.length > 1 ? clock(parts.slice(0, -1), last) : [];
  if (parts.length === 1) return whole;
  if (text.at(-last.length - 1) !== ":") {
    const dotsAreColons = decimals === 0 && !text.includes(":") && last.length === 2;
    return dotsAreColons ? whole : withFraction;
  }
  // Stopwatches show hundredths after a colon, so on a board that counts them 1:23:45 could be either.
  return parts.length > 2 && decimals > 0 ? [...withFraction, ...whole] : whole;
}

/** The number that `typed` means in a column, a board or a subscore. Throws `Unreadable`. */
export function readScore(typed, column) {
  const [, sign, text] = plain(typed).match(/^([-+]?) ?(.*)$/s);
  if (!text) throw new Unreadable("Type a score.");
  const isTime = column.format === "time";
  const values = [...new Set((isTime ? times : numbers)(text, column))].map((n) => (sign === "-" ? -n : n));
  const quoted = `“${typed.trim()}”`;
  if (!values.length) {
    const example = formatScore(isTime ? 83.456 : 1234.5, column);
    throw new Unreadable(`${quoted} is not a ${isTime ? "time" : "number"}. Type it like ${example}.`);
  }
  if (values.length > 1) {
    const meanings = values.map((value) => formatScore(value, column)).join(" or ");
    throw new Unreadable(`${quoted} could mean ${meanings}.`, values);
  }
  if (column.decimals === 0 && !Number.isInteger(values[0])) {
    throw new Unreadable(
      `${quoted} has a fraction, and this board takes whole ${isTime ? "seconds" : "numbers"}.`,
    );
  }
  if (Math.abs(values[0]) * 10 ** column.decimals > Number.MAX_SAFE_INTEGER) {
    throw new Unreadable(`${quoted} is too large to keep exactly.`);
  }
  return values[0];
}

/** A text that `readScore` reads as exactly this value. */
export function spell(value, column) {
  if (column.format === "time" && Math.abs(value) >= 60) return formatScore(value, column);
  return value.toFixed(column.decimals).replace(".", LOCAL_DECIMAL_MARK);
}
