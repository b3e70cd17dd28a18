"""How `live import` reaches the server."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec import Raw, convert

from live.client import Client, LiveError
from live.client.reads import Scope
from live.client.writer import ARRAY
from live.errors import Invalid
from live.importing.driver import Options
from live.importing.messages import (
    Change,
    ImportedPlayers,
    Known,
    KnownPlayers,
    Undone,
    Withdrawal,
    Withdrawn,
)
from live.importing.server import Part, Server, Target
from live.ranking.periods import window_of
from live.wire import MAX_PAGE, PeriodInfo, Receipt

T = TypeVar("T")

PATIENCE = 120
"""Seconds to keep trying while the server is away or busy."""


@dataclass
class RemoteServer(Server):
    client: Client
    patient: Client
    """Does the work. The other client gives up soon, so that a wrong URL is reported at once."""
    board: str
    options: Options
    on_sent: Callable[[int], None] = lambda count: None
    array_size = ARRAY
    arrays_in_flight = 3  # The worker, Redis and the recorder then all have work.

    async def _call(self, kind: type[T], method: str, route: str, body: object = None, **query: object) -> T:
        """Any of an import's requests may be sent twice."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                path = f"/v1/boards/{self.board}/{route}"
                return convert(await self.patient.request(method, path, body, **query), kind)
            except LiveError as error:
                if error.retry_after is None or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(max(error.retry_after, 0.2))

    async def target(self) -> Target:
        scope = Scope(window=self.options.window, period=self.options.period, group=self.options.group)
        rules = await self.client.board(self.board)
        period = (await self.client.top(self.board, 1, **scope)).period
        listed = await self.client.periods(self.board, window_of(period), MAX_PAGE)
        return Target(rules, period, _is_final(period, listed.periods), listed.now)

    async def players(self, after: str) -> Any:
        return await self._call(dict, "GET", "players", after=after or None)

    async def groups(self, period: str, after: str) -> Any:
        return await self._call(dict, "GET", "groups", period=period, limit=MAX_PAGE, after=after or None)

    async def look_up(self, period: str, players: list[str]) -> list[Known]:
        scope = Scope(period=period, group=self.options.group)
        return (await self._call(KnownPlayers, "POST", "results/look-up", players, **scope)).players

    async def imported(self, period: str, after: str) -> ImportedPlayers:
        scope = Scope(period=period, group=self.options.group)
        return await self._call(ImportedPlayers, "GET", "results/imported", after=after or None, **scope)

    async def withdraw(self, period: str, id: int, withdrawal: Withdrawal, preview: bool) -> list[Change]:
        scope = Scope(period=period, group=self.options.group)
        with nullcontext() if preview else _breaking_off():
            done = await self._call(Withdrawn, "PUT", f"imports/{id}", withdrawal, preview=preview, **scope)
        return done.changes

    async def set_results(self, period: str, part: Part) -> Receipt:
        scope = Scope(period=period, group=self.options.group)
        if not part.results:
            return await self.client.set_results(self.board, [], **scope)
        with _breaking_off():
            receipt = await self.patient.set_results(
                self.board,
                map(Raw, part.results),
                keep_names=True,
                part_of=part.part_of,
                more=part.more,
                **scope,
            )
        self.on_sent(len(part.results))
        return receipt

    async def undo_some(self, id: int, after: str) -> Undone:
        return await self._call(Undone, "POST", f"imports/{id}/undo", after=after or None)


@contextmanager
def _breaking_off() -> Iterator[None]:
    try:
        yield
    except LiveError as error:
        raise Invalid(f"{error}\nPart of the file may be imported. It is safe to run this again.") from None


def _is_final(period: str, listed: list[PeriodInfo]) -> bool:
    """An old period with no scores is not listed, but is final if a later one is."""
    final = (known.period for known in listed if known.state == "final")
    # The names of one window sort by time, provided that S9 comes before the longer S10.
    return any((len(period), period) <= (len(later), later) for later in final)
