"""QR codes for the host's links."""

import asyncio
import io
from typing import Annotated

import segno
from msgspec import Meta
from starlette.responses import Response

from live.errors import Invalid
from live.service.current.access import Call
from live.wire import Request


class QrRequest(Request):
    text: Annotated[str, Meta(max_length=2900)]


async def qr_code(call: Call, body: QrRequest) -> Response:
    """A QR code of a link."""
    with await call.gate.budgets.hold_drawing(call.caller, call.address):
        return Response(await asyncio.to_thread(_draw, body.text), media_type="image/svg+xml")


def _draw(text: str) -> bytes:
    image = io.BytesIO()
    try:
        segno.make_qr(text, error="L").save(image, "svg", light="#fff", omitsize=True)
    except segno.DataOverflowError:
        raise Invalid(f"text has {len(text)} characters: that is too long for a QR code") from None
    return image.getvalue()
