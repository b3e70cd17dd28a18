"""The routes for the feed of events and webhooks."""

from live.auth.callers import HOST
from live.events import feed, webhooks
from live.web.endpoints import Endpoint

_WEBHOOK = "/v1/webhooks/{id}"

ENDPOINTS = (
    Endpoint("GET /v1/events", HOST, feed.read),
    Endpoint("GET /v1/webhooks", HOST, webhooks.listed),
    Endpoint(f"PUT {_WEBHOOK}", HOST, webhooks.put),
    Endpoint(f"DELETE {_WEBHOOK}", HOST, webhooks.delete),
    Endpoint(f"POST {_WEBHOOK}/test", HOST, webhooks.send_test),
    Endpoint(f"GET {_WEBHOOK}/deliveries", HOST, webhooks.deliveries),
)
