// @ts-check
// What the board says in place of its rows.

import { addressWith, tokenIn } from "../common/address.js";
import { el } from "../common/dom.js";
import { serverNow } from "../common/story.js";

/** @import { Scope, View } from "../common/types.js" */

const NO_PUBLIC_BOARD =
  "There is no public board by this name. If it is private, you need its link: ask the host. " +
  "If it is yet to be made, it will appear here.";
const WRONG_LINK = "This link does not open a board by this name. Ask the host for the right one.";

/** @type {Record<string, string>} */
const EXPLANATIONS = {
  token_expired: "This link has expired. Ask the host for a new one.",
  token_revoked: "The host has revoked this link.",
  unauthorized: "This link is not valid. Ask the host for a new one.",
};

/**
 * @param {{code: string, message: string}} refusal
 * @returns {(string | Node)[]}
 */
export function explain({ code, message }) {
  if (code === "unknown_board") return [tokenIn(location.hash) ? WRONG_LINK : NO_PUBLIC_BOARD];
  if (code !== "invalid") return [EXPLANATIONS[code] ?? message];
  const href = addressWith({ window: "", period: "", group: "", cohort_of: "" }).href;
  return ["This board has no such standings. ", el("a", { href, title: message }, "Show the current standings")];
}

/**
 * @param {View} view One with no rows.
 * @param {Scope} scope
 */
export function whyEmpty({ frozen, ends_at }, { cohort_of }) {
  const isOver = Date.parse(ends_at ?? "") <= serverNow();
  if (frozen) return "The scores are hidden until the reveal.";
  if (cohort_of) return isOver ? "Not in a cohort in this period." : "Not in a cohort yet. One score is enough.";
  return isOver ? "Nobody has scored." : "No scores yet. The first will appear here.";
}
