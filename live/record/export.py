"""A whole ranking as a file, from one snapshot of the record."""

import asyncio
import csv
import io
from collections.abc import Sequence
from decimal import Decimal
from typing import IO, Literal

from live import codec
from live.ranking.board import Board
from live.ranking.items import Address
from live.record.database import Record
from live.spreadsheet import guard
from live.wire import Entry, Number

Format = Literal["csv", "jsonl"]

_RANKING = """
    SELECT e.member, coalesce(p.name, '') FROM entries e
    LEFT JOIN players p ON p.board = ? AND p.player = e.player
    WHERE e.board = ? AND e.period = ? AND e.grp = ? ORDER BY e.member
"""


async def export(record: Record, board: Board, address: Address, form: Format, file: IO[bytes]) -> None:
    """Writes to a file, so that a slow download holds no snapshot open."""
    if form == "csv":
        subscores = (guard(subscore.name) for subscore in board.rules.subscores)
        file.write("\ufeff".encode() + _csv([("rank", "player", "name", "score", *subscores, "at", "meta")]))
    place, rank, above = 1, 1, b"\xff"
    async for rows in record.stream(
        _RANKING, *board.stored_as(address), address.period, address.group, size=500
    ):
        rank = rank if rows[0][0].startswith(above) else place
        entries = board.layout.ranked(
            [(m, name.encode()) for m, name in rows], place, rank if board.shared else None
        )
        place, rank, above = place + len(rows), entries[-1].rank or 0, rows[-1][0][: board.layout.result]
        file.write(_csv([*map(_cells, entries)]) if form == "csv" else codec.to_json_lines(entries))
        await asyncio.sleep(0)


def _cells(entry: Entry) -> tuple[object, ...]:
    return (
        entry.rank,
        guard(entry.player),
        entry.name and guard(entry.name),
        _digits(entry.score),
        *map(_digits, entry.subscores or ()),
        codec.to_json(entry.at)[1:-1].decode(),
        None if entry.meta is None else codec.to_json(entry.meta).decode(),
    )


def _digits(number: Number) -> str:
    """Without an exponent."""
    text = str(number)
    return f"{Decimal(text):f}" if "e" in text.lower() else text


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
