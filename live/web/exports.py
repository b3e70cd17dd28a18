"""A ranking as a download.

A long one is copied from its snapshot into a temporary file at full speed, and formatted from there as
the client reads. So a slow download holds no snapshot open, and one that is abandoned costs no more.
A workbook cannot be sent before it is whole, so its answer begins only then.
"""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator
from contextlib import aclosing, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Literal

import msgspec
from starlette.responses import Response
from starlette.types import Receive, Send
from starlette.types import Scope as Request

from live.batching import in_parts
from live.errors import Invalid, Refusal, Unavailable, unknown_board
from live.limiters import NOTHING, Hold
from live.record.rankings import export as exporting
from live.record.rankings.export_formats import Format, Formatter, Rows
from live.service.current.access import Access, Call
from live.service.current.revision import Revision
from live.web.streams import until_disconnected
from live.wire import Scope

logger = logging.getLogger(__name__)

MEDIA = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_SHEET_ROWS_IN_A_TURN = 40
_CHUNK = 2**16
_Batches = AsyncGenerator[Rows, None]
_Pieces = AsyncGenerator[bytes, None]


class ExportQuery(Scope, frozen=True, kw_only=True):
    format: Format = "csv"
    groups: Literal["all"] | None = None
    shown: bool = False


async def export(access: Access, query: ExportQuery, call: Call) -> Response:
    """The whole ranking, or every group and cohort, from one snapshot."""
    if access.caller.guest:
        raise Refusal("forbidden", "A guest cannot export a board")
    if query.groups and query.group:
        raise Invalid("groups is given with group or cohort_of: expected one or the other")
    if query.shown and query.format == "jsonl":
        raise Invalid("shown is given with the format jsonl: expected csv or xlsx")
    address, budgets = access.ranking(query).address, call.gate.budgets
    budgets.charge_rows(call.caller, call.address, exporting.SHORT)
    with await budgets.hold_read(call.caller, call.address, access.board.name, exporting.SHORT, 1):
        rows = await access.revision.recorded(
            exporting.short_ranking, access.board, address, bool(query.groups)
        )
    formatter = Formatter(access.board.during(address.period), query.format, bool(query.groups), query.shown)
    if rows is None:
        hold = await budgets.hold_export(call.caller, call.address)
        batches = _spooled(access, msgspec.structs.replace(query, period=address.period))
    else:
        hold, batches = NOTHING, _just(rows)
        formatter.foresee(rows)
    pieces = (_as_workbook if query.format == "xlsx" else _as_text)(access, formatter, batches)
    name = f"{access.board.name}-{address.period}.{query.format}".replace(":", "-")
    return _Download(name, MEDIA[query.format], pieces, hold)


async def _as_text(access: Access, formatter: Formatter, batches: _Batches) -> _Pieces:
    async with aclosing(batches):
        yield formatter.heading()
        async for rows in batches:
            for piece in formatter.pieces(rows):
                yield piece
                await access.backend.take_turn()


async def _as_workbook(access: Access, formatter: Formatter, batches: _Batches) -> _Pieces:
    from live.record.rankings.export_workbook import Workbook  # Most servers never need its library.

    with TemporaryDirectory() as folder, closing(Workbook(Path(folder), formatter.headings())) as book:
        async with aclosing(batches):
            async for rows in batches:
                for some in in_parts(rows, _SHEET_ROWS_IN_A_TURN):
                    book.add(formatter.cells(some))
                    await access.backend.take_turn()
        packing = asyncio.create_task(asyncio.to_thread(book.finish))
        try:
            path = await asyncio.shield(packing)
        finally:  # A thread cannot be cancelled, and needs the folder until it ends.
            await asyncio.wait([packing])
        with path.open("rb") as file:
            while piece := file.read(_CHUNK):
                yield piece
                await access.backend.take_turn()


class _Download(Response):
    def __init__(self, name: str, media_type: str, pieces: _Pieces, hold: Hold) -> None:
        self.status_code = 200
        self.media_type = media_type
        self.init_headers({"Content-Disposition": f'attachment; filename="{name}"'})
        self._pieces = pieces
        self._hold = hold

    async def __call__(self, request: Request, receive: Receive, send: Send) -> None:
        with self._hold:
            if request["method"] == "HEAD":
                await self._begin(send)
                return await send({"type": "http.response.body"})
            async with asyncio.TaskGroup() as jobs:
                sending = jobs.create_task(self._send(send))
                watching = jobs.create_task(until_disconnected(receive))
                sending.add_done_callback(lambda _: watching.cancel())
                watching.add_done_callback(lambda _: sending.cancel())

    async def _begin(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})

    async def _send(self, send: Send) -> None:
        """A download that breaks off never gets its last chunk, so no client takes it for whole."""
        try:
            async with aclosing(self._pieces):
                try:
                    piece: bytes | None = await anext(self._pieces)
                finally:
                    await self._begin(send)
                while piece is not None:
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                    piece = await anext(self._pieces, None)
            await send({"type": "http.response.body"})
        except (Refusal, OSError) as error:
            logger.warning("an export broke off", extra={"reason": error})


async def _just(rows: Rows) -> _Batches:
    yield rows


async def _spooled(access: Access, query: ExportQuery) -> _Batches:
    sizes: asyncio.Queue[int] = asyncio.Queue()
    with TemporaryFile() as file:
        job = partial(_copy, access, query, file, sizes)
        copying = asyncio.create_task(access.backend.catalog.use(access.board.name, job))
        copying.add_done_callback(lambda _: sizes.put_nowait(0))
        try:
            offset = 0
            while size := await sizes.get():
                yield msgspec.msgpack.decode(os.pread(file.fileno(), size, offset))
                offset += size
            await copying
        finally:
            copying.cancel()
            with suppress(asyncio.CancelledError, Refusal, OSError):
                await copying


async def _copy(
    asked: Access, query: ExportQuery, file: IO[bytes], sizes: asyncio.Queue[int], revision: Revision
) -> None:
    """Writes each batch of rows to `file`, and then its size to `sizes`."""
    if revision.board.id != asked.board.id:
        raise unknown_board(revision.board.name)
    if file.tell() or revision.board.generation != asked.board.generation:
        raise Unavailable("The board changed during the export")

    access = Access(asked.caller, revision)
    address = access.ranking(query).address
    ranking = exporting.long_ranking(access.backend.record, access.board, address, bool(query.groups))
    async with aclosing(ranking):
        async with (
            access.revision.reading_record()
        ):  # The first batch fixes the snapshot, and so what it may show.
            rows: Rows = await anext(ranking, [])
        while rows:
            size = file.write(msgspec.msgpack.encode(rows))
            file.flush()
            sizes.put_nowait(size)
            rows = await anext(ranking, [])
