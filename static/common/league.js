// @ts-check
// A league's zones in words, for the legend and the rows' titles. The server says which zone a row is in.

/** @import { Board, View } from "./types.js" */

/**
 * @typedef {object} Zone
 * @property {"promote" | "relegate"} zone
 * @property {number} from
 * @property {number} to
 * @property {string} text
 */

/**
 * Nobody goes up from the highest tier, or down from the lowest.
 * @param {Board} board
 * @param {View} view
 * @returns {Zone[]}
 */
export function zonesOf({ league }, view) {
  if (!league || !view.league) return [];
  const { size, tiers, promote, relegate } = league;
  const tier = tiers.indexOf(view.league.tier);
  const [higher, lower] = [tiers[tier + 1], tiers[tier - 1]];
  /** @type {Zone[]} */
  const zones = [];
  if (higher && promote) zones.push({ zone: "promote", from: 1, to: promote, text: `up to ${higher}` });
  if (lower && relegate)
    zones.push({ zone: "relegate", from: size - relegate + 1, to: size, text: `down to ${lower}` });
  return zones;
}
