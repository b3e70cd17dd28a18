"""Turns effects into events, in the transaction that applies them to the tables."""

from live.ranking.effects import Effect, Origin
from live.record.database import Transaction


class EventRows:
    def __init__(self, db: Transaction) -> None:
        self._db = db

    def take(self, origin: Origin, effect: Effect, at: int) -> None:
        """Called for each effect, in order, before the tables take it."""

    def write(self) -> bool:
        """Called whenever the tables hold all that was taken. Returns whether there is new work."""
        return False
