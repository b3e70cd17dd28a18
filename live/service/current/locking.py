"""Actions on one player that are planned from the record: edits of attempts, bans, removal and erasure.

The player is locked first, so the record tells all there is about them and stays so. An action that fits
in one script then applies whole. A wider one is recorded as a job before its first step, and if its
worker dies the recorder finishes it.
"""

import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

import msgspec

from live.errors import Unavailable, unknown_board
from live.ranking.addresses import Address
from live.ranking.commands import Result, Trace
from live.ranking.effects import ERASURE
from live.ranking.player_commands import Act, Amend, Begin, Lock, Put, Revise, Step
from live.record.by_player import players
from live.service.backend import Backend
from live.service.current.access import Access
from live.service.current.revision import PATIENCE, OfPlayer
from live.store.stale import Stale

_STEPS_PER_SCRIPT = 200
_read_plan = msgspec.msgpack.Decoder(list[Act]).decode


class Action:
    def __init__(self, access: Access, player: str) -> None:
        self.results: dict[Address, bytes] = {}
        """The player's result in each ranking, with those of the public copy on a frozen board."""
        self.player = player
        self.lock = access.backend.ids.new(access.backend.clock.now())
        self.holds_lock = True
        self.part_of = 0
        """A list of changes that goes on after this action. Events tell only what that does in all."""
        self._access = access
        self._amended: defaultdict[str, dict[str, None]] = defaultdict(dict)
        """By final period, the players whom `puts` has given steps for."""

    def puts(self, changes: Mapping[Address, bytes], player: str = "") -> list[Step]:
        """The steps that make these results stand, for the locked player or for a new one on their shard."""
        board, steps = self._access.board, list[Step]()
        for address, result in changes.items():
            period = board.calendar.named(address.period)
            archived, whose = board.is_archived(period), player or self.player
            if not archived:
                steps.append(Put(whose, address.ladder, address.prefix, result))
            if board.is_final(period) and not address.public:
                old = b"" if player else self.results.get(address, b"")
                was, now = (board.layout.rung(whose.encode(), each) for each in (old, result))
                steps.append(Amend(whose, address.period, address.group, was, now, archived, True))
                self._amended[address.period][whose] = None
        return steps

    def revisions(self, cause: str) -> list[Step]:
        """The last steps of an action that may have amended final periods. They tell of each one once."""
        about = "" if cause == ERASURE else self.player
        return [Revise(self.player, period, [*own], cause, about) for period, own in self._amended.items()]

    def traces(self, changes: Mapping[Address, bytes]) -> list[Trace]:
        return [Trace(a.ladder, a.prefix, self.results.get(a, b""), new) for a, new in changes.items()]

    async def commit(
        self, steps: Sequence[Step], last: Iterable[Step] = (), shown: Address | None = None
    ) -> Result:
        """`steps` may be taken twice, and `last` are taken once, at the end. Stale means that none were."""
        backend, revision, board = self._access.backend, self._access.revision, self._access.board
        starts = range(0, len(steps) or 1, _STEPS_PER_SCRIPT)
        plan = [Act(self.player, self.lock, steps[start : start + _STEPS_PER_SCRIPT]) for start in starts]
        final = plan[-1]
        final.steps, final.last = [*final.steps, *last], True
        if shown:
            final.shown, final.shown_group = shown.period, shown.group
        first = final if len(plan) == 1 else Begin(self.player, self.lock, msgspec.msgpack.encode(plan))
        self.holds_lock = False  # Unless the command is known not to have applied.
        try:
            (result,) = await revision.send_regardless([first], part_of=self.part_of)
        except Stale:
            self.holds_lock = True
            raise
        if result.status == "lapsed":
            raise Stale
        if len(plan) > 1:
            if not (results := await _under_any_revision(backend, board.name, board.id, plan)):
                raise unknown_board(board.name)
            result = msgspec.structs.replace(results[-1], status="applied")
        if any(type(step) is Amend for step in steps):  # Reads of the archive do not wait for the tables.
            await backend.tables.wait_for_all()
        return result


@asynccontextmanager
async def locked(access: Access, player: str) -> AsyncIterator[Action]:
    async with locked_unread(access, player) as action:
        action.results = await access.revision.recorded(players.results, access.board, player)
        yield action


@asynccontextmanager
async def locked_unread(access: Access, player: str) -> AsyncIterator[Action]:
    """For a caller who reads the action's `results` itself, along with more."""
    async with locked_together(access, [player]) as (action,):
        yield action


@asynccontextmanager
async def locked_together(access: Access, players: Sequence[str]) -> AsyncIterator[list[Action]]:
    """An action for each player. They are committed one by one."""
    board, actions = access.board, [Action(access, player) for player in players]

    async def unlock() -> None:
        if held := [Act(action.player, action.lock, last=True) for action in actions if action.holds_lock]:
            with suppress(Unavailable):  # Then they lapse by themselves.
                await _under_any_revision(access.backend, board.name, board.id, held)

    try:
        await access.revision.send([Lock(action.player, action.lock) for action in actions])
    except Stale:
        if len(actions) > 1:  # Some may have been locked all the same.
            await unlock()
        raise
    try:
        yield actions
    finally:
        await unlock()


async def finish(backend: Backend, board_name: str, board_id: int, plan: bytes) -> None:
    """Carry out a recorded job. Whoever else is doing so does no harm."""
    await _under_any_revision(backend, board_name, board_id, _read_plan(plan))


async def _under_any_revision(
    backend: Backend, board_name: str, board_id: int, commands: Sequence[OfPlayer]
) -> list[Result]:
    """For commands that can be repeated, and that end an action which a new revision is waiting for.

    There are no results if the board has been deleted.
    """
    revision, deadline = backend.catalog.cached(board_name), time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if revision and revision.board.id == board_id:
            with suppress(Stale):
                return await revision.send_regardless(commands)
        revision = await backend.catalog.fresh(board_name)
        if not revision or revision.board.id != board_id:
            return []
        with suppress(Stale):
            await backend.documents.settle(revision.board, revision.shards)
    raise Unavailable("The board keeps changing")
