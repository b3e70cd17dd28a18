"""How an import reaches one ranking of one board. The command line and the route each have their own way."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from live.importing.messages import Change, ImportedPlayers, Known, Undone, Withdrawal
from live.wire import Receipt, Rules


class Target(NamedTuple):
    rules: Rules
    period: str
    is_final: bool
    now: datetime


class Part(NamedTuple):
    """One array of an import. Events tell only what they all do together."""

    results: list[bytes]
    """Each is already JSON."""
    part_of: int = 0
    more: bool = False


class Server(ABC):
    array_size: int
    arrays_in_flight = 1

    @abstractmethod
    async def target(self) -> Target: ...

    @abstractmethod
    async def players(self, after: str) -> Any:
        """One page of the roster, as the API's JSON has it."""

    @abstractmethod
    async def groups(self, period: str, after: str) -> Any:
        """One page of the groups that have scores, likewise."""

    @abstractmethod
    async def look_up(self, period: str, players: list[str]) -> list[Known]: ...

    @abstractmethod
    async def imported(self, period: str, after: str) -> ImportedPlayers: ...

    @abstractmethod
    async def withdraw(self, period: str, id: int, withdrawal: Withdrawal, preview: bool) -> list[Change]: ...

    @abstractmethod
    async def set_results(self, period: str, part: Part) -> Receipt:
        """Keeps the names that a host gave."""

    @abstractmethod
    async def undo_some(self, id: int, after: str) -> Undone: ...

    async def undo(self, id: int) -> int:
        """Returns how many players it has put back."""
        step = await self.undo_some(id, "")
        players = step.players
        while step.next:
            step = await self.undo_some(id, step.next)
            players += step.players
        return players

    # The rest is needed only where the options `roster` and `teams` are offered.

    async def other_teams(self) -> Iterable[str]:
        """Those that nobody on the board need be in."""
        return ()

    async def add_to_roster(self, players: list[bytes]) -> None:
        raise NotImplementedError

    async def check_teams(self) -> None:
        """Raises if `put_in_teams` would be refused."""
        raise NotImplementedError

    async def put_in_teams(self, id: int, by_player: dict[str, str]) -> None:
        raise NotImplementedError
