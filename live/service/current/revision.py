"""One revision of a board: what is worked out from it, and all that can be done under it.

Redis refuses work under a revision that is no longer the newest, so any method here may raise Stale.
`Catalog.use` then runs the whole operation again.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Concatenate, NoReturn, ParamSpec, Protocol, TypeVar

from msgspec.structs import replace

from live.clock import SECOND
from live.errors import Unavailable
from live.ranking.addresses import Address, by_shard
from live.ranking.board import Board, decode_board
from live.ranking.commands import AGAIN, Command, Result
from live.ranking.names import NameRule
from live.ranking.submissions import Intake
from live.record.sql.database import Transaction
from live.store.reader import Ladder
from live.store.shard_rules import ShardRules
from live.store.stale import Stale
from live.store.write_queue import ShardWrite, mark_as_list

if TYPE_CHECKING:
    from live.service.backend import Backend

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE = 10.0
"""Seconds for which work is planned again while its board keeps changing."""
PAUSE = 5 * SECOND
_MOST_LADDERS = 16
_DONE = Result("applied")


class NotWritable(Stale):
    """The board has to take a step first, such as freezing."""


class OfPlayer(Protocol):
    """A command about one player."""

    player: str


class Revision:
    def __init__(self, backend: "Backend", document: bytes) -> None:
        self.backend = backend
        self.document = document
        self.board = decode_board(document)
        self.shards = backend.keyspace.shards(self.board.name, self.board.generation)
        self.expires = 0.0
        self._ladders: dict[str, tuple[Ladder, ...]] = {}

    @cached_property
    def intake(self) -> Intake:
        return Intake(self.board)

    @cached_property
    def name_rule(self) -> NameRule:
        return NameRule(self.board.rules.names)

    @cached_property
    def shard_rules(self) -> tuple[ShardRules, ...]:
        return tuple(ShardRules(self.board, shard) for shard in self.shards)

    @cached_property
    def answers_in_one_step(self) -> bool:
        """Whether the write itself tells all that a submission's answer holds."""
        board = self.board
        needs_more = board.generation.exact_top or board.has_league or board.frozen_since or board.ban_key
        return len(self.shards) == 1 and not (needs_more or self.intake.limited)

    def ladders(self, name: str = "all") -> tuple[Ladder, ...]:
        """For each shard."""
        if name not in self._ladders:
            if len(self._ladders) >= _MOST_LADDERS:
                self._ladders.clear()
            board = self.board.during(Address.parse(name).period)
            self._ladders[name] = tuple(Ladder.of(board, shard, name) for shard in self.shards)
        return self._ladders[name]

    def start_over(self) -> NoReturn:
        """Have the operation run again from its beginning."""
        raise Stale

    # Reading.

    async def confirm(self) -> int:
        """Check that this is still the newest revision. Returns the position of the first shard's news."""
        return (await self.backend.reader.positions(self.ladders()[:1]))[0]

    async def wait_for_tables(self) -> None:
        """Until they hold all that was acknowledged on this board. To read them, use `recorded`."""
        await self.backend.tables.wait_for_board(self.ladders())

    @asynccontextmanager
    async def reading_record(self) -> AsyncIterator[None]:
        """The tables hold all that was acknowledged. The revision is checked before and after."""
        if self.board.reworking:
            self.start_over()
        await self.wait_for_tables()
        yield
        await self.confirm()

    async def recorded(
        self, job: Callable[Concatenate[Transaction, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        async with self.reading_record():
            return await self.backend.record.read(job, *args, **kw)

    # Writing.

    def check_writable(self) -> None:
        if self.backend.clock.now() not in self.board.writable:
            raise NotWritable

    async def send(self, commands: Sequence[OfPlayer]) -> list[Result]:
        """Each goes to its player's shard, once the board takes writes."""
        self.check_writable()
        return await self.send_regardless(commands)

    async def send_regardless(
        self, commands: Sequence[OfPlayer], as_list: bool = False, part_of: int = 0
    ) -> list[Result]:
        """For the rest of an action that has begun, since a new revision waits for that."""
        routes = by_shard([command.player for command in commands], len(self.shards))
        routed = {shard: [commands[index] for index in own] for shard, own in routes.items()}
        answered = await self.send_to_shards(routed, as_list, part_of)  # type: ignore[arg-type]
        results = {i: result for shard, own in routes.items() for i, result in zip(own, answered[shard])}
        return [results[index] for index in range(len(commands))]

    async def send_to_shards(
        self, commands: Mapping[int, Sequence[Command]], as_list: bool = False, part_of: int = 0
    ) -> dict[int, list[Result]]:
        """Return once all are recorded. After Stale, any of them may have applied.

        With `as_list`, events tell only what they do in all. They may be `part_of` a longer list, which
        goes on until its last part is sent `as_list`.
        """
        writes = {shard: ShardWrite(self.shard_rules[shard], own) for shard, own in commands.items()}
        if (as_list or part_of) and self.board.rules.notify:
            mark_as_list([*writes.values()], part_of, goes_on=not as_list)
        cost = sum(command.cost for own in commands.values() for command in own)
        await self.backend.writer.write([*writes.values()], cost)
        if any(result is AGAIN for write in writes.values() for result in write.results.values()):
            raise Stale
        return {
            shard: [write.results.get(index, _DONE) for index in range(len(write.commands))]
            for shard, write in writes.items()
        }

    async def step_shards(self, command: Command, shards: Sequence[int]) -> list[int]:
        """Send a command that does a little at a time. Returns the shards that have more to do."""
        results = await self.send_to_shards(dict.fromkeys(shards, (command,)))
        return [shard for shard in shards if results[shard][0].status == "more"]

    async def repeat_until_done(self, command: Command) -> None:
        shards = [*range(len(self.shards))]
        while shards:
            shards = await self.step_shards(command, shards)

    # Changing the board.

    async def settle(self) -> None:
        """Afterwards nothing begun under an older revision is under way, or missing from the journal."""
        await self.backend.catalog.settling.ask(self, self._settle)

    async def _settle(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while await self.backend.documents.settle(self.board, self.shards):
            if time.monotonic() > deadline:
                raise Unavailable("An action on this board has not been finished yet")
            await asyncio.sleep(0.02)

    async def revise(self, board: Board, afresh: bool = False) -> "Revision":
        """The next revision. It is settled, and the tables hold all that came before it."""
        return await self.backend.catalog.put(self.document, board, afresh=afresh) or self.start_over()

    async def pause(self) -> "Revision":
        """Make writers wait, so that the record tells all there is. The next revision ends the pause."""
        return await self.revise(replace(self.board, paused_until=self.backend.clock.now() + PAUSE))

    async def resume(self) -> "Revision":
        return await self.revise(replace(self.board, paused_until=0))

    async def delete(self) -> None:
        deleted = await self.backend.documents.delete_board(self.document, self.board) or self.start_over()
        await self.backend.documents.retire(self.board, self.board.generation)
        await self.backend.tables.wait_for([deleted])
