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
 *
 * @typedef {object} League
 * @property {number} size
 * @property {string[]} tiers Lowest first.
 * @property {number} promote
 * @property {number} relegate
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
 * @property {{boards: string[], by?: "group"}} [from]
 * @property {League} [league]
 * @property {string} [current] The board of an event's running round.
 * @property {string} [logo]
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
 * @property {Entry | null} entry
 */

export {};
