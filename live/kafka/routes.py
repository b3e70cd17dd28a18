"""The routes for Kafka's consumers."""

from live.auth.callers import SUBMITTER
from live.kafka import memory
from live.web.endpoints import Endpoint

ENDPOINTS = (
    Endpoint("GET /v1/kafka-topics/{id}", SUBMITTER, memory.get),
    Endpoint("PUT /v1/kafka-topics/{id}", SUBMITTER, memory.put),
)
