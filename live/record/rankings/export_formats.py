"""The rows of an export as CSV or JSON Lines."""

import csv
import io
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any, Literal

from msgspec.structs import astuple, replace

from live import codec
from live.ranking import leagues
from live.ranking.board import Board
from live.ranking.leagues import Seat
from live.ranking.scores import as_time
from live.spreadsheet import guard
from live.wire import ERASED, MAX_PARTS, Entry, Number, Rules, Source, Subscore, Zone

Format = Literal["csv", "jsonl"]
Rows = Sequence[tuple[Any, ...]]
"""A rung and its player's name, best first. An export of one group or all adds the group and the seat."""

_ROWS_IN_A_PIECE = 200


class GroupEntry(Entry, kw_only=True):
    group: str
    tier: str | None = None
    move: Zone | None = None


class Formatter:
    """Turns the rows of one export into text. Give it all of them, in order.

    With `shown`, a CSV is for people: it has what the pages show, and so no ids.
    """

    def __init__(self, board: Board, form: Format, all_groups: bool = False, shown: bool = False) -> None:
        self._board = board
        self._form = form
        self._all_groups = all_groups
        self._shown = shown
        self._sources = board.sources if len(board.sources) <= MAX_PARTS else ()
        if self._sources and board.adjusted:
            self._sources += (Source(board.name, "Adjusted"),)
        self._start("")

    def _start(self, group: str) -> None:
        self._group, self._place = group, 1
        self._last_rank, self._last_result = 1, b"\xff"

    def heading(self) -> bytes:
        if self._form != "csv":
            return b""
        subscores = [subscore.name for subscore in self._board.rules.subscores]
        if self._shown:
            names = ["rank", "name", "score", *subscores, *(s.title or s.board for s in self._sources)]
        else:
            names = ["rank", "player", "name", "score", *subscores, "at", "meta"]
            names += [source.board for source in self._sources]
        names += ["group", "tier", "move"] if self._all_groups else []
        return "\ufeff".encode() + _csv([[*map(guard, names)]])

    def pieces(self, rows: Rows) -> Iterator[bytes]:
        """Each takes about a millisecond to make."""
        for start in range(0, len(rows), _ROWS_IN_A_PIECE):
            some = rows[start : start + _ROWS_IN_A_PIECE]
            entries = [*self._grouped(some)] if len(some[0]) > 2 else self._ranked(some)
            yield _csv([*map(self._cells, entries)]) if self._form == "csv" else codec.to_json_lines(entries)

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
        cells = self._shown_cells(entry) if self._shown else _exact_cells(entry)
        if entry.overflow:
            column = 2 if self._shown else 3  # The score follows the rank, perhaps the id, and the name.
            cells[column] = guard(str(cells[column]).removeprefix("'") + " (overflow)")
        if self._sources:
            cells += [self._part(entry, source.board) for source in self._sources]
        if isinstance(entry, GroupEntry):
            cells += [guard(entry.group), entry.tier and guard(entry.tier), entry.move]
        return cells

    def _shown_cells(self, entry: Entry) -> list[object]:
        rules = self._board.rules
        name = entry.name or ("(erased)" if entry.player.startswith(ERASED) else entry.player)
        subscores = map(_as_shown, entry.subscores or (), rules.subscores)
        return [entry.rank, guard(name), _as_shown(entry.score, rules), *subscores]

    def _part(self, entry: Entry, source: str) -> str:
        """Brackets alone would not do for a dropped one, since spreadsheets read (18) as -18."""
        part = (entry.parts or {}).get(source)
        text = _as_shown(part, self._board.rules) if self._shown else _digits(part)
        return guard(text.removeprefix("'") + " (dropped)") if source in (entry.dropped or ()) else text


def _exact_cells(entry: Entry) -> list[object]:
    return [
        entry.rank,
        guard(entry.player),
        entry.name and guard(entry.name),
        _digits(entry.score),
        *map(_digits, entry.subscores or ()),
        codec.to_json(entry.at)[1:-1].decode(),
        None if entry.meta is None else codec.to_json(entry.meta).decode(),
    ]


def _as_shown(number: Number | None, column: Rules | Subscore) -> str:
    """With no separators between thousands, so that a spreadsheet in any country reads a number."""
    if number is None:
        return ""
    if column.format == "time":
        return guard(as_time(number, column.decimals))
    return f"{Decimal(str(number)):.{column.decimals}f}"


def _digits(number: Number | None) -> str:
    """Without an exponent."""
    text = "" if number is None else str(number)
    return f"{Decimal(text):f}" if "e" in text.lower() else text


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
