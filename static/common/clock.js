// The event's clock and the countdown to a period's reset.

import { el, fill, setText } from "./dom.js";
import { formatCountdown } from "./format.js";
import { serverNow } from "./story.js";

function eventClock(board, now) {
  const [opens, closes] = [board.opens_at, board.closes_at].map(Date.parse);
  if (now < opens) return ["Starts in", formatCountdown(opens - now)];
  if (now < closes) return ["Time left", formatCountdown(closes - now)];
  if (now >= closes) return ["Event", "Finished"];
  return now >= opens ? ["Running for", formatCountdown(now - opens)] : null;
}

/** A period that lasts until the board closes is followed by no other. */
function resetClock({ board, endsAt }, now) {
  const ends = Date.parse(endsAt);
  if (ends >= Date.parse(board.closes_at)) return null;
  return now < ends ? ["Resets in", formatCountdown(ends - now)] : null;
}

/** Keeps `element` ticking. Set `board` and `endsAt` on what it returns. */
export function startClocks(element) {
  const times = { board: {}, endsAt: null };
  const faces = [0, 1].map(() => el("div.clock", { role: "timer", hidden: true }, el("span"), " ", el("b")));
  fill(element, faces);
  setInterval(() => {
    const now = serverNow();
    [eventClock(times.board, now), resetClock(times, now)].forEach((reading, i) => {
      if (faces[i].hidden !== !reading) faces[i].hidden = !reading;
      reading?.forEach((text, part) => setText(faces[i].children[part], text));
    });
  }, 250);
  return times;
}
