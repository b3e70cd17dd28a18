// @ts-check
// A league's zones in words, for the legend and the rows' titles. The server says who is in which.

/** @import { View } from "./types.js" */

/**
 * @typedef {object} Zone
 * @property {"promote" | "relegate"} zone
 * @property {number} from The best rank in it.
 * @property {number} to
 * @property {string} text
 */

/** The most seats that a cohort can have. */
export const LARGEST_COHORT = 1000;

const DIRECTIONS = /** @type {const} */ ([
  ["promote", "up"],
  ["relegate", "down"],
]);

/**
 * The tier and the number of a group that is a cohort, or null for any other.
 * @param {string} [group]
 */
export function cohortIn(group = "") {
  const [, tier, number] = group.match(/^league\/(.+)\/(\d+)$/) ?? [];
  return tier ? { tier, number } : null;
}

/**
 * The zones that any of the view's rows are in.
 * @param {View} view
 * @returns {Zone[]}
 */
export function zonesOf({ entries, moves }) {
  return DIRECTIONS.flatMap(([zone, direction]) => {
    const ranks = entries.filter((entry) => entry.zone === zone).map(({ rank }) => rank);
    if (!ranks.length) return [];
    return { zone, from: Math.min(...ranks), to: Math.max(...ranks), text: `${direction} to ${moves?.[zone]}` };
  });
}

/** @param {Zone} zone */
export const describeZone = ({ from, to, text }) =>
  from < to ? `Places ${from}–${to} go ${text}` : `Place ${to} goes ${text}`;
