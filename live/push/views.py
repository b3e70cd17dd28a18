"""One view, shared by all who watch it.

Its rows change in two ways. `advance` moves them by what the feed tells, without asking Redis.
When that is not enough, `touch` has them read again. Only one of the two is at work at a time,
so a peer gets a view's messages in order.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from live import metrics
from live.errors import Refusal, Unavailable, unknown_board
from live.push.peers import Message, Peer
from live.push.subjects import Friends, Subject
from live.ranking.diffs import Churn, diff
from live.ranking.members import Row
from live.ranking.pages import Slice
from live.ranking.times import NEVER, moment
from live.service.access import Access
from live.service.callers import ANYONE, HOST, OWNER
from live.service.catalog import Known
from live.service.rankings import Ranking
from live.wire import Scope

if TYPE_CHECKING:
    from live.push.channels import Channel

logger = logging.getLogger(__name__)

TICK = 0.05
"""Seconds between two reads of one view."""
BURST = 64
"""Deliveries between two chances for requests to be served."""
_TOTAL_EVERY = 5.0
_ARCHIVE_EVERY = 5_000_000


class Key(NamedTuple):
    kind: type["View"]
    subject: Subject
    scope: Scope
    """With the audience `public` unless its watchers are hosts."""


class View:
    def __init__(self, channel: "Channel", key: Key, number: int, board_id: int) -> None:
        self.channel = channel
        self.key = key
        self.number = number
        self.members: dict[Peer, bool] = {}
        """Each watcher, and whether they take diffs."""
        self.ranking: Ranking | None = None
        self.table = ""
        self.positions: tuple[int, ...] = ()
        self.until = NEVER
        """When it must be read again even if nothing is written."""
        self.busy = False
        self.rows: list[Row] = []
        self.first = self.total = 0
        self.first_rank: int | None = None
        self._board_id = board_id
        self._current: dict[Peer, bool] = {}
        self._joining: list[tuple[Peer, Any]] = []
        self._dirty_since = self._read_at = self._total_at = 0.0
        self._bounds: tuple[bytes, bytes] | None = None
        self._players: set[bytes] | None = None
        self._told_total = 0
        self._total_timer: asyncio.TimerHandle | None = None

    def join(self, peer: Peer, ref: object, diffs: bool) -> None:
        self.members[peer] = diffs
        self._joining.append((peer, ref))
        self.touch()

    def leave(self, peer: Peer) -> None:
        del self.members[peer]
        self._current.pop(peer, None)
        if not self.members and self._total_timer:
            self._total_timer.cancel()

    def catch_up(self, peer: Peer) -> None:
        if peer not in self._current:
            self.join(peer, None, self.members[peer])

    def check(self, peer: Peer, known: Known) -> None:
        """Raises if the peer may not watch this."""
        if known.board.id != self._board_id:
            raise unknown_board(known.board.name)
        if peer.caller.level_on(known.board) < (ANYONE if self.key.scope.audience else HOST):
            raise Refusal("forbidden", "This view was opened as a host: subscribe again")

    def end(self, peers: Iterable[Peer], refusal: Refusal) -> None:
        """Those who still wait for their first snapshot get the refusal in its place."""
        ending = {peer: peer in self._current for peer in peers if peer in self.members}
        for peer, ref in self._joining:
            if peer in ending:
                peer.refuse(
                    ref, refusal, **({} if ref is not None and not ending[peer] else {"view": self.number})
                )
        answered = {peer for peer, _ in self._joining}
        self._joining = [joiner for joiner in self._joining if joiner[0] not in ending]
        for peer in ending:
            if peer not in answered:
                peer.refuse(None, refusal, view=self.number)
            self.channel.leave(self, peer)
            if peer.on_end:
                peer.on_end()

    def touch(self) -> None:
        self._dirty_since = self._dirty_since or time.monotonic()
        if not self.busy:
            self.busy = True
            self.channel.backend.tasks.spawn(self._refresh())

    async def _refresh(self) -> None:
        try:
            while self._dirty_since and self.members:
                if (rest := self._read_at + TICK - time.monotonic()) > 0:
                    await asyncio.sleep(rest)
                since, self._dirty_since, self._read_at = self._dirty_since, 0.0, time.monotonic()
                try:
                    await self._read_and_push()
                    metrics.PUSH_LAG.observe(time.monotonic() - since)
                except Unavailable as error:
                    self.end(
                        [
                            peer
                            for peer, ref in self._joining
                            if ref is not None and peer not in self._current
                        ],
                        error,
                    )
                    self._dirty_since = since
                    await asyncio.sleep(0.25)
                except Refusal as error:
                    self.end(self.members, error)
        except Exception:
            logger.exception("a view failed")
            self.end(self.members, Unavailable("The view failed: subscribe again"))
        finally:
            self.busy = False
            self.channel.was_read(self)

    async def _read(self, known: Known) -> tuple[Ranking, Slice]:
        if known.board.id != self._board_id:
            raise unknown_board(known.board.name)
        ranking = Access(self.channel.backend, OWNER, known).ranking(self.key.scope)
        return ranking, await self.key.subject.read(ranking)

    async def _read_and_push(self) -> None:
        waiting = {
            id(joiner) for joiner in self._joining
        }  # Later ones need a read that began after they came.
        ranking, found = await self.channel.backend.catalog.use(self.channel.name, self._read)
        before, old = self.ranking, Slice(self.total, self.first, self.first_rank, self.rows, ())
        revised = before is None or before.known is not ranking.known
        for peer in list(self.members) if revised else [joiner[0] for joiner in self._joining]:
            try:
                self.check(peer, ranking.known)
            except Refusal as error:
                self.end([peer], error)
        self._take(ranking, found)
        for message, otherwise in self._news(before, old) if before else ():
            await self._push_in_bursts(message, otherwise)
        joiners = [joiner for joiner in self._joining if id(joiner) in waiting]
        self._joining = [joiner for joiner in self._joining if id(joiner) not in waiting]
        await self._welcome(joiners)

    def _take(self, ranking: Ranking, found: Slice) -> None:
        self.ranking, self.table, self._players = ranking, ranking.address.table, None
        self.total, self.first, self.first_rank, self.rows, self.positions = found
        bounds = self.key.subject.bounds(found)
        self._bounds = bounds and (ranking.prefix + bounds[0], ranking.prefix + bounds[1])
        self.until = NEVER if self.key.scope.period else ranking.period.end
        if ranking.archived:  # The feed tells nothing of it, though players can still be renamed or removed.
            self.until = self.channel.backend.clock.now() + _ARCHIVE_EVERY

    def advance(self, churn: Churn) -> int:
        """Apply changes that came after `positions`. Returns roughly how many deliveries it made."""
        ranking, shift = self.ranking, 0
        assert ranking
        if churn.renamed:
            self._players = self._players or {ranking.board.layout.player(row[0]) for row in self.rows}
            if not churn.renamed.isdisjoint(self._players):
                self.touch()
                return 0
        if type(self.key.subject) is Friends:
            return 0
        changes: dict[str, Any] = {"type": "diff", "view": self.number}
        if self._bounds:
            moved, base = churn.shift(*self._bounds), churn.before(ranking.prefix) if ranking.prefix else 0
            if moved is None or (moved != base and len(self._current) > BURST):
                self.touch()
                return 0
            if shift := moved - base:
                changes["first"] = self.first = self.first + shift
            if self.first_rank and self.first > 1 and self.rows:
                if ahead := churn.before(ranking.prefix + ranking.board.rank_key(self.rows[0][0])) - base:
                    changes["first_rank"] = self.first_rank = self.first_rank + ahead
        self.total += churn.growth(ranking.prefix)
        if not self._with_total(changes):
            return 0
        return self._push(list(self._current), Message(changes), Message(self.snapshot))

    def _with_total(self, changes: dict[str, Any]) -> bool:
        """Adds the total to a diff, and says whether the diff is worth sending now."""
        if self.total == self._told_total:
            return len(changes) > 2
        now = time.monotonic()
        if len(changes) > 2 or now >= self._total_at + _TOTAL_EVERY:
            if len(changes) == 2 and len(self._current) > BURST and not self.busy:
                self.touch()
                return False
            changes["total"], self._told_total, self._total_at = self.total, self.total, now
            return True
        if not self._total_timer:
            rest = self._total_at + _TOTAL_EVERY - now + 0.01
            self._total_timer = asyncio.get_running_loop().call_later(rest, self._tell_total)
        return False

    def _tell_total(self) -> None:
        self._total_timer = None
        if self.total != self._told_total:
            self.touch()

    def _news(self, before: Ranking, old: Slice) -> list[tuple[Message, Message]]:
        """What a read has changed: each message for those who take diffs, and for those who do not."""
        assert self.ranking
        whole = Message(self.snapshot)
        if self._setting(before) != self._setting(self.ranking):
            self._told_total = self.total
            return [(whole, whole)]
        changes = {
            "type": "diff",
            "view": self.number,
            **diff(self.ranking.board.layout, old.rows, self.rows),
        }
        if self.first != old.first:
            changes["first"] = self.first
        if self.first_rank != old.first_rank:
            changes["first_rank"] = self.first_rank
        return [(Message(changes), whole)] if self._with_total(changes) else []

    @staticmethod
    def _setting(ranking: Ranking) -> object:
        return ranking.period, bool(ranking.board.frozen_since), ranking.board.rules

    def snapshot(self) -> dict[str, Any]:
        assert self.ranking
        period, board = self.ranking.period, self.ranking.board
        message = {
            "type": "snapshot",
            "view": self.number,
            "period": period.name,
            "first": self.first,
            "total": self.total,
        }
        if self.first_rank:
            message["first_rank"] = self.first_rank
        if period.end < NEVER:
            message["ends_at"] = moment(period.end)
        if board.frozen_since:
            message["frozen"] = True
        return message | {"rows": [board.layout.entry(*row) for row in self.rows]}

    def _push(self, peers: list[Peer], message: Message, otherwise: Message) -> int:
        current = self._current
        for peer in peers:
            diffs = current.get(peer)
            if peer.stalled:
                current.pop(peer, None)
            elif diffs is not None:
                try:
                    peer.write((message if diffs else otherwise)[peer.form])
                except RuntimeError:  # The connection has failed, which its handler is about to hear.
                    peer.stalled = True
        self.channel.pushes += len(peers)
        return len(peers)

    async def _push_in_bursts(self, message: Message, otherwise: Message) -> None:
        peers = list(self._current)
        for start in range(0, len(peers), BURST):
            if start:
                await asyncio.sleep(0)
            self._push(peers[start : start + BURST], message, otherwise)

    async def _welcome(self, joiners: list[tuple[Peer, Any]]) -> None:
        if not joiners:
            return
        if not self._current:
            self._told_total, self._total_at = self.total, time.monotonic()
        elif self._told_total != self.total:  # Two totals are now abroad, so the next diff must carry one.
            self._told_total = -1
        snapshot, by_ref = self.snapshot(), dict[Any, Message]()
        for count, (peer, ref) in enumerate(joiners, 1):
            if ref not in by_ref:
                by_ref[ref] = Message(snapshot if ref is None else {**snapshot, "ref": ref})
            peer.tell(by_ref[ref])
            if peer in self.members:
                self._current[peer] = self.members[peer]
            if not count % BURST:
                by_ref = {ref: by_ref[ref]}
                await asyncio.sleep(0)
        self.channel.pushes += len(joiners)
