// @ts-check
// What an import would change: who is added, changed and removed, and which players and teams are new.

import { el, nameOf } from "../common/dom.js";
import { formatNumber, formatScore } from "../common/format.js";
import { scrolling } from "./controls.js";

/** @typedef {{player: string, name?: string, was?: number, score?: number, for_good?: boolean}} Change */
/** @typedef {{count: number, first: Change[]}} Listed */
/**
 * @typedef {object} Changes
 * @property {Listed} added
 * @property {Listed} changed
 * @property {Listed} removed
 * @property {Listed} new_players
 * @property {string[]} new_teams
 */

/**
 * @param {string} heading
 * @param {Listed} listed
 * @param {(change: Change) => string} [detail]
 */
function drawListed(heading, { count, first }, detail = () => "") {
  if (!count) return null;
  const chips = first.map((change) => el("li", {}, nameOf(change), el("span.muted", {}, detail(change))));
  const more = count > first.length && el("li", {}, `and ${formatNumber(count - first.length)} more`);
  const title = el("strong", {}, `${heading} (${formatNumber(count)})`);
  return el("div", {}, title, scrolling(heading, el("ul.chips", {}, chips, more)));
}

/**
 * Where a list would only repeat the whole file, a sentence stands for it.
 * @param {Changes} changes
 * @param {number} results
 * @param {{board: any, labelled: (change: Change) => Change}} context
 */
export function drawChanges({ added, changed, removed, new_players: newPlayers }, results, { board, labelled }) {
  /** @param {Listed} listed */
  const withBibs = ({ count, first }) => ({ count, first: first.map(labelled) });
  /** @param {number} [score] */
  const shown = (score) => formatScore(score, board);
  /** @param {Change} change */
  const fromTo = ({ was, score }) => (was === score ? " other details" : ` ${shown(was)} → ${shown(score)}`);
  /** @param {Change} change */
  const lost = ({ was, for_good: isForGood }) => ` ${shown(was)}${isForGood ? ", cannot be undone" : ""}`;
  const areAllNew = results > 1 && newPlayers.count === results;
  const areAllAdded = results > 1 && added.count === results;
  const isSame = results > 0 && !(added.count || changed.count || removed.count);
  return [
    isSame && el("p", {}, "These results are on the board already."),
    drawListed("Removed", withBibs(removed), lost),
    drawListed("Changed", withBibs(changed), fromTo),
    areAllAdded
      ? el("p", {}, areAllNew ? "All are added, as new players." : "All are added.")
      : drawListed("Added", withBibs(added), ({ score }) => ` ${shown(score)}`),
    !areAllNew && drawListed("New players", newPlayers),
  ];
}
