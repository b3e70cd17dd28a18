"""Boards for tests that need no server."""

from datetime import UTC, datetime

from live.ranking import checks, updates
from live.ranking.times import micros
from live.wire import Rules

NOON = micros(datetime(2027, 1, 6, 12, tzinfo=UTC))
TODAY, YESTERDAY, WEEK = "2027-01-06", "2027-01-05", "2027-W01"


def board_with(created=NOON, **rules):
    return updates.created("arena", checks.patched(Rules(), rules, created), created)
