"""Figures: kept as JSON, scenario by scenario, and shown as a Markdown table."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

BASELINE, NAKAMA, NCHAN, SOCKET_IO, BARE_LOOP = "baseline", "Nakama", "Nchan", "Socket.IO", "bare loop"
PEERS = (BASELINE, NAKAMA, NCHAN, SOCKET_IO, BARE_LOOP)
"""Any other system but live is a recipe, named after its file."""
RATIO = "×"
"""The unit of one figure divided by another of the same system."""


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}'):g}"


class Measure(msgspec.Struct, frozen=True):
    name: str
    unit: str
    """More is better if it ends in "/s" or is a ratio, and less otherwise."""
    beat: dict[str, float] = {}
    """Targets: how many times better live should be than "recipe", or than one of the PEERS."""
    goal: float | None = None
    """A target in the measure's own unit."""

    def show(self, value: float) -> str:
        return number(value) + ("" if self.unit in ("/s", RATIO) else " ") + self.unit

    def target(self, peer: str) -> float | None:
        return self.beat.get(peer if peer in PEERS else "recipe")

    def advantage(self, ours: float, theirs: float) -> float:
        more, less = (ours, theirs) if self.unit.endswith(("/s", RATIO)) else (theirs, ours)
        return more / less if less > 0 else math.inf


class Figure(msgspec.Struct):
    measure: Measure
    system: str
    value: float
    note: str


class Outcome(msgspec.Struct):
    """One run of one scenario. A later run replaces it whole, so no ratio spans two runs."""

    conditions: str
    figures: list[Figure]
    seconds: float
    failure: str = ""
    """What ended it early. The figures are those it had by then."""


class Row(msgspec.Struct):
    measure: Measure
    figures: dict[str, Figure]

    def advantages(self) -> dict[str, float]:
        """How many times better live is than each peer."""
        ours = self.figures.get("live")
        return {
            peer: self.measure.advantage(ours.value, theirs.value)
            for peer, theirs in self.figures.items()
            if ours and peer != "live" and self.measure.unit != RATIO and min(ours.value, theirs.value) > 0
        }

    def cell(self, system: str) -> str:
        if system not in self.figures:
            return ""
        advantage = self.advantages().get(system)
        return self.measure.show(self.figures[system].value) + (
            f" ({number(advantage)}×)" if advantage else ""
        )

    def verdicts(self) -> Iterator[str]:
        words = {True: "met", False: "**missed**"}
        for peer, advantage in self.advantages().items():
            if target := self.measure.target(peer):
                yield f"{target:g}× {peer}: {words[advantage >= target]}"
        if (goal := self.measure.goal) and (ours := self.figures.get("live")):
            yield f"{self.measure.show(goal)}: {words[self.measure.advantage(ours.value, goal) >= 1]}"


def read(file: Path) -> dict[str, Outcome]:
    return msgspec.json.decode(file.read_bytes(), type=dict[str, Outcome]) if file.exists() else {}


def write(file: Path, outcomes: dict[str, Outcome]) -> None:
    """Another run may be reading it."""
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(outcomes)))
    draft.replace(file)


def rows(outcomes: dict[str, Outcome]) -> list[Row]:
    found: dict[tuple[str, str], Row] = {}
    for scenario, outcome in outcomes.items():
        for figure in outcome.figures:
            row = found.setdefault((scenario, figure.measure.name), Row(figure.measure, {}))
            row.figures[figure.system] = figure
    return list(found.values())


def table(outcomes: dict[str, Outcome], notes: bool = True) -> str:
    systems = list(dict.fromkeys(system for row in rows(outcomes) for system in row.figures))
    lines = [["Measure", *systems, "Target", "Notes on live"], ["---", *["--:"] * len(systems), "---", "---"]]
    for row in rows(outcomes):
        note = row.figures["live"].note if "live" in row.figures else ""
        lines.append([row.measure.name, *map(row.cell, systems), "; ".join(row.verdicts()), note])
    if not notes:  # Without them it fits a terminal, so the columns are lined up.
        widths = [max(map(len, column)) for column in zip(*lines)][:-1]
        lines = [[cell.ljust(width) for cell, width in zip(line, widths)] for line in lines]
    scenarios: dict[str, list[str]] = {}
    for scenario, outcome in outcomes.items():
        scenarios.setdefault(outcome.conditions, []).append(scenario)
    return "\n".join(
        [
            *(f"| {' | '.join(line)} |" for line in lines),
            "\nIn brackets: how many times better live is, in the same run.\n",
            *(f"- {', '.join(names)}: {conditions}" for conditions, names in scenarios.items()),
            *(f"- **{name} failed**: {run.failure}" for name, run in outcomes.items() if run.failure),
        ]
    )
