"""The routes for derived boards."""

from live.auth.callers import ANYONE
from live.service import derived_parts
from live.web.endpoints import Endpoint

ENDPOINTS = (Endpoint("GET /v1/boards/{board}/parts", ANYONE, derived_parts.listed),)
