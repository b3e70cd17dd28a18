"""Downloading a replay. It is a stranger's file, so no browser may take it for a page."""

from starlette.responses import Response

from live.service.current.access import Access, Call
from live.service.replays import files

MEDIA = "application/octet-stream"
_HEADERS = {
    "content-disposition": 'attachment; filename="replay.bin"',
    "content-security-policy": "sandbox; default-src 'none'",
    "cache-control": "no-store",
}
_BYTES_A_ROW = 100


async def download(access: Access, query: files.ReplayQuery, call: Call) -> Response:
    """The replay behind a player's entry."""
    data = await files.read(access, query)
    call.gate.budgets.charge_rows(call.caller, call.address, len(data) // _BYTES_A_ROW)
    return Response(data, headers=_HEADERS, media_type=MEDIA)
