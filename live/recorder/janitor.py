"""Chores that fall due with time: sealing, filing and archiving periods, purging boards, finishing jobs."""

from collections.abc import Hashable, Sequence
from contextlib import nullcontext, suppress
from functools import partial

from msgspec.structs import replace

from live.auth.callers import OWNER
from live.batching import in_parts
from live.clock import SECOND
from live.errors import Unavailable
from live.ranking.board import Board, decode_board
from live.record import boards
from live.record.boards import Signposts, StoredPeriod
from live.record.by_player import replays
from live.record.rankings.files import Files
from live.record.upkeep import chores
from live.record.upkeep.chores import Due, Job
from live.recorder.banding import Bander
from live.recorder.reshard import drop, reshard, unlink
from live.recorder.reworking import rework
from live.runner import Aside, Chore, Duty, Turn
from live.service.backend import Backend
from live.service.boards.sealing import seal
from live.service.current import locking
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.families import spreading
from live.service.hosting import bans
from live.service.players import merging, privacy
from live.service.replays import keeping
from live.store.documents import BoardChange
from live.store.log import Log
from live.wire import Limits

_LEFT_AFTER = 2 * SECOND
"""How long a worker has to finish its own job."""
_TURNED_AT_ONCE = 50
"""Boards. Every write waits for the scripts and the log entries of those that have gone before it."""
_SOON = SECOND // 2


class Janitor(Duty):
    look_every = 0.4

    def __init__(self, backend: Backend, log: Log) -> None:
        super().__init__()
        settings = backend.settings
        self._backend = backend
        self._record = backend.record
        self._log = log
        self._archive_after = backend.archive_after
        self._files = Files(settings.archive_url, backend.record) if settings.archive_url else None
        self._bander = Bander(backend)
        self._settings_noted = False
        self._surveys: dict[Hashable, Chore] = {}
        """Those that have been found to be needed since the last look."""

    async def look(self) -> dict[Hashable, Chore]:
        backend, now = self._backend, self._backend.clock.now()
        if not self._settings_noted:
            await self._record.write(chores.note_settings, f"{self._archive_after} {bool(self._files)}")
            self._settings_noted = True
        waiting = await self._record.read(chores.waiting, now, self.share, now - _LEFT_AFTER)
        found, self._surveys = self._surveys, {}
        found |= {(job.board, job.player): Aside(partial(self._finish_job, job)) for job in waiting.jobs}
        for player in waiting.erasures:
            found[player] = Aside(partial(privacy.finish_erasing, backend, player, resumed=True))
        found |= {("merge", name): Aside(partial(merging.resume, backend, name)) for name in waiting.merges}
        for roster, prefix in waiting.families.items():
            found["family", roster] = partial(spreading.spread, backend, roster, prefix)
        others = [due for due in waiting.boards if due.id not in self.under_way]
        for some in in_parts(others, _TURNED_AT_ONCE):
            turning = []
            for due in some:
                if turned := self._turned(due, now):
                    turning.append(turned)
                else:
                    found[due.id] = partial(self._attend, due)
            await backend.documents.put_boards(turning)  # One with a newer revision is due again by that.
        if any(due.id not in found for due in others):
            await backend.tables.wait_for_all()
            self.wanted.set()
        return found

    async def _finish_job(self, job: Job) -> None:
        await locking.finish(self._backend, job.board_name, job.board, job.plan)
        await self._backend.tables.wait_for_all()

    def _turned(self, due: Due, now: int) -> BoardChange | None:
        """The board with its ended periods sealed, if nothing else is due, as on most at midnight."""
        if due.deleted or due.woken or due.has_held or self._files:
            return None
        board = decode_board(due.document)
        if board.rules.limits != Limits() or board.rules.from_ or board.generation.shards > 1:
            return None
        if board.frozen_since or board.is_watched or board.has_reopened or now not in board.writable:
            return None
        turned = replace(board, sealed=board.advanced(board.sealed, now - board.grace))
        if turned.sealed == board.sealed or (following := turned.next_chore(self._archive_after)) <= now:
            return None
        return BoardChange(due.document.encode(), turned.revised(now), following)

    async def _attend(self, due: Due, turn: Turn) -> None:
        """A board that changes meanwhile is still due."""
        board, catalog = decode_board(due.document), self._backend.catalog
        try:
            if due.deleted:
                await self._purge(board, turn)
            elif (revision := await catalog.fresh(board.name)) and revision.board.id == board.id:
                await catalog.attempt(revision, partial(self._tend, due, board, turn))
            else:
                await self._backend.tables.wait_for_all()  # They have yet to hear that it is deleted.
        except Exception:
            with suppress(Unavailable):  # Or chores that keep failing would crowd out the rest.
                soon = self._backend.clock.now() + _SOON
                await self._record.write(chores.put_off, due, soon, has_failed=True)
            raise

    async def _tend(self, due: Due, recorded: Board, turn: Turn, revision: Revision) -> None:
        backend = self._backend
        if due.woken or revision.board.reloading or revision.board != recorded:
            await self._note_reopened(revision.board)
        if revision.board.reworking:
            await rework(revision, turn)
        if revision.board.copy == "dropping":
            await revision.settle()
            await chores.purge_copy(self._record, revision.board.id, revision.document.decode(), turn)
        async with turn.aside() if revision.board.resharding or revision.board.mirrors else nullcontext():
            if revision.board.resharding:
                revision = await reshard(self._log, revision)
            revision = await backend.catalog.take_steps(revision, patience=None)
        if revision.board.has_reopened:
            async with turn.aside():
                await bans.catch_up(Access(OWNER, revision))
            await self._record.write(replays.unsettle_all, revision.board.id)
            revision = await revision.revise(replace(revision.board, has_reopened=False))
        revision = await seal(await spreading.join_late(revision) if due.woken else revision)
        await revision.settle()
        if revision.board.rules.windows != ("all",) or revision.board.sealed["all"] or due.woken:
            # A busy board may be looked at twice a second, and that alone is no reason to hurry the tables.
            is_routine = revision.board == recorded and recorded.is_watched and not due.woken
            read = self._record.read if is_routine else revision.recorded
            stored = await read(boards.periods, revision.board.id)
            await self._file(revision.board, stored, turn)
            if not (revision.board.frozen_since or revision.board.copy):
                revision = await self._archive(revision, stored, turn)
        following, now = revision.board.next_chore(self._archive_after), backend.clock.now()
        # A chore that is overdue waits for held scores.
        await self._record.write(chores.put_off, due, following if following > now else now + _SOON)
        # Any score that this look misses is recorded later, and makes the board due again.
        is_done = not revision.board.generation.exact_top or await self._tend_bands(revision)
        if revision.board.rules.replays or due.woken:
            async with turn.aside():
                is_done &= await backend.catalog.attempt(revision, keeping.prune)
        if not is_done:
            await self._record.write(boards.bring_forward, [due.id], backend.clock.now() + _SOON)

    async def _tend_bands(self, revision: Revision) -> bool:
        """Returns whether they need nothing. A survey can take minutes, so it is a chore of its own."""
        are_in_order = True
        for ranking in await self._bander.rankings(revision):
            needs = await self._bander.needs(ranking)
            are_in_order &= not any(needs)
            if needs.raising:
                await self._bander.raise_cut(ranking)
            if needs.survey:
                survey = partial(self._bander.survey, ranking, needs.refill)
                attempt = partial(self._backend.catalog.attempt, revision, survey)
                self._surveys[revision.board.id, ranking.address] = Aside(attempt)
        return are_in_order

    async def _note_reopened(self, board: Board) -> None:
        """A period opens again when `closes_at` is moved, or when a wrong clock had ended it."""
        read = self._backend.recorded if board.reloading else self._record.read
        for period in await read(boards.periods, board.id):
            if (period.filed or period.signposted or period.archived) and not board.has_sealed(period.name):
                await self._record.write(boards.note_reopened, board.id, period.name)

    async def _file(self, board: Board, stored: Sequence[StoredPeriod], turn: Turn) -> None:
        """Only a final period has a file."""
        if not self._files:
            return
        for period in stored:
            if period.needs_filing(board):
                async with turn.aside():
                    await self._files.write(board, period.name)
                await self._record.write(boards.note_filed, board.id, period.name, period.version)
            elif period.filed and not board.has_sealed(period.name):
                async with turn.aside():
                    await self._files.delete(board, period.name)
                await self._record.write(boards.note_filed, board.id, period.name, 0)

    async def _archive(self, revision: Revision, stored: Sequence[StoredPeriod], turn: Turn) -> Revision:
        """The rows are indexed first, then reads turn to them, and only then do the keys go."""
        board, record = revision.board, self._record
        aged = board.advanced(board.archived, self._backend.clock.now() - board.grace - self._archive_after)
        archived = {window: min(end, board.sealed[window]) for window, end in aged.items()}
        after = replace(board, archived=archived)
        old = [period for period in stored if after.has_archived(period.name)]
        for period in old:
            if period.signposted != Signposts.ALL:
                await chores.index_archived(record, board.id, period.name, turn)
        if after != board:
            revision = await revision.revise(after)
        leaving = [period.name for period in old if not period.archived]
        await unlink(self._backend, board, board.generation, leaving, with_facts=False)
        for name in leaving:
            await record.write(boards.note_archived, board.id, name)
        return revision

    async def _purge(self, board: Board, turn: Turn) -> None:
        await drop(self._backend, board, (*board.generations, *board.retired))
        for period in await self._record.read(boards.periods, board.id):
            if self._files and (period.filed or board.has_sealed(period.name)):
                await self._files.delete(board, period.name)
        await chores.purge(self._record, board.id, turn)
        await self._record.write(boards.forget, board)
