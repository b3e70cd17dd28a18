"""Every route of the API."""

from live.derived import routes as derived
from live.events import routes as events
from live.importing import routes as importing
from live.kafka import routes as kafka
from live.web import routes as core

ENDPOINTS = (*core.ENDPOINTS, *derived.ENDPOINTS, *events.ENDPOINTS, *kafka.ENDPOINTS, *importing.ENDPOINTS)
