"""What a load balancer and Prometheus ask."""

from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import Response

from live import metrics
from live.service.access import Call
from live.service.health import check_ready


class Health(Struct):
    ok: bool


async def alive(call: Call) -> Health:
    """The worker is up."""
    return Health(True)


async def ready(call: Call) -> Health:
    """Redis is whole, and the record takes writes."""
    await check_ready(call.backend)
    return Health(True)


async def measures(call: Call) -> Response:
    """Prometheus metrics."""
    return Response(metrics.render(), media_type=CONTENT_TYPE_LATEST)
