"""Reads a whole file into the spool, and finds everything that stands in the way of importing it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, TextIO

from live import codec
from live.cli.remote.ambiguity import Habit
from live.cli.remote.importing.choices import Choices
from live.cli.remote.importing.headings import Headings
from live.cli.remote.importing.results import Destination, Results
from live.cli.remote.importing.sources import JsonLines, Table
from live.cli.remote.importing.spool import Spool, Spooled
from live.cli.remote.text import count
from live.errors import Invalid, quoted
from live.ranking.scores import to_units
from live.wire import Rules, Submission, Subscore

LISTED = 20
_SUMMARIES = ("total", "totals", "grand total", "sum", "average")


@dataclass
class Problems:
    """Counts them all, and keeps the first few."""

    total: int = 0
    listed: list[str] = field(default_factory=list)

    def add(self, line: int, message: str) -> None:
        self.total += 1
        if self.total <= LISTED:
            self.listed.append(f"line {line}: {message}")

    def lines(self) -> list[str]:
        return self.listed + [f"and {self.total - LISTED:,} more"] * (self.total > LISTED)


class Check:
    """`bad` rows can be skipped; `questions` need an answer; `notes` say how the file was read."""

    def __init__(self, to: Destination, choices: Choices, spool: Spool) -> None:
        self.bad = Problems()
        self.questions: list[str] = []
        self.notes: list[str] = []
        self._to = to
        self._choices = choices
        self._spool = spool
        self._line = 0
        self._typed_in = False
        self._mark = Habit(choices.decimal_mark or "point", bool(choices.decimal_mark), self._where)
        self._order = Habit(choices.dates or "day-first", bool(choices.dates), self._where)

    def run(self, file: TextIO, saved: int, advance: Callable[[], None]) -> None:
        habits = self._mark, self._order
        self._spool.fill(self._read(file, saved, advance))
        if sum(habit.settle() for habit in habits):
            file.seek(0)
            self._spool.fill(self._read(file, saved, advance))
        self.questions = [habit.open_question for habit in habits if habit.open_question]
        self._settle_repeats()

    def _where(self) -> str:
        return f"line {self._line}: "

    def _read(self, file: TextIO, saved: int, advance: Callable[[], None]) -> Iterator[Spooled]:
        choices = self._choices
        headings = Headings(self._to.board, choices.columns)
        source = (
            Table(file, headings, choices.header) if choices.format == "csv" else JsonLines(file, headings)
        )
        results = Results(source, self._to, choices, self._mark, self._order, saved)
        self.bad = Problems()
        ignored: dict[str, None] = {}
        known = None
        for self._line, columns, cells in source:
            line = self._line
            try:
                if isinstance(columns, Invalid):
                    raise columns
                result = results.read(line, columns, cells)
            except Invalid as error:
                self.bad.add(line, error.message)
            else:
                if columns is not known and len(ignored) < LISTED:
                    known = columns
                    ignored |= dict.fromkeys(columns.ignored)
                yield line, result.player, codec.to_json(result)
            if not line % 4096:
                advance()
        self.notes = []
        if source.titles > 0:
            self.notes.append(f"Skipped {count(source.titles, 'line')} above the header.")
        if ignored:
            self.notes.append(f"Ignored {', '.join(map(quoted, ignored))}: see --column.")
        if results.dates.used_zone and not choices.timezone:
            self.notes.append(f"Read times with no offset as {results.zone}: see --timezone.")
        self._typed_in = source.typed_in

    def _refuse_summary(self) -> None:
        """A spreadsheet's last rows are often not players at all."""
        while (last := self._spool.last()) and last[1].casefold().rstrip(":") in _SUMMARIES:
            if len(self._spool) == 1:
                return
            self.bad.add(
                last[0], f"{quoted(last[1])} looks like a summary: delete the row, or if a player, move it up"
            )
            self._spool.drop(last[0])

    def _settle_repeats(self) -> None:
        if self._typed_in:
            self._refuse_summary()
        if which := self._choices.duplicates:
            before = len(self._spool)
            keys: dict[str, Callable[[Spooled], Any]] = {
                "first": lambda row: row[0],
                "last": lambda row: -row[0],
                "best": lambda row: _standing(self._to.board, row),
            }
            self._spool.keep_least(keys[which])
            if dropped := before - len(self._spool):
                self.notes.append(f"Kept each player's {which} row and left out {count(dropped, 'other')}.")
            return
        repeats = Problems()
        for rows in self._spool.repeated():
            first, second = islice(rows, 2)
            repeats.add(second[0], f"player {quoted(first[1])} is also on line {first[0]}")
        if repeats.total:
            self.questions += [
                *repeats.lines(),
                "Say which row counts with --duplicates best, first or last.",
            ]


def _standing(rules: Rules, row: Spooled) -> tuple[object, ...]:
    """Sorts as the board does."""
    result: Submission = codec.decode(row[2], Submission, False)
    columns: list[Rules | Subscore] = [rules, *rules.subscores]
    signed = [
        to_units(value, column.decimals, "score") * (-1 if column.order == "desc" else 1)
        for value, column in zip([result.score, *(result.subscores or [0] * len(rules.subscores))], columns)
    ]
    return *signed, datetime.fromisoformat(result.at), row[0]
