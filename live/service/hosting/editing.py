"""The one way to put a result right: edit the player's attempts, and fold them again."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from msgspec import msgpack

from live.clock import SECOND
from live.errors import Refusal
from live.ranking import allowance, leagues
from live.ranking.addresses import Address
from live.ranking.attempts import Attempt
from live.ranking.commands import Line, Result, Span
from live.ranking.leagues import Seat
from live.ranking.ledger import Ledger
from live.ranking.player_commands import CountAttempts, Note, Rename, Step, TakeSeat
from live.record.by_player import audit as recorded_audit
from live.record.by_player import held, ledgers, players, replays, seats
from live.record.by_player.audit import Logged
from live.record.sql.database import Transaction
from live.service.current.access import Access
from live.service.current.locking import Action, locked_together
from live.service.families import inheriting
from live.service.hosting import audit
from live.service.leagues import seating
from live.store import refolding
from live.store.refolding import Folded


class Dossier(NamedTuple):
    """What the record has on a player, as far as their attempts are concerned."""

    results: Mapping[Address, bytes]
    lines: Sequence[Logged]
    ledger: Ledger
    held: Sequence[held.HeldRow]
    replays: Collection[int]
    """The times of the attempts that have one."""
    facts: players.Facts
    seats: Sequence[Seat]

    @classmethod
    def read(cls, db: Transaction, access: Access, player: str) -> "Dossier":
        board, backend = access.board, access.backend
        results, lines = players.results(db, board, player), recorded_audit.of_player(db, board.id, player)
        is_young = backend.clock.now() - board.created < backend.settings.trail_for * SECOND
        return cls(
            results,
            lines,
            ledgers.read(db, board, player, results, lines, trail_is_whole=is_young),
            held.of_player(db, board.id, player),
            replays.times(db, board.id, player),
            players.facts(db, board.id, player),
            seats.of_player(db, board.id, player),
        )

    @classmethod
    def read_all(cls, db: Transaction, access: Access, players: Iterable[str]) -> list["Dossier"]:
        return [cls.read(db, access, player) for player in players]


class Editor:
    def __init__(
        self,
        access: Access,
        action: Action,
        dossier: Dossier,
        inherited: players.Facts | None,
        amending: Collection[str],
    ) -> None:
        """`amending` are the final periods that the host has named."""
        self.action = action
        self.dossier = dossier._replace(facts=dossier.facts.over(inherited))
        self.own_facts = dossier.facts
        """Without what the board's families add to those of the dossier."""
        self.ledger = dossier.ledger
        self._access = access
        self._amending = amending
        self._more_attempts = Counter[Span]()
        """Of the board's `max_attempts`."""

    def may_change(self, address: Address) -> bool:
        return address.period in self._amending or self._access.board.can_change(address)

    async def fold(self, address: Address) -> Folded:
        backend, revision = self._access.backend, self._access.revision
        attempts, partition = self.ledger.counted(address), revision.shards[0].partition
        return await refolding.fold(
            backend.store, partition, revision.board, address.period, attempts, backend.clock.now()
        )

    async def refolded(self, addresses: Iterable[Address]) -> dict[Address, bytes]:
        """The results that the attempts now lead to, in those of these rankings that may change."""
        access, wanted = self._access, [*filter(self.may_change, addresses)]
        folded = await asyncio.gather(*map(self.fold, wanted))
        # Whoever must not learn a frozen total is not told of an overflow, as they would not have been then.
        if any(each.overflows for each in folded) and not access.must_not_learn_totals:
            raise Refusal(
                "score_overflow", "A total that includes this score would pass the largest exact one"
            )
        layout, replayed = access.board.layout, self.dossier.replays
        return {
            address: layout.marked(each.result, layout.time(each.result) in replayed)
            for address, each in zip(wanted, folded)
        }

    def set_withdrawn(self, attempt: Attempt, withdrawn: bool) -> None:
        if attempt.withdrawn != withdrawn:
            self.count_against_limit(attempt, -1 if withdrawn else 1)
        attempt.withdrawn, attempt.withdrawn_by = withdrawn, attempt.withdrawn_by if withdrawn else 0

    def count_against_limit(self, attempt: Attempt, more: int) -> None:
        if attempt.kind == "score" and (span := allowance.span(self._access.board, attempt.at)):
            self._more_attempts[span] += more

    async def commit(
        self,
        action: str,
        attempts: Sequence[Attempt],
        shown: Address | None = None,
        is_news: bool = True,
        first: Sequence[Step] = (),
    ) -> tuple[Result, Line | None]:
        """Makes all rankings follow these attempts, which have been added to the ledger or changed in it.

        Unless that `is_news`, only a final period that has yet to follow can change.
        The steps `first` go along.
        """
        access, player, results = self._access, self.action.player, self.action.results
        rankings = self.ledger.rankings()
        addresses = {address for attempt in attempts for address in rankings[attempt.id]}
        if not is_news:
            addresses = {address for address in addresses if not access.board.can_change(address)}
        if self.dossier.facts.banned:  # The others follow when the ban is lifted.
            addresses &= results.keys()
        folded = await self.refolded(sorted(addresses))
        unmarked = partial(access.board.layout.marked, has_replay=False)
        changes = {a: new for a, new in folded.items() if unmarked(new) != unmarked(results.get(a, b""))}
        if not (is_news or changes):
            return await self.action.commit([], shown=shown), None
        line = edit_line(access, action, attempts)
        steps = [*first, *self.action.puts(self.with_repeats(changes)), *await self.seatings(changes)]
        last: list[Step] = [Note(player, line, self.action.traces(changes)), *self.action.revisions(action)]
        if self.dossier.facts.name != self.own_facts.name and any(changes.values()):
            last.append(Rename(player, self.dossier.facts.name, self.dossier.facts.pinned, hidden=True))
        last += [
            CountAttempts(player, span, more) for span, more in sorted(self._more_attempts.items()) if more
        ]
        return await self.action.commit(steps, last, shown), line

    def with_repeats(self, changes: Mapping[Address, bytes]) -> dict[Address, bytes]:
        """With the changes that follow in the rankings that only repeat these."""
        board = self._access.board
        changes = {**changes, **leagues.following(self.dossier.seats, self.action.results, changes)}
        if board.frozen_since:  # A freeze hides nothing of a final period.
            changes |= {a._replace(public=True): new for a, new in changes.items() if not board.can_change(a)}
        return changes

    async def seatings(self, changes: Mapping[Address, bytes]) -> list[Step]:
        """A first result in an open period of a league takes a seat."""
        revision, seated = self._access.revision, {seat.period for seat in self.dossier.seats}
        names = {address.period for address, new in changes.items() if new and not address.group} - seated
        periods = map(revision.board.calendar.named, filter(revision.board.is_open, names))
        played = [
            revision.intake.league_period_among([each]) for each in sorted(periods, key=attrgetter("start"))
        ]
        if any(played):
            await seating.close_archived(revision, [self.action.player])
        return [TakeSeat(self.action.player, each) for each in played if each]


def edit_line(access: Access, action: str, attempts: Sequence[Attempt]) -> Line:
    """The line that keeps these attempts as they are now, and shows the first."""
    line = audit.line(access, action, **audit.numbers(access, attempts[0].columns))
    line.undoes = [each for attempt in attempts if attempt.withdrawn for each in attempt.lines]
    line.restores = [each for attempt in attempts if not attempt.withdrawn for each in attempt.lines]
    line.attempts = msgpack.encode(attempts)
    return line


@asynccontextmanager
async def editing(access: Access, player: str, amending: Collection[str] = ()) -> AsyncIterator[Editor]:
    async with editing_together(access, [player], amending) as (editor,):
        yield editor


@asynccontextmanager
async def editing_together(
    access: Access, players: Sequence[str], amending: Collection[str] = ()
) -> AsyncIterator[list[Editor]]:
    """They share one wait for their locks, and one read of the record."""
    async with locked_together(access, players) as actions:
        dossiers = await access.revision.recorded(Dossier.read_all, access, players)
        inherited, editors = await inheriting.of(access.revision, players), []
        for action, dossier in zip(actions, dossiers):
            action.results = {**dossier.results}
            editors.append(Editor(access, action, dossier, inherited.get(action.player), amending))
        yield editors
