"""The routes that answer with files or streams, and those for monitoring."""

from live.auth.callers import ADMIN, ANYONE, HOST, VIEWER
from live.web import exports, health, qr_codes, streams
from live.web.endpoints import Endpoint

_BOARD = "/v1/boards/{board}"

ENDPOINTS = (
    Endpoint(f"GET {_BOARD}/export", VIEWER, exports.export, media=("text/csv", "application/jsonl")),
    Endpoint(f"GET {_BOARD}/events", ANYONE, streams.events, media=("text/event-stream",)),
    Endpoint("POST /v1/qr", HOST, qr_codes.qr_code, media=("image/svg+xml",)),
    Endpoint("GET /healthz", ANYONE, health.alive),
    Endpoint("GET /readyz", ANYONE, health.ready),
    Endpoint("GET /metrics", ADMIN, health.measures, media=("text/plain",)),
)
