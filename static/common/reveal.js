// A step of the reveal, in words.

import { el, nameOf } from "./dom.js";
import { formatNumber, formatResult } from "./format.js";

export function describeReveal(step, board) {
  const { from, entry } = step;
  if (!entry) return [el("strong", {}, nameOf(step)), " ", el("span", {}, "leaves the standings")];
  const rank = `#${formatNumber(entry.rank)}`;
  let move = `enters at ${rank}`;
  if (from === entry.rank) move = `stays ${rank}`;
  else if (from)
    move = `${from > entry.rank ? "▲ climbs" : "▼ drops"} from #${formatNumber(from)} to ${rank}`;
  return [
    el("strong", {}, nameOf(step)),
    " ",
    el("span", {}, `${move} with ${formatResult(entry, board)}`),
  ];
}
