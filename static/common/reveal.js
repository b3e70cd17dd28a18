// A step of the reveal, in words.

import { el, nameOf } from "./dom.js";
import { formatNumber, formatResult } from "./format.js";

const MOST_NAMED = 3;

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

/** The best rank that a countdown has shown, with all who share it. `entries` must not be empty. */
export function describeCountdown({ entries }, board) {
  const [best] = entries;
  const tied = entries.filter(({ rank }) => rank === best.rank);
  const parts = tied.length > MOST_NAMED ? [...tied.slice(0, MOST_NAMED - 1).map(nameOf), "others"] : tied.map(nameOf);
  const names = parts.flatMap((part, i) => (i ? [i < parts.length - 1 ? ", " : " and ", part] : [part]));
  const rank = `#${formatNumber(best.rank)}`;
  const [alone, together] = best.rank === 1 ? ["wins", "share the win"] : [`finishes ${rank}`, `share ${rank}`];
  const outcome = `${tied.length > 1 ? together : alone} with ${formatResult(best, board)}`;
  return [el("strong", {}, names), " ", el("span", {}, outcome)];
}
