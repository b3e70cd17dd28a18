"""Compares a file's own places with the ranking that the board would make of it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

from live.errors import Invalid, quoted
from live.importing.cells import place_in
from live.importing.choices import Question
from live.importing.results import Results, Scores
from live.importing.spool import Spooled
from live.ranking.rungs import MISSING
from live.wire import Rules, Subscore


class _Placed(NamedTuple):
    standing: Any
    """The less, the better on the board."""
    place: int
    name: str = ""


def standing(rules: Rules, row: Spooled) -> tuple[object, ...]:
    """Sorts as the board does. The last item is the time."""
    result = row.submission
    columns: list[Rules | Subscore] = [rules, *rules.subscores]
    values = [result.score, *(result.subscores or [None] * len(rules.subscores))]
    signed = [
        (MISSING if column.order == "asc" and rules.keep != "sum" else 0)
        if value is None
        else (-value if column.order == "desc" else value)
        for value, column in zip(values, columns)
    ]
    return *signed, datetime.fromisoformat(result.at)


def disagreement(rules: Rules, by_place: Iterable[Spooled], results: Results) -> list[Question]:
    """Says where the two differ, and offers each column that would agree, and to rank by either.

    The rows of one section come together.
    """

    def placed(row: Spooled) -> _Placed:
        with_time = standing(rules, row)
        return _Placed(with_time[:-1] if rules.ties == "shared" else with_time, row.place or 0, row.name)

    sections = groupby(by_place, lambda row: row.section)
    pair = next(filter(None, (_overtaking(map(placed, rows)) for _, rows in sections)), None)
    if not pair:
        return []
    ahead, behind = pair
    columns, labels = results.columns, results.table.labels
    score, first = columns.index["score"], "lowest" if rules.order == "asc" else "highest"
    message = (
        f"The places in {quoted(labels[columns.index['place']])} disagree with the board: "
        f"{quoted(ahead.name)} is in place {ahead.place} and {quoted(behind.name)} in place {behind.place}, "
        f"but by {quoted(labels[score])}, {first} first, they would rank the other way round."
    )
    sign = 1 if rules.order == "asc" else -1
    ways = "by the places, which become the scores, or by score all the same?"
    if agreeing := [labels[n] for n in columns.unused() if _agrees(rules, results, n, sign)]:
        message += f" Ranking by {' or '.join(map(quoted, agreeing))} would agree."
        return [
            Question(message, "columns", agreeing, "score"),
            Question(f"Or rank {ways}", "rank_by", ["places", "score"]),
        ]
    if _agrees(rules, results, score, -sign):
        message += " The places are the reverse of the board's order, which you may want to change."
    elif ahead.standing[0] == behind.standing[0]:
        message += " Their scores are equal: the board may lack the file's tie-break."
    return [Question(f"{message} Rank {ways}", "rank_by", ["places", "score"])]


def _overtaking(by_place: Iterable[_Placed]) -> tuple[_Placed, _Placed] | None:
    """Two rows of which the better placed has the worse standing. Equal places may stand in any order."""
    worst = None
    for _, group in groupby(by_place, lambda row: row.place):
        tied = sorted(group)
        if worst and tied[0].standing < worst.standing:
            return worst, tied[0]
        worst = tied[-1]
    return None


def _agrees(rules: Rules, results: Results, index: int, sign: int) -> bool:
    """Whether the first rows of a column, read as scores and multiplied by `sign`, rise with the places."""
    scores = Scores("score", Subscore("score", decimals=6, format=rules.format), index, results)
    places = results.columns.index["place"]
    rows = [(place, cells[index]) for cells in results.table.sample if (place := place_in(cells[places]))]
    placed = []
    for place, cell in rows:
        with suppress(Invalid):
            placed.append(_Placed(sign * Decimal(str(scores.read(cell, place))), place))
    # A column that is the same in all rows, or only repeats the places, would agree but is no score.
    telling = len({row.standing for row in placed}) > 1 and any(row.standing != row.place for row in placed)
    return telling and 2 * len(placed) > len(rows) and not _overtaking(sorted(placed, key=lambda r: r.place))
