"""Answers that are files."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Annotated

import segno
from msgspec import Meta
from starlette.responses import Response, StreamingResponse

from live.errors import Invalid, Refusal
from live.record import export as exporting
from live.service.access import Access, Call
from live.wire import Request, Scope


class ExportQuery(Scope, frozen=True, kw_only=True):
    format: exporting.Format = "csv"


async def export(access: Access, query: ExportQuery) -> Response:
    """The whole ranking, from one snapshot."""
    if access.caller.guest:
        raise Refusal("forbidden", "A guest cannot export a board")
    address = access.ranking(query).address
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        async with access.reading_record():
            await exporting.export(access.backend.record, access.board, address, query.format, file)
        on_failure.pop_all()
    name = f"{access.board.name}-{address.period}.{query.format}".replace(":", "-")
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(file.tell())}
    media = "text/csv" if query.format == "csv" else "application/jsonl"
    return StreamingResponse(_chunks(file), headers=headers, media_type=media)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(2**18), b"")


class QrRequest(Request):
    text: Annotated[str, Meta(max_length=2900)]


async def qr_code(call: Call, body: QrRequest) -> Response:
    """A QR code of a link."""
    image = io.BytesIO()
    try:
        segno.make_qr(body.text, error="L").save(image, "svg", light="#fff", omitsize=True)
    except segno.DataOverflowError:
        raise Invalid(f"text has {len(body.text)} characters: that is too long for a QR code") from None
    return Response(image.getvalue(), media_type="image/svg+xml")
