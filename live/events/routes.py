"""The routes for the feed of events and for webhooks."""

from live.auth.callers import HOST
from live.events import feed
from live.events.webhooks import managing
from live.web.endpoints import Endpoint

_WEBHOOK = "/v1/webhooks/{id}"

ENDPOINTS = (
    Endpoint("GET /v1/events", HOST, feed.read, long=True),
    Endpoint("GET /v1/webhooks", HOST, managing.listed),
    Endpoint(f"PUT {_WEBHOOK}", HOST, managing.put),
    Endpoint(f"DELETE {_WEBHOOK}", HOST, managing.delete),
    Endpoint(f"GET {_WEBHOOK}/secret", HOST, managing.secret),
    Endpoint(f"POST {_WEBHOOK}/test", HOST, managing.send_test, long=True),
    Endpoint(f"GET {_WEBHOOK}/deliveries", HOST, managing.deliveries),
)
