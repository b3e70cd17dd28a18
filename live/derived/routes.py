"""The routes for derived boards, and for the rounds and teams that are built on them."""

from live.auth.callers import ANYONE, HOST
from live.derived import adjusting, listing, rounds
from live.service.families import acting
from live.service.hosting import teams
from live.web.endpoints import Endpoint

ENDPOINTS = (
    Endpoint("GET /v1/boards/{board}/parts", ANYONE, listing.listed),
    Endpoint("POST /v1/boards/{board}/adjustments", HOST, adjusting.add),
    Endpoint("DELETE /v1/boards/{board}/adjustments/{id}", HOST, adjusting.withdraw),
    Endpoint("POST /v1/boards/{board}/rounds", HOST, rounds.start_next),
    Endpoint("PUT /v1/boards/{board}/teams", HOST, teams.put, for_family=acting.sign),
)
