"""The routes for derived boards, and for the rounds and teams that are built on them."""

from live.auth.callers import ANYONE, HOST
from live.service import derived_parts
from live.service.boards import rounds
from live.service.hosting import teams
from live.web.endpoints import Endpoint

ENDPOINTS = (
    Endpoint("GET /v1/boards/{board}/parts", ANYONE, derived_parts.listed),
    Endpoint("POST /v1/boards/{board}/rounds", HOST, rounds.start_next),
    Endpoint("PUT /v1/boards/{board}/teams", HOST, teams.put),
)
