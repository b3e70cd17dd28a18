"""An SVG chart of how many times better live is than its peers, for the measures that have a target."""

import math
from html import escape

from bench.report import PEERS, Row, number

WIDTH, LEFT, RIGHT, TOP, STEP = 960, 470, 880, 64, 40
INK, FAINT, AHEAD, BEHIND = "#1f2328", "#656d76", "#0969da", "#bc4c00"


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK, size: int = 13) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}" font-size="{size}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def rivals(row: Row) -> dict[str, float]:
    """live's advantage over each peer. Of several recipes, only the best is shown."""
    advantages = row.advantages()
    recipes = sorted(advantages.keys() - set(PEERS), key=advantages.__getitem__)
    return {peer: advantage for peer, advantage in advantages.items() if peer not in recipes[1:]}


def draw(rows: list[Row]) -> str:
    bars = [
        (row, peer, advantage, target)
        for row in rows
        for peer, advantage in rivals(row).items()
        if (target := row.measure.target(peer))
    ]
    powers = [math.log2(ratio) for *_, advantage, target in bars for ratio in (advantage, target)]
    low, high = math.floor(min([0, *powers])), math.ceil(max([1, *powers]))
    bottom = TOP + STEP * len(bars)

    def x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    shapes = [
        box(0, 0, WIDTH, bottom + 36, "#fff"),
        text(16, 28, "How many times better live is than each peer, in the same run", size=16),
        text(
            16,
            48,
            "Logarithmic scale. Left of 1× the peer is better. A black mark is the target.",
            colour=FAINT,
        ),
    ]
    for ratio in (2.0**power for power in range(low, high + 1)):
        shapes.append(box(x(ratio), TOP, 1, bottom - TOP, FAINT if ratio == 1 else "#d8dee4"))
        shapes.append(text(x(ratio), bottom + 20, f"{ratio:g}×", "middle", FAINT))
    for index, (row, peer, advantage, target) in enumerate(bars):
        y = TOP + STEP * index
        ours, theirs = (row.measure.show(row.figures[system].value) for system in ("live", peer))
        label = peer if peer in PEERS else "the Redis recipe"
        start, end = sorted((x(1), x(advantage)))
        shapes += [
            text(LEFT - 14, y + 16, row.measure.name, "end"),
            text(LEFT - 14, y + 31, f"live {ours}, {label} {theirs}", "end", FAINT, 11),
            box(start, y + 10, end - start, 20, AHEAD if advantage >= 1 else BEHIND),
            box(x(target) - 1, y + 6, 2, 28, INK),
            text(WIDTH - 16, y + 25, f"{number(advantage)}×", "end", size=14),
        ]
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 36}" font-family="sans-serif"'
    return "\n".join([f"<svg {frame}>", *shapes, "</svg>\n"])
