"""What a load balancer and Prometheus ask."""

from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import Response

from live import metrics
from live.errors import Unavailable
from live.service.current.access import Call
from live.store.keys import RECORDERS
from live.store.presence import present


class Health(Struct):
    ok: bool


async def alive(call: Call) -> Health:
    """The worker is up."""
    return Health(True)


async def ready(call: Call) -> Health:
    """Redis has been checked against the record, and the record takes writes."""
    await call.backend.documents.check_open()
    recorders = await present(call.backend.store, RECORDERS)
    if not recorders:
        raise Unavailable("No recorder is running")
    if not all(recorders.values()):
        raise Unavailable("A recorder cannot write to the record: its log says why")
    return Health(True)


async def measures(call: Call) -> Response:
    """Prometheus metrics."""
    return Response(metrics.render(), media_type=CONTENT_TYPE_LATEST)
