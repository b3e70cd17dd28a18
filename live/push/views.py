"""One view, shared by all who watch it.

It changes in two ways. `advance` shifts it by what the news tells, without asking Redis. When that
is not enough, `touch` has it read again. Only one of the two is at work at a time, so a peer gets
a view's messages in order.
"""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from live import metrics
from live.auth.budgets import ViewHold
from live.auth.callers import ANYONE, HOST, OWNER
from live.clock import SECOND
from live.errors import Refusal, Unavailable, unknown_board
from live.push.peers import Message, Peer
from live.push.subjects import Bounds, Friends, Subject
from live.push.watchers import BURST, Watchers
from live.ranking import leagues
from live.ranking.bands import Estimate
from live.ranking.diffs import Churn, diff
from live.ranking.pages import Slice, percentile
from live.ranking.rungs import Row
from live.ranking.times import NEVER, moment
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.reads.rankings import Ranking
from live.wire import Scope

logger = logging.getLogger(__name__)

TICK = 0.05
"""The least time between two reads of one view, in seconds."""
STALE_AFTER = 1.0
"""Seconds without word from Redis after which watchers are told that their rows may be old."""
_TOTAL_EVERY = 5.0
_ARCHIVE_EVERY = 5 * SECOND
_ESTIMATE_EVERY = SECOND // 2


class Key(NamedTuple):
    kind: type["View"]
    subject: Subject
    scope: Scope
    """With the audience `public` unless its watchers are hosts."""

    @property
    def players(self) -> set[bytes]:
        """Those whose every change may concern the view."""
        return {*self.subject.players, *([self.scope.cohort_of.encode()] if self.scope.cohort_of else ())}


class Home(Protocol):
    """The channel that holds a view, as the view sees it."""

    backend: Backend
    name: str
    revision: Revision
    pushes: int

    def leave(self, view: "View", peer: Peer) -> None: ...

    def was_read(self, view: "View") -> None: ...


class View:
    def __init__(self, channel: Home, key: Key, number: int, hold: ViewHold) -> None:
        self.channel = channel
        self.key = key
        self.number = number
        self.hold = hold
        self.watchers = Watchers()
        self.busy = False
        self.ranking: Ranking | None = None
        self.ladder = ""
        self.positions: tuple[int, ...] = ()
        self.until = NEVER
        """When it must be read again even if nothing is written."""
        self.rows: list[Row] = []
        self.first = self.total = 0
        self.first_rank: int | None = None
        self.estimate: Estimate | None = None
        self.stale = False
        """Whether its watchers have been told that it cannot be kept current."""
        self._places: Sequence[int] | None = None
        self._bounds: Bounds = None
        self._players: set[bytes] | None = None
        self._dirty_since = self._read_at = self._total_at = 0.0
        self._told_total = 0
        self._total_timer: asyncio.TimerHandle | None = None

    def join(self, peer: Peer, ref: object, diffs: bool) -> None:
        self.watchers.add(peer, ref, diffs)
        self.touch()

    def leave(self, peer: Peer) -> None:
        self.channel.leave(self, peer)

    def readmit(self, peer: Peer) -> None:
        self.admit([peer], self.ranking.revision if self.ranking else self.channel.revision)

    def catch_up(self, peer: Peer) -> None:
        if peer not in self.watchers.current:
            self.join(peer, None, self.watchers.peers[peer])

    def admit(self, peers: Iterable[Peer], revision: Revision) -> None:
        """End the view for those who may not watch it under this revision of the board."""
        refused: dict[str, tuple[Refusal, list[Peer]]] = {}
        for peer in peers:
            try:
                if peer.caller.level_on(revision.board) < (ANYONE if self.key.scope.audience else HOST):
                    raise Refusal("forbidden", "This view was opened as a host: subscribe again")
            except Refusal as refusal:
                refused.setdefault(refusal.code, (refusal, []))[1].append(peer)
        for reason, own in refused.values():
            self.end(own, reason)

    def end(self, peers: Iterable[Peer], refusal: Refusal) -> None:
        ending = self.watchers.peers.keys() & peers
        self.watchers.refuse(ending, refusal, self.number)
        for peer in ending:
            self.channel.leave(self, peer)
            if peer.on_end:
                peer.on_end()

    def advance(self, churn: Churn) -> int:
        """Apply changes that came after `positions`. Returns how many deliveries that took."""
        ranking = self.ranking
        assert ranking
        if churn.renamed:
            self._players = self._players or {ranking.board.layout.player(row[0]) for row in self.rows}
            if not churn.renamed.isdisjoint(self._players):
                self.touch()
                return 0
        if type(self.key.subject) is Friends:
            return 0
        changes: dict[str, Any] = {}
        prefix = ranking.prefix
        if self._bounds:
            moved, base = churn.shift(*self._bounds), churn.before(prefix) if prefix else 0
            # Rows that shift may leave the exact top, or keep their ranks in a cohort that has closed.
            if moved is None or (moved != base and (ranking.exact_top or self._places is not None)):
                self.touch()
                return 0
            if moved != base:
                changes["first"] = self.first + moved - base
            if self.first_rank and self.rows:
                ahead = churn.before(prefix + ranking.board.rank_key(self.rows[0][0])) - base
                if ahead:
                    changes["first_rank"] = self.first_rank + ahead
        self.total += churn.growth(prefix)
        return self._shift(changes)

    def _shift(self, changes: dict[str, Any]) -> int:
        if not (changes or self._is_total_due()):
            return 0
        if len(self.watchers.current) > BURST:  # A read pushes to so many in bursts; this would not.
            self.touch()
            return 0
        if changes:
            self.first = changes.get("first", self.first)
            self.first_rank = changes.get("first_rank", self.first_rank)
            if self.first_rank:
                changes |= self._ranks_and_zones(self._slice())
        pushed = self.watchers.push([*self.watchers.current], self._diff(changes), Message(self.snapshot))
        self.channel.pushes += pushed
        return pushed

    def _diff(self, changes: dict[str, Any]) -> Message:
        if self.total != self._told_total:
            changes["total"], self._told_total, self._total_at = self.total, self.total, time.monotonic()
        return Message({"type": "diff", "view": self.number, **changes})

    def _is_total_due(self) -> bool:
        """Whether the total is worth a diff of its own now. If it will be later, that is seen to."""
        if self.total == self._told_total or self._total_timer:
            return False
        rest = self._total_at + _TOTAL_EVERY - time.monotonic()
        if rest > 0:
            self._total_timer = asyncio.get_running_loop().call_later(rest + 0.01, self._tell_total)
        return rest <= 0

    def _tell_total(self) -> None:
        self._total_timer = None
        if self.busy:
            self.touch()
        else:
            self._shift({})

    def touch(self) -> None:
        self._dirty_since = self._dirty_since or time.monotonic()
        if not self.busy:
            self.busy = True
            self.channel.backend.tasks.spawn(self._refresh())

    async def _refresh(self) -> None:
        try:
            while self._dirty_since and self.watchers.peers:
                if (rest := self._read_at + TICK - time.monotonic()) > 0:
                    await asyncio.sleep(rest)
                since, self._dirty_since, self._read_at = self._dirty_since, 0.0, time.monotonic()
                try:
                    await self._read_and_push()
                    metrics.PUSH_LAG.observe(time.monotonic() - since)
                except Unavailable as error:
                    self.end(self.watchers.newcomers(), error)
                    if time.monotonic() - since > STALE_AFTER:
                        self.tell_stale()
                    self._dirty_since = since
                    await asyncio.sleep(0.25)
                except Refusal as error:
                    self.end(self.watchers.peers, error)
        except Exception:
            logger.exception("a view failed")
            self.end(self.watchers.peers, Unavailable("The view failed: subscribe again"))
        finally:
            self.busy = False
            self.channel.was_read(self)

    async def _read(self, revision: Revision) -> tuple[Ranking, Slice]:
        if revision.board.id != self.channel.revision.board.id:
            raise unknown_board(revision.board.name)
        access, scope = Access(OWNER, revision), self.key.scope
        ranking = access.ranking(await access.seated(scope) if scope.cohort_of else scope)
        return ranking, await self.key.subject.read(ranking)

    async def _read_and_push(self) -> None:
        channel, watchers = self.channel, self.watchers
        with await self.hold.turn_to_read(len(channel.revision.shards)):
            if not watchers.peers:
                return
            joiners = list(watchers.joining)  # Those who come later need a read that began after they came.
            began = channel.backend.clock.now()
            ranking, found = await channel.backend.catalog.use(channel.name, self._read, trust_cache=True)
        before, old = self.ranking, self._slice()
        if not before or before.revision is not ranking.revision:
            self.admit(watchers.peers, ranking.revision)
        elif joiners:
            self.admit([peer for peer, _ in joiners], ranking.revision)
        self._take(ranking, found, began)
        for changes, whole in self._messages(before, old) if before else ():
            pushed = await watchers.push_in_bursts(changes, whole)
            channel.pushes += pushed
        if joiners:
            if not watchers.current:
                self._told_total, self._total_at = self.total, time.monotonic()
            elif self._told_total != self.total:
                # Old and new watchers hold different totals, so the next diff must carry the total.
                self._told_total = -1
            pushed = await watchers.welcome(joiners, self.snapshot(), len(self.rows))
            channel.pushes += pushed

    def _slice(self) -> Slice:
        return Slice(self.total, self.first, self.first_rank, self.rows, (), self.estimate, self._places)

    def _ranks_and_zones(self, found: Slice) -> dict[str, list[Any]]:
        """Nothing where each row's rank is its place, as on most boards."""
        ranking = self.ranking
        assert ranking
        if found.first_rank is None and found.ranks is None:
            return {}
        ranks = [*ranking.ranks(found)]
        return {"ranks": ranks} | (
            {}
            if found.ranks is None
            else {"zones": [ranking.zone(rung, rank) for (rung, _), rank in zip(found.rows, ranks)]}
        )

    def tell_stale(self) -> None:
        """The next read that succeeds takes it back."""
        if self.ranking and not self.stale:
            self.stale = True
            self.touch()
            told = Message({"type": "diff", "view": self.number, "stale": True})
            self.watchers.push([*self.watchers.current], told, Message(self.snapshot))

    def _take(self, ranking: Ranking, found: Slice, began: int) -> None:
        self.ranking, self.ladder, self._players = ranking, ranking.address.ladder, None
        self.total, self.first, self.first_rank = found.total, found.first, found.first_rank
        self.rows, self._places = found.rows, found.ranks
        self.positions, self.estimate = found.positions, found.estimate
        bounds = self.key.subject.bounds(found)
        self._bounds = bounds and (ranking.prefix + bounds[0], ranking.prefix + bounds[1])
        # A period that was over when it was chosen is the last one of a board that has closed.
        stays = self.key.scope.period or ranking.period.end <= began
        self.until = NEVER if stays else ranking.period.end
        if ranking.archived:  # The news tells nothing of it, though players can still be renamed or removed.
            self.until = self.channel.backend.clock.now() + _ARCHIVE_EVERY
        elif not self.positions:  # The news does not tell how an estimated rank moves.
            self.until = self.channel.backend.clock.now() + _ESTIMATE_EVERY

    def _messages(self, before: Ranking, old: Slice) -> list[tuple[Message, Message]]:
        """What a read has changed: each message for those who take diffs, and for those who do not."""
        assert self.ranking
        whole, was_stale, self.stale = Message(self.snapshot), self.stale, False
        is_estimated = old.estimate or self.estimate
        was, now = (old.estimate, old.total, old.rows), (self.estimate, self.total, self.rows)
        if (is_estimated and was != now) or _setting(before) != _setting(self.ranking):
            self._told_total = self.total
            return [(whole, whole)]
        changes = diff(self.ranking.board.layout, old.rows, self.rows)
        if self.first != old.first:
            changes["first"] = self.first
        if self.first_rank != old.first_rank:
            changes["first_rank"] = self.first_rank
        told = self._ranks_and_zones(old)
        changes |= {
            field: new for field, new in self._ranks_and_zones(self._slice()).items() if new != told[field]
        }
        if was_stale:
            changes["stale"] = False
        return [(self._diff(changes), whole)] if changes or self._is_total_due() else []

    def snapshot(self) -> dict[str, Any]:
        assert self.ranking
        period, board = self.ranking.period, self.ranking.board
        message: dict[str, Any] = {"type": "snapshot", "view": self.number, "period": period.name}
        message |= {"first": self.first, "total": self.total, **self._ranks_and_zones(self._slice())}
        if self.stale:
            message["stale"] = True
        if self.first_rank:
            message["first_rank"] = self.first_rank
        if period.window != "all":
            message["window"] = period.window
        if period.end < NEVER:
            message["ends_at"] = moment(period.end)
        if self.estimate:
            message |= {
                "estimated": True,
                "rank_range": self.estimate[1:],
                "percentile": percentile(self.first, self.total),
            }
        if board.frozen_since:
            message["frozen"] = True
        if board.rules.league and (tier := leagues.tier_of(self.ranking.address.group)):
            message["league"] = {"tier": tier, "cohort": self.ranking.address.group}
            message["moves"] = _moves(board.rules.league.tiers, tier)
        return message | {"rows": board.layout.entries(self.rows)}


def _moves(tiers: Sequence[str], tier: str) -> dict[str, str]:
    """The tier that each zone of a cohort leads to."""
    moves = {}
    for lower, higher in pairwise(tiers):
        if tier == lower:
            moves["promote"] = higher
        elif tier == higher:
            moves["relegate"] = lower
    return moves


def _setting(ranking: Ranking) -> object:
    """The parts of a view that a diff cannot carry, so that a change to them needs a snapshot."""
    board = ranking.board
    return (
        ranking.period,
        ranking.address.group,
        bool(board.frozen_since),
        board.rules,
        board.sources,
        board.adjusted,
    )
