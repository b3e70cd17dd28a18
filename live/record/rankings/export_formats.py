"""The rows of an export as CSV or JSON Lines, or as the cells of a workbook."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any, Literal, NamedTuple

from msgspec.structs import astuple, replace

from live import codec
from live.batching import in_parts
from live.ranking import leagues
from live.ranking.board import Board
from live.ranking.leagues import Seat
from live.ranking.scores import as_time
from live.spreadsheet import guard, guard_in_workbook
from live.wire import ERASED, MAX_PARTS, Entry, Number, Rules, Source, Subscore, Zone

Format = Literal["csv", "jsonl", "xlsx"]
Rows = Sequence[tuple[Any, ...]]
"""A rung and its player's name, best first. An export of one group or all adds the group and the seat."""

_ROWS_IN_A_PIECE = 200
_BIB = re.compile(r"[A-Za-z]{0,3}[- ]?\d{1,6}[A-Za-z]?")


class Figure(NamedTuple):
    """A score in a workbook, and the column whose format and decimals it has."""

    number: Number
    column: Rules | Subscore


class GroupEntry(Entry, kw_only=True):
    group: str
    tier: str | None = None
    move: Zone | None = None


class Formatter:
    """Turns the rows of one export into text. Give it all of them, in order.

    With `shown`, a table is for people: it has what the pages show. An id may be a name that a host has
    replaced, so it is given only as a bib, or to tell namesakes apart.
    """

    def __init__(self, board: Board, form: Format, all_groups: bool = False, shown: bool = False) -> None:
        self._board = board
        self._form = form
        self._all_groups = all_groups
        self._shown = shown
        self._sources = board.sources if len(board.sources) <= MAX_PARTS else ()
        if self._sources and board.adjusted:
            self._sources += (Source(board.name, "Adjusted"),)
        self._text = guard_in_workbook if form == "xlsx" else guard
        self._has_bibs, self._namesakes = True, set[str]()
        self._start("")

    def foresee(self, rows: Rows) -> None:
        """With all the rows at hand, namesakes are known, and a column without any bib is left out."""
        if self._shown:
            entries = self._board.layout.ranked([(row[0], row[1].encode()) for row in rows], 1, None)
            names = Counter(name for _, name in {(each.player, each.name) for each in entries} if name)
            self._namesakes = {name for name, players in names.items() if players > 1}
            self._has_bibs = any(map(self._bib, entries))

    def _start(self, group: str) -> None:
        self._group, self._place = group, 1
        self._last_rank, self._last_result = 1, b"\xff"

    def headings(self) -> list[str]:
        subscores = [subscore.name for subscore in self._board.rules.subscores]
        if self._shown:
            names = ["rank", *["bib"] * self._has_bibs, "name", "score", *subscores]
            names += [source.title or source.board for source in self._sources]
        else:
            names = ["rank", "player", "name", "score", *subscores, "at", "meta"]
            names += [source.board for source in self._sources]
        names += ["group", "tier", "move"] if self._all_groups else []
        return [*map(self._text, names)]

    def heading(self) -> bytes:
        return "\ufeff".encode() + _csv([self.headings()]) if self._form == "csv" else b""

    def pieces(self, rows: Rows) -> Iterator[bytes]:
        """Each takes about a millisecond to make."""
        for some in in_parts(rows, _ROWS_IN_A_PIECE):
            yield _csv(self.cells(some)) if self._form == "csv" else codec.to_json_lines(self._entries(some))

    def cells(self, rows: Rows) -> list[list[object]]:
        return [*map(self._cells, self._entries(rows))]

    def _entries(self, rows: Rows) -> list[Entry]:
        return [*self._grouped(rows)] if len(rows[0]) > 2 else self._ranked(rows)

    def _ranked(self, rows: Rows) -> list[Entry]:
        layout = self._board.layout
        rank = self._last_rank if rows[0][0].startswith(self._last_result) else self._place
        named = [(rung, name.encode()) for rung, name in rows]
        entries = layout.ranked(named, self._place, rank if self._board.shared else None)
        self._place += len(rows)
        self._last_rank, self._last_result = entries[-1].rank or 0, rows[-1][0][: layout.result]
        return entries

    def _grouped(self, rows: Rows) -> Iterator[Entry]:
        league = self._board.rules.league
        for group, run in groupby(rows, key=lambda row: row[2]):
            if group != self._group:
                self._start(group)
            rungs, names, _, seats = zip(*run)
            tier = leagues.tier_of(group) if league else None
            zones = leagues.Zones(self._board, group) if tier else None
            for entry, rung, seat in zip(self._ranked([*zip(rungs, names)]), rungs, seats):
                zone = None
                if zones:
                    standing = zones.standing(rung, entry.rank or 0, seat and Seat.parse(seat))
                    entry.rank, zone = standing.rank, standing.zone
                if self._all_groups:
                    yield GroupEntry(*astuple(entry), group=group, tier=tier, move=zone)
                else:
                    yield replace(entry, zone=zone)

    def _cells(self, entry: Entry) -> list[object]:
        rules, text = self._board.rules, self._text
        if self._shown:
            name = entry.name or ("(erased)" if entry.player.startswith(ERASED) else entry.player)
            cells: list[object] = [entry.rank, *[text(self._bib(entry))] * self._has_bibs, text(name)]
        else:
            cells = [entry.rank, text(entry.player), entry.name and text(entry.name)]
        cells.append(self._number(entry.score, rules, " (overflow)" if entry.overflow else ""))
        cells += map(self._number, entry.subscores or (), rules.subscores)
        if not self._shown:
            cells.append(codec.to_json(entry.at)[1:-1].decode())
            cells.append(None if entry.meta is None else codec.to_json(entry.meta).decode())
        for source in self._sources:
            # Brackets alone would not do for a dropped one, since spreadsheets read (18) as -18.
            remark = " (dropped)" if source.board in (entry.dropped or ()) else ""
            cells.append(self._number((entry.parts or {}).get(source.board), rules, remark))
        if isinstance(entry, GroupEntry):
            cells += [text(entry.group), entry.tier and text(entry.tier), entry.move]
        return cells

    def _bib(self, entry: Entry) -> str:
        is_shown = entry.name in self._namesakes or _BIB.fullmatch(entry.player)
        return entry.player if is_shown and entry.name not in (None, entry.player) else ""

    def _number(self, number: Number | None, column: Rules | Subscore, remark: str = "") -> object:
        if number is None:
            return ""
        if self._form == "xlsx" and not remark:
            return Figure(number, column)
        if not (self._shown or self._form == "xlsx"):
            return guard(_digits(number) + remark) if remark else _digits(number)
        text = as_shown(number, column) + remark
        return self._text(text) if remark or column.format == "time" else text


def as_shown(number: Number, column: Rules | Subscore) -> str:
    """With no separators between thousands, so that a spreadsheet in any country reads a number."""
    if column.format == "time":
        return as_time(number, column.decimals)
    return f"{Decimal(str(number)):.{column.decimals}f}"


def _digits(number: Number) -> str:
    """Without an exponent."""
    text = str(number)
    return f"{Decimal(text):f}" if "e" in text.lower() else text


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
