"""Whether this server can take writes."""

from live.errors import Unavailable
from live.service.backend import Backend
from live.store.keys import RECORDERS
from live.store.presence import present


async def check_ready(backend: Backend) -> None:
    await backend.documents.check_open()
    recorders = await present(backend.store, RECORDERS)
    if not recorders:
        raise Unavailable("No recorder is running")
    if not all(recorders.values()):
        raise Unavailable("A recorder cannot write to the record: its log says why")
