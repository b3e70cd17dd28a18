// @ts-check
// A box for a limit on scores. A board that is yet to be made cannot be asked how it reads one, as for a score.

import { el, setText } from "../common/dom.js";
import { formatTime } from "../common/format.js";
import { field, input } from "./controls.js";

const TIME = /^(-?)(?:(\d+):(?=[0-5]\d:))?(?:(\d+):(?=[0-5]\d(?!\d)))?(\d+)(?:[.,](\d{1,6}))?$/;

/** @param {number} seconds */
const spell = (seconds) => formatTime(seconds, 6).replace(/\.?0+$/, "");

/**
 * Seconds for `90`, `1:30` or `0:01:30.0`, and NaN for anything else.
 * @param {string} text
 */
function secondsIn(text) {
  const [found, sign, hours = 0, minutes = 0, seconds, fraction = 0] = text.trim().match(TIME) ?? [];
  return found ? Number(`${sign}${+hours * 3600 + +minutes * 60 + +seconds}.${fraction}`) : NaN;
}

/**
 * @param {string} label
 * @param {number | undefined} value
 * @param {string} format The board's.
 */
export function limitField(label, value, format) {
  const [box, reading] = [input({ step: "any", dir: "ltr", oninput: explain }), el("span")];
  const typed = () => (box.type === "number" ? box.valueAsNumber : secondsIn(box.value));

  function explain() {
    setText(reading, box.type === "number" || Number.isNaN(typed()) ? "" : `Reads as ${spell(typed())}`);
  }

  /**
   * A box for numbers drops a colon without a word, so a time needs one for text.
   * @param {string} next
   * @param {number} limit
   */
  function setFormat(next, limit = typed()) {
    const isTime = next === "time";
    [box.type, box.placeholder] = isTime ? ["text", "m:ss"] : ["number", ""];
    box.value = Number.isNaN(limit) ? "" : isTime ? spell(limit) : limit;
    setText(reading, "");
  }

  function read() {
    if (!box.value.trim()) return null;
    if (Number.isNaN(typed())) throw new Error(`“${label}”: type a time such as 1:30 or 1:23.456, or seconds.`);
    return typed();
  }

  setFormat(format, value ?? NaN);
  return { element: field(label, box, reading), setFormat, read };
}
