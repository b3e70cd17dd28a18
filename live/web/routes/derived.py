"""The routes for derived boards."""

ENDPOINTS = ()
