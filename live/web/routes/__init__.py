"""Every route of the API, and the least role that it needs."""

from live.web.routes import boards, derived, events, importing, server

ENDPOINTS = (
    *boards.ENDPOINTS,
    *derived.ENDPOINTS,
    *events.ENDPOINTS,
    *importing.ENDPOINTS,
    *server.ENDPOINTS,
)
