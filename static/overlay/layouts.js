// @ts-check
// The overlay's layouts, for the overlay and for the console that builds its address.

/**
 * `rows` and `seconds` are what a page holds and lasts unless the address says, and `most` limits the rows.
 * @type {Record<string, {label: string, rows: number, seconds: number, most: number, axis: "X" | "Y"}>}
 */
export const LAYOUTS = {
  tower: { label: "Tower", rows: 10, seconds: 0, most: 40, axis: "Y" },
  ticker: { label: "Ticker", rows: 4, seconds: 8, most: 10, axis: "X" },
  player: { label: "One player", rows: 1, seconds: 0, most: 1, axis: "Y" },
};

export const MOST_SECONDS = 3600;
