"""Chores that fall due with time: sealing, filing and archiving periods, purging boards, finishing jobs."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from live.clock import SECOND
from live.errors import Unavailable
from live.ranking.addresses import Address
from live.ranking.board import Board, decode_board
from live.record import archive, boards, chores
from live.record.chores import Due
from live.record.files import Files
from live.recorder.banding import Bander
from live.recorder.reshard import drop, reshard, unlink
from live.recorder.retry_log import RetryLog
from live.service.backend import Backend
from live.service.boards import lifecycle
from live.service.catalog import CachedBoard
from live.service.hosting import actions, privacy
from live.store.connection import Stale
from live.store.log import Log
from live.wire import Limits

_AT_ONCE = 32
_LEFT_AFTER = 2 * SECOND
"""How long a worker has to finish its own job."""


class Janitor:
    def __init__(self, backend: Backend, log: Log, complain: RetryLog) -> None:
        settings = backend.settings
        self.wanted = asyncio.Event()
        """Set when there may be chores that should not wait for the next look."""
        self._backend = backend
        self._record = backend.record
        self._log = log
        self._complain = complain
        self._archive_after = int(settings.archive_after * SECOND)
        self._files = Files(settings.archive_url, backend.record) if settings.archive_url else None
        self._bander = Bander(backend)
        self._settings_noted = False
        self._busy: set[Hashable] = set()
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def start_chores(self, homes: range) -> None:
        backend, now = self._backend, self._backend.clock.now()
        if not self._settings_noted:
            await self._record.write(chores.note_settings, f"{self._archive_after} {bool(self._files)}")
            self._settings_noted = True
        waiting = await self._record.read(chores.waiting, now, homes, now - _LEFT_AFTER)
        for job in waiting.jobs:
            self._start(
                (job.board, job.player), partial(actions.finish, backend, job.board_name, job.board, job.plan)
            )
        for player in waiting.erasures:
            self._start(player, partial(privacy.finish_erasing, backend, player, resumed=True))
        turning = []
        for due in waiting.boards:
            if due.id not in self._busy:
                if turned := self._turned(due, now):
                    turning.append(self._put_turned(due, turned))
                else:
                    self._start(due.id, partial(self._attend, due))
        if turning:
            await asyncio.gather(*turning)
            await backend.tables.wait_for_all()
            self.wanted.set()

    def _start(self, chore: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            try:
                await work()
            except Stale:
                pass  # The board has changed, and is looked at again.
            except Exception as error:
                self._complain(error)
            finally:
                self._busy.discard(chore)

        if chore not in self._busy:
            self._busy.add(chore)
            self._backend.tasks.spawn(run())

    def _turned(self, due: Due, now: int) -> Board | None:
        """The board with its ended periods sealed, if nothing else is due, as on most at midnight."""
        if due.deleted or due.nudged or due.has_held or self._files:
            return None
        board = decode_board(due.document)
        if (
            board.rules.limits != Limits()
            or board.rules.from_
            or board.frozen_since
            or now not in board.writable
        ):
            return None
        turned = replace(board, sealed=board.advanced(board.sealed, now - board.grace))
        is_all = (
            board.generation.shards == 1 and turned != board and turned.next_chore(self._archive_after) > now
        )
        return turned if is_all else None

    async def _put_turned(self, due: Due, turned: Board) -> None:
        revised, following = self._backend.catalog.revised(turned), turned.next_chore(self._archive_after)
        with suppress(Stale):  # Then it has a newer revision, which has made it due again.
            await self._backend.documents.put_board(due.document.encode(), revised, following, afresh=False)

    async def _attend(self, due: Due) -> None:
        board = decode_board(due.document)
        try:
            async with self._turns:
                await (self._purge(board) if due.deleted else self._tend(due, board))
            self.wanted.set()
        except Stale:
            pass
        except Exception:
            with suppress(Unavailable):  # Or chores that keep failing would crowd out the rest.
                await self._record.write(chores.put_off, due, self._backend.clock.now() + SECOND // 2)
            raise

    async def _tend(self, due: Due, recorded: Board) -> None:
        backend = self._backend
        known = await backend.catalog.fresh(recorded.name)
        if not known or known.board.id != recorded.id:
            raise Stale
        if known.board.resharding:
            known = await reshard(backend, self._log, known)
        known = await lifecycle.seal(backend, await lifecycle.catch_up(backend, known, patience=None))
        await backend.catalog.settle(known)
        if known.board.rules.windows != ("all",):
            if (
                due.nudged
                or known.board.revision != recorded.revision
                or not known.board.generation.exact_top
            ):
                await backend.tables.wait_for_board(known.tables())
            stored = await self._record.read(boards.periods, known.board.id)
            await self._file(known.board, stored)
            if not (known.board.frozen_since or known.board.copy):
                known = await self._archive(known, stored)
        if known.board.generation.exact_top:
            await self._tend_bands(known)
        following, now = known.board.next_chore(self._archive_after), backend.clock.now()
        # A chore that is overdue waits for held scores, and bands are looked at again and again.
        await self._record.write(chores.put_off, due, following if following > now else now + SECOND // 2)

    async def _tend_bands(self, known: CachedBoard) -> None:
        """A survey can take minutes, so it goes on beside the board's other chores."""
        for ranking in await self._bander.rankings(known):
            needs = await self._bander.needs(ranking)
            if needs.raising:
                await self._bander.raise_cut(ranking)
            if needs.survey:
                self._start(
                    (known.board.id, ranking.address), partial(self._bander.survey, ranking, needs.refill)
                )

    async def _file(self, board: Board, stored: Sequence[boards.Stored]) -> None:
        for period in stored:
            if (period.filed or period.signposted) and board.can_change(Address(period.name)):
                # A wrong clock had ended the period.
                await self._record.write(boards.note_reopened, board.id, period.name)
            elif self._files and period.needs_filing(board):
                await self._files.write(board, period.name)
                await self._record.write(boards.note_filed, board.id, period)

    async def _archive(self, known: CachedBoard, stored: Sequence[boards.Stored]) -> CachedBoard:
        """The rows are indexed first, then reads turn to them, and only then do the keys go."""
        board, record = known.board, self._record
        aged = board.advanced(board.archived, self._backend.clock.now() - board.grace - self._archive_after)
        after = replace(
            board, archived={window: min(end, board.sealed[window]) for window, end in aged.items()}
        )
        old = [period for period in stored if after.is_archived(board.calendar.named(period.name))]
        for period in old:
            if not period.signposted:
                await chores.index_archived(record, board.id, period.name)
                await record.write(archive.put_signposts, board.id, period.name)
        if after != board:
            known = await self._backend.catalog.put(known, after)
        leaving = [period.name for period in old if not period.archived]
        await unlink(self._backend, board, board.generation, leaving, with_facts=False)
        for name in leaving:
            await record.write(boards.note_archived, board.id, name)
        return known

    async def _purge(self, board: Board) -> None:
        await drop(self._backend, board, filter(None, (board.generation, board.loading, *board.retired)))
        for period in await self._record.read(boards.periods, board.id):
            if self._files and board.is_final(board.calendar.named(period.name)):
                await self._files.delete(board, period.name)
        await chores.purge(self._record, board.id)
        await self._record.write(boards.forget, board)
