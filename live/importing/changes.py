"""Compares a checked file with the board: who is added, changed and removed."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from msgspec import Struct, field

from live.batching import in_parts
from live.errors import Refusal, quoted
from live.importing.check import Check
from live.importing.messages import AT_ONCE, Change, Known, Withdrawal
from live.importing.server import Server
from live.importing.spool import Spooled
from live.wire import Submission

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


@dataclass
class Comparison:
    """A row of a banned player becomes one of the check's bad rows."""

    server: Server
    check: Check
    period: str
    id: int
    in_reader: InReader

    def __post_init__(self) -> None:
        self.changes = Changes()
        self.withdrawals: list[Withdrawal] = []
        """What has to be sent before the results."""
        self._withdrawn = 0

    async def run(self, replaces: bool) -> None:
        server, spool, banned = self.server, self.check.spool, list[Spooled]()
        arrays = spool.arrays(server.array_size)
        while rows := await self.in_reader(next, arrays, None):
            known = {
                each.player: each for each in await server.look_up(self.period, [r.player for r in rows])
            }
            regrouped = (
                await self._regroup(await self.in_reader(_groups_left, rows, known)) if replaces else ()
            )
            banned += await self.in_reader(self._compare, rows, known, regrouped)
        for row in sorted(banned):
            self.check.bad.add(f"line {row.line}: player {quoted(row.name)} is banned from this board")
        spool.drop(banned)
        for players in spool.unranked(AT_ONCE):
            if scored := [
                each.player for each in await server.look_up(self.period, players) if each.score is not None
            ]:
                await self._take_away(Withdrawal(unranked=scored))
        after = "" if replaces else None
        while after is not None:
            page = await server.imported(self.period, after)
            for some in in_parts(await self.in_reader(spool.missing, page.players), AT_ONCE):
                await self._take_away(Withdrawal(replaced=[*some]))
            after = page.next

    def _compare(
        self, rows: list[Spooled], known: Mapping[str, Known], regrouped: Collection[str]
    ) -> list[Spooled]:
        """Returns the rows of banned players."""
        changes, banned = self.changes, []
        for row in sorted(rows):
            if not (old := known.get(row.player)) and not changes.new_players.has_room:
                changes.added.count += 1
                changes.new_players.count += 1
            elif old and old.banned:
                banned.append(row)
            else:
                new = row.submission
                change = Change(row.player, row.name, old.score if old else None, new.score)
                if not old:
                    changes.new_players.add(change)
                if not old or old.score is None:
                    changes.added.add(change)
                elif row.player in regrouped or {*(new.groups or ())} - {*old.groups} or _differ(old, new):
                    changes.changed.add(change)
        return banned

    async def _regroup(self, left: list[tuple[str, list[str]]]) -> set[str]:
        """Those whom an earlier import has put in the groups that they have left."""
        parts = (Withdrawal(regrouped=dict(some)) for some in in_parts(left, AT_ONCE))
        return {change.player for part in parts for change in await self._foresee(part)}

    async def _take_away(self, withdrawal: Withdrawal) -> None:
        """Someone who is no longer in the file may keep a score that no import gave them."""
        for change in await self._foresee(withdrawal):
            if change.score != change.was:
                (self.changes.removed if change.score is None else self.changes.changed).add(change)

    async def _foresee(self, withdrawal: Withdrawal) -> list[Change]:
        changes = await self.server.withdraw(self.period, self.id, withdrawal, preview=True)
        self.withdrawals += [withdrawal] if changes else []
        self._withdrawn += len(changes)
        if self._withdrawn > MOST_WITHDRAWN:
            advice = "import it into a new board instead"
            raise Refusal("too_large", f"The file takes away over {MOST_WITHDRAWN:,} results: {advice}")
        return changes


def _groups_left(rows: list[Spooled], known: Mapping[str, Known]) -> list[tuple[str, list[str]]]:
    """By player, the groups in which they have an entry that their row will not replace."""
    olds = ((row, old) for row in rows if (old := known.get(row.player)) and old.groups)
    left = ((row.player, {*old.groups} - {*old.lasting, *(row.submission.groups or ())}) for row, old in olds)
    return [(player, sorted(groups)) for player, groups in left if groups]


def _differ(old: Known, new: Submission) -> bool:
    """A blank subscore counts as 0 or is left out."""
    pairs = zip_longest([old.score, *(old.subscores or ())], [new.score, *(new.subscores or ())])
    return any(was != now and Decimal(str(was or 0)) != Decimal(str(now or 0)) for was, now in pairs)
