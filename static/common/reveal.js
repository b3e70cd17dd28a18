// A step of the reveal, in words and as a highlight.

import { el, fill, nameOf } from "./dom.js";
import { formatNumber, formatScore } from "./format.js";

const SHOW_FOR = 12_000;
let timer;

export function describeReveal({ player, from, entry }, board) {
  if (!entry) return [el("strong", {}, nameOf({ player })), " has no place here"];
  const rank = `#${formatNumber(entry.rank)}`;
  let move = `enters at ${rank}`;
  if (from === entry.rank) move = `stays ${rank}`;
  else if (from)
    move = `${from > entry.rank ? "▲ climbs" : "▼ drops"} from #${formatNumber(from)} to ${rank}`;
  return [
    el("strong", {}, nameOf(entry)),
    " ",
    el("span", {}, `${move} with ${formatScore(entry.score, board)}`),
  ];
}

/** Names the step in `banner` and lights the player's row, until the next step or for a while. */
export function spotlight(step, board, banner, standings) {
  fill(banner, describeReveal(step, board));
  standings.mark("revealed", step.player);
  clearTimeout(timer);
  timer = setTimeout(() => {
    fill(banner);
    standings.mark("revealed", undefined);
  }, SHOW_FOR);
}
