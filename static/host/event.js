// @ts-check
// What the console does to all the boards of an event. Each request may arrive twice, and the one that
// completes an action goes last, so an action that was cut short is finished by pressing its button again.

import { boardPath } from "../common/address.js";
import { familyOf, isEvent, roundPrefix, teamsBoard } from "../common/event.js";
import { reaches } from "../common/patterns.js";

/** @import { Board, Rule } from "../common/types.js" */

/**
 * @typedef {object} Counting How the rounds make the overall standings.
 * @property {Rule} rule
 * @property {boolean} hasTeams
 * @property {number} [teamBest]
 */

/**
 * @param {any} account
 * @param {string} board
 * @param {object} body
 */
const put = ({ client }, board, body) => client.request("PUT", boardPath(board), { body });

/**
 * @param {any} account
 * @param {string} board
 */
export const deleteBoard = ({ client }, board) =>
  client.request("DELETE", boardPath(board)).catch((/** @type {any} */ error) => {
    if (error.code !== "unknown_board") throw error;
  });

/** @param {any} desk @returns {string[]} */
export const roundsOf = ({ board }) => board.sources.map((/** @type {Board} */ round) => round.board);

/** The boards that a link must reach, rounds that are yet to come included. @param {any} desk */
export function reachOf({ board, session }) {
  if (!isEvent(board)) return [board.board];
  const others = [...board.from.boards, teamsBoard(board.board)];
  return [board.board, ...others.filter((pattern) => reaches(session.boards, pattern))];
}

/** As many as the rule's own numbers need. A shared place can give half a point. @param {Rule} rule */
function decimalsIn({ points = [], missing, split }) {
  const numbers = [...(points === "place" ? [] : points), missing];
  return Math.max(split ? 1 : 0, ...numbers.map((value) => String(value).split(".")[1]?.length ?? 0));
}

/**
 * @param {Record<string, any>} event The event's settings, whose points and kind of score the teams share.
 * @param {Rule} own What is only theirs. A player's discards, missed rounds and classes do not carry over.
 */
function teamSettings({ from, order, format, decimals, ties }, own) {
  const { boards, points, split, tiebreak, last } = from;
  const rule = { ...own, boards, points, split, tiebreak, last, by: "group" };
  return { title: "Teams", order, format, decimals, ties, from: rule };
}

/**
 * @param {any} account
 * @param {string} name
 * @param {Record<string, any>} settings As for a single board.
 * @param {Counting} counting
 */
export async function createEvent(account, name, settings, { rule, hasTeams, teamBest }) {
  const { title, order, format, decimals, ties } = settings;
  const [first, visibility] = [`${roundPrefix(name)}1`, { public: settings.public }];
  const scores = rule.points
    ? { order: rule.points === "place" ? "asc" : "desc", format: "number", decimals: decimalsIn(rule) }
    : { order, format, decimals: Math.max(decimals, decimalsIn(rule)) };
  const event = { ...scores, ties, from: { boards: [`${roundPrefix(name)}*`], ...rule } };
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const round = rule.last ? { title: "Today", windows: ["daily"], timezone } : { title: "Round 1" };
  await put(account, first, { ...settings, ...round });
  if (hasTeams)
    await put(account, teamsBoard(name), { ...teamSettings(event, { best: teamBest }), ...visibility });
  await put(account, name, { ...event, ...visibility, title, current: first });
}

/**
 * @param {any} desk The event's.
 * @param {{title: string, public: boolean}} look
 * @param {Counting} counting
 */
export async function changeEvent(desk, look, { rule, hasTeams, teamBest }) {
  const { board } = desk;
  const decimals = Math.max(board.decimals, decimalsIn(rule));
  const changes = { ...look, decimals, from: { ...board.from, ...rule } };
  const teams = teamsBoard(board.board);
  if (hasTeams) {
    const settings = teamSettings({ ...board, ...changes }, { ...desk.teams?.from, best: teamBest });
    desk.teams = await put(desk, teams, { ...settings, public: look.public, concealed: board.frozen });
  } else if (desk.teams) {
    await deleteBoard(desk, teams);
  }
  if (look.public !== board.public)
    for (const round of roundsOf(desk)) await put(desk, round, { public: look.public });
  desk.board = await put(desk, board.board, changes);
}

/** @param {any} desk @returns {string[]} */
const partsOf = (desk) => [...roundsOf(desk), ...(desk.teams ? [desk.teams.board] : [])];

/**
 * Shows or hides the rounds and the teams of an event. Freezing them instead would keep their scores
 * from the overall standings, where the host needs them for the reveal.
 * @param {any} desk
 * @param {boolean} isOnShow
 */
export async function showParts(desk, isOnShow) {
  if (!isEvent(desk.board)) return;
  await Promise.all(partsOf(desk).map((board) => put(desk, board, { concealed: !isOnShow })));
}

/** Its links and its roster go too, or they would reach the next event of this name. @param {any} desk */
export async function deleteEvent(desk) {
  const { client, board, session } = desk;
  const own = reachOf(desk);
  /** @type {{tokens: {id: string, boards: string[]}[]}} */
  const { tokens } = await client.request("GET", "/v1/tokens");
  const links = tokens.filter(({ boards }) => boards.every((pattern) => own.includes(pattern)));
  const revoke = (/** @type {{id: string}} */ { id }) => client.request("DELETE", `/v1/tokens/${id}`);
  await Promise.all(links.filter(({ id }) => id !== session.id).map(revoke));
  const family = own.filter((pattern) => pattern === familyOf(board));
  for (const name of [...partsOf(desk), ...family, board.board]) await deleteBoard(desk, name);
  await Promise.all(links.filter(({ id }) => id === session.id).map(revoke));
}

/**
 * What a screen can show of an event besides its overall standings, as values of `round` with their labels.
 * @param {any} desk
 */
export function roundOptions({ round, teams }) {
  return [round && ["current", "Running round"], teams && ["teams", "Teams"]].filter(Boolean);
}
