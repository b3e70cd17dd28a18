// @ts-check
// The addresses of the console's screens.

/**
 * @param {string} board
 * @param {string} [round] The round to open, if the board is an event.
 */
export const deskAddress = (board, round) =>
  `host?${new URLSearchParams(round ? { board, round } : { board })}`;

/**
 * @param {string} player
 * @param {string} [on] The board or prefix that the page's actions start on.
 */
export const playerAddress = (player, on) => `host?${new URLSearchParams(on ? { player, on } : { player })}`;
