// @ts-check
// Which players have a score already, as far as the console's link may know.

/** The most that the server takes in one request, of players and of lines of the log. */
const MOST = 1000;

/** A freeze hides from a scorekeeper what others enter. @param {any} desk */
const seesAll = (desk) => desk.isHost || !desk.board.frozen;

/** @param {any} desk */
export function meaningOfTick(desk) {
  if (!seesAll(desk)) return "✓ has a score from before the freeze, or one from you.";
  return `✓ has a score${desk.event ? " in this round" : ""}.`;
}

/**
 * @param {any} desk
 * @param {string[]} players
 * @returns {Promise<Set<string>>} It holds those of the players who have one.
 */
export async function whoHasScored(desk, players) {
  if (!players.length) return new Set();
  const [{ entries }, { log = [] }] = await Promise.all([
    desk.call("POST", "/friends", { body: { players: players.slice(0, MOST) } }),
    seesAll(desk) ? {} : desk.call("GET", "/log", { query: { actions: "score", limit: MOST } }),
  ]);
  const own = log.filter((/** @type {any} */ { mine, undone }) => mine && !undone);
  return new Set([...entries, ...own].map(({ player }) => player));
}
