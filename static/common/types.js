// @ts-check
// The shapes that the pages get from the server, as far as they use them. docs/api.md has them in full.

/**
 * @typedef {object} Entry
 * @property {number} rank
 * @property {string} player
 * @property {number} score
 * @property {string} at
 * @property {string} [name]
 * @property {(number | null)[]} [subscores] Null where one was left out.
 * @property {Record<string, number>} [parts] What each source of a derived board gave.
 * @property {string[]} [dropped] The sources whose parts do not count.
 * @property {string[]} [missed] The sources whose parts stand for a round that was missed.
 * @property {"parts" | "countback" | "latest" | "earliest"} [ahead_by] Why it is ahead with no better total.
 * @property {boolean} [estimated]
 * @property {"promote" | "stay" | "relegate"} [zone]
 *
 * @typedef {object} View
 * @property {Entry[]} entries
 * @property {number} first
 * @property {number} total
 * @property {string} period
 * @property {string | null} ends_at
 * @property {{tier: string, cohort: number | string}} [league]
 * @property {{promote?: string, relegate?: string}} [moves] The tiers that a cohort's zones lead to.
 * @property {string} [window] Absent for all time.
 * @property {boolean} [frozen]
 *
 * @typedef {object} Rule How a derived board adds up its sources.
 * @property {number[] | "place"} [points]
 * @property {number} [best]
 * @property {number} [drop]
 * @property {number | "last"} [missing]
 * @property {boolean} [split]
 * @property {("countback" | "latest")[]} [tiebreak]
 * @property {string[]} [groups]
 * @property {number} [last]
 *
 * @typedef {object} Board
 * @property {string} board
 * @property {string} [title]
 * @property {"asc" | "desc"} order
 * @property {string} format
 * @property {number} decimals
 * @property {{name: string, format: string, decimals: number}[]} subscores
 * @property {boolean} frozen
 * @property {{board: string, title?: string}[]} [sources]
 * @property {{tiers: string[]}} [league]
 * @property {Rule & {boards: string[], by?: "group"}} [from]
 * @property {boolean} [adjusted] Whether entries can have penalties and bonuses.
 * @property {string} [current] The board of an event's running round.
 * @property {string} [logo]
 * @property {string | null} [accent]
 * @property {string[]} windows
 * @property {string} keep
 *
 * @typedef {object} Scope Which ranking a page shows.
 * @property {string} board
 * @property {string} [window]
 * @property {string} [period]
 * @property {string} [group]
 * @property {string} [cohort_of]
 *
 * @typedef {object} Step One step of a reveal.
 * @property {string} player
 * @property {string} [name]
 * @property {number | null} from
 * @property {number | null} place
 * @property {number} [covered] In a countdown, the places still to come.
 * @property {Entry | null} entry
 */

export {};
