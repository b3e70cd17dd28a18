"""Compares a checked file with the board: who is added, changed and removed."""

from collections.abc import Awaitable, Callable, Iterator
from decimal import Decimal
from typing import Any

from msgspec import Struct, field

from live import codec
from live.batching import in_parts
from live.errors import Refusal, quoted
from live.importing.check import Check
from live.importing.messages import AT_ONCE, Change, Known, Withdrawal
from live.importing.server import Server
from live.importing.spool import Spooled
from live.wire import Number, Submission

MOST_WITHDRAWN = 10_000
_MOST_LISTED = 200

InReader = Callable[..., Awaitable[Any]]
"""Calls a function in the thread that reads files, since it may take a while."""


class Listed(Struct):
    count: int = 0
    first: list[Change] = []

    @property
    def has_room(self) -> bool:
        return self.count < _MOST_LISTED

    def add(self, change: Change) -> None:
        self.first += [change] if self.has_room else []
        self.count += 1


class Changes(Struct):
    added: Listed = field(default_factory=Listed)
    changed: Listed = field(default_factory=Listed)
    removed: Listed = field(default_factory=Listed)
    new_players: Listed = field(default_factory=Listed)
    new_teams: list[str] = []


class Comparison:
    """A row of a banned player becomes one of the check's bad rows."""

    def __init__(self, server: Server, check: Check, period: str, id: int, in_reader: InReader) -> None:
        self._server, self._check, self._period, self._id, self._in_reader = (
            server,
            check,
            period,
            id,
            in_reader,
        )
        self.changes = Changes()
        self._unranked: list[str] = []
        self._missing: list[str] = []
        self._regrouped: list[str] = []
        """Those whom the file has in other groups than the board does."""

    async def run(self, replaces: bool) -> None:
        server, spool, banned = self._server, self._check.spool, list[Spooled]()
        arrays = spool.arrays(server.array_size)
        while rows := await self._in_reader(next, arrays, None):
            known = await server.look_up(self._period, [row.player for row in rows])
            banned += await self._in_reader(self._compare, rows, known, replaces)
        for row in sorted(banned):
            self._check.bad.add(f"line {row.line}: player {quoted(row.name)} is banned from this board")
        spool.drop(banned)
        for players in spool.unranked(server.array_size):
            known = await server.look_up(self._period, players)
            self._unranked += [each.player for each in known if each.score is not None]
            self._check_size()
        after = "" if replaces else None
        while after is not None:
            page = await server.imported(self._period, after)
            self._missing += await self._in_reader(spool.missing, page.players)
            self._check_size()
            after = page.next
        await self._foresee()

    def _compare(self, rows: list[Spooled], known: list[Known], replaces: bool) -> list[Spooled]:
        """Returns the rows of banned players."""
        by_id, changes, banned = {each.player: each for each in known}, self.changes, []
        for row in sorted(rows):
            if not (old := by_id.get(row.player)) and not changes.new_players.has_room:
                changes.added.count += 1
                changes.new_players.count += 1
            elif old and old.banned:
                banned.append(row)
            else:
                new: Submission = codec.decode(row.result, Submission, False)
                groups, change = (
                    {*(new.groups or ())},
                    Change(row.player, row.name, old.score if old else None, new.score),
                )
                if not old:
                    changes.new_players.add(change)
                if not old or old.score is None:
                    changes.added.add(change)
                elif replaces and groups and {*old.groups} - groups - {*old.lasting}:
                    changes.changed.add(change)
                    self._regrouped.append(row.player)
                elif groups - {*old.groups} or _numbers(old) != _numbers(new):
                    changes.changed.add(change)
        return banned

    def _check_size(self) -> None:
        if len(self._unranked) + len(self._missing) + len(self._regrouped) > MOST_WITHDRAWN:
            advice = "import it into a new board instead"
            raise Refusal("too_large", f"The file takes away over {MOST_WITHDRAWN:,} results: {advice}")

    async def _foresee(self) -> None:
        """Someone who is no longer in the file may keep a score that no import gave them."""
        self._check_size()
        regrouped = {*self._regrouped}
        for withdrawal in self.withdrawals():
            for change in await self._server.withdraw(self._period, self._id, withdrawal, preview=True):
                if change.score is None and change.player not in regrouped:
                    self.changes.removed.add(change)
                elif change.score != change.was and change.player not in regrouped:
                    self.changes.changed.add(change)

    def withdrawals(self) -> Iterator[Withdrawal]:
        yield from (Withdrawal(unranked=[*some]) for some in in_parts(self._unranked, AT_ONCE))
        yield from (
            Withdrawal(replaced=[*some]) for some in in_parts(self._missing + self._regrouped, AT_ONCE)
        )


def _numbers(result: Known | Submission) -> list[Decimal]:
    """Without the subscores at the end that are blank, which count as 0 or are left out."""
    values: list[Number | None] = [result.score, *(result.subscores or ())]
    while len(values) > 1 and not values[-1]:
        values.pop()
    return [Decimal(str(value or 0)) for value in values]
