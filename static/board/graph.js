// Draws players' scores over time as stepped lines, each named at its end. Better is always higher.

import { el, fill, nameOf, svg } from "../common/dom.js";
import { dateAndTime, formatScore, hueOf, timeOfDay } from "../common/format.js";

const DAY = 86_400_000;
const MOST_STEPS = 40;

/** Maps `from`..`to` onto 0..100. */
const scale = (from, to) => (value) => (from === to ? 50 : ((value - from) / (to - from)) * 100);

function coloured(element, { player }) {
  element.style.setProperty("--hue", hueOf(player));
  return element;
}

/** The span of time that every line is known for, and the lines cut to it. */
function crop(lines) {
  const starts = (some) => some.map(({ points }) => points[0].time);
  const start = Math.max(Math.min(...starts(lines)), ...starts(lines.filter((line) => line.partial)));
  const end = Math.max(...lines.map(({ points }) => points.at(-1).time));
  const cut = (points) => points.filter((_, i) => !(points[i + 1]?.time <= start));
  return { start, end, lines: lines.map((line) => ({ ...line, points: cut(line.points) })) };
}

/** A line with more steps than the eye can follow keeps its first point and the last in each slice of time. */
function thin(points, x) {
  if (points.length <= MOST_STEPS) return points;
  const slice = (point) => point && Math.floor((x(point.time) * MOST_STEPS) / 100);
  return points.filter((point, i) => !i || slice(point) !== slice(points[i + 1]));
}

export function drawGraph(element, all, board) {
  if (!all.length) return fill(element);
  const { start, end, lines } = crop(all);
  const scores = lines.flatMap(({ points }) => points.map(({ score }) => score));
  const extremes = [Math.max(...scores), Math.min(...scores)];
  const [best, worst] = board.order === "asc" ? extremes.reverse() : extremes;
  const [x, y] = [scale(start, end), scale(best, worst)];

  const paths = lines.map(({ entry, points }, place) => {
    const steps = thin(points, x).map(({ time, score }, i) => {
      const [left, top] = [Math.max(0, x(time)) * 0.88, y(score)].map((value) => value.toFixed(2));
      return i ? `H${left}V${top}` : `M${left} ${top}`;
    });
    // The names are evenly spaced in rank order, so each line ends with a slope to its own.
    const toName = `H91L100 ${((place + 0.5) / lines.length) * 100}`;
    return coloured(svg("path", { d: steps.join("") + toName, "data-player": entry.player }), entry);
  });
  const label = "The scores of the top 10 over time";
  const moment = end - start > DAY ? dateAndTime : timeOfDay;
  const axis = (selector, texts) =>
    el(
      selector,
      {},
      texts.map((text) => el("span", {}, text)),
    );
  return fill(
    element,
    axis(
      "div.scores",
      [best, (best + worst) / 2, worst].map((score) => formatScore(score, board)),
    ),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      paths.reverse(),
    ),
    el(
      "ol",
      {},
      lines.map(({ entry }) => coloured(el("li", {}, nameOf(entry)), entry)),
    ),
    axis("div.times", [start, end].map(moment)),
  );
}
