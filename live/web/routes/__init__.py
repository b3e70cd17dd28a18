"""Every route of the API, and the least role that it needs."""

from live.web.routes import boards, importing, server

ENDPOINTS = (*boards.ENDPOINTS, *importing.ENDPOINTS, *server.ENDPOINTS)
