"""Submits a Kafka topic's messages to a server, and commits their offsets once the record has them.

For each board, player and partition the server remembers the highest offset that it has counted. So a
message may be sent any number of times, by any member of the group, as long as none overtakes an earlier
one of its partition. That is why a lane has one request under way at a time, and a batch waits for the last.
"""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from prometheus_client import CollectorRegistry, Counter

from live import codec
from live.client import Client, LiveError
from live.client.errors import ignoring
from live.client.transport import board_path, pause
from live.client.writer import ARRAY, repeats_are_harmless
from live.errors import Misconfigured, Unavailable
from live.kafka import messages
from live.kafka.dead_letters import DeadLetters
from live.kafka.identity import Identity
from live.kafka.messages import Bad, Lane, Parsed
from live.kafka.topic import Member, Topic
from live.wire import Receipt

log = logging.getLogger(__name__)
T = TypeVar("T")

LANES = 4
"""Requests under way at once, so that the worker, Redis and the recorder all have work."""
BATCH_SECONDS = 0.1

METRICS = CollectorRegistry()
_ACCEPTED = Counter("live_kafka_accepted", "Submissions accepted, repeats included", registry=METRICS)
_BAD = Counter("live_kafka_bad", "Messages and submissions that did not count", ["code"], registry=METRICS)

_MALFORMED = ("invalid", "too_large")
_WRONG_BOARD = (403, 404, 409)
"""The statuses with which the server refuses a whole array over one board that it names."""


@dataclass
class Consuming:
    client: Client
    topic: Topic
    identity: Identity
    board: str | None
    """None if each submission names its own."""
    timestamps: bool
    dead_letters: DeadLetters | None
    _has_read: bool = field(default=False, init=False)

    async def run(self) -> None:
        """Runs until it is cancelled, which is safe at any moment."""
        role = (await _patiently(self.client.session)).role
        if role not in ("admin", "host", "submitter"):
            raise Misconfigured(f"LIVE_API_KEY has the role {role}: expected the admin key or a submitter's")
        while True:
            # One thread makes every call on the member, so it is never closed in the middle of one.
            with ThreadPoolExecutor(1, "kafka") as thread:
                identity = await _patiently(self.identity.current)
                member = Member(self.topic)
                try:
                    await self._follow(member, identity, thread)
                finally:
                    thread.submit(member.close)
            log.warning("the topic was deleted and made again", extra={"topic": self.topic.name})

    async def _follow(self, member: Member, identity: str, thread: ThreadPoolExecutor) -> None:
        """Reads each batch while the one before it is sent. Returns if the topic is no longer the same."""
        on_thread = asyncio.get_running_loop().run_in_executor
        uncommitted: dict[int, int] = {}
        sending = asyncio.create_task(self._send(Parsed([])))
        try:
            while True:
                taken, next_offsets = await on_thread(thread, member.take, LANES * ARRAY, BATCH_SECONDS)
                numbered = bool(taken) and await _patiently(self._needs_sequences)
                batch = messages.read(taken, identity if numbered else None, self.timestamps, LANES)
                await sending
                # A message does not say which topic of that name it is from. Offsets of the old topic,
                # committed or counted under the new one, would hide the new one's first messages.
                if (taken or uncommitted) and await _patiently(self.identity.current) != identity:
                    return
                self._check_format(batch)
                sending = asyncio.create_task(self._send(batch))
                uncommitted = await on_thread(thread, member.commit, uncommitted) | next_offsets
        finally:
            sending.cancel()

    def _check_format(self, batch: Parsed) -> None:
        """A topic of Avro would be skipped to its end. One such message among readable ones is just bad."""
        self._has_read = self._has_read or any(lane.submissions for lane in batch.lanes)
        if not (self._has_read or self.dead_letters):
            for bad in batch.unreadable:
                if bad.cause == messages.OTHER_FORMAT:
                    raise Misconfigured(f"{bad.cause}. To pass over such messages, give --dead-letters")

    async def _needs_sequences(self) -> bool:
        """Only a submission with neither a time nor a sequence takes the server's fastest path."""
        if self.timestamps or not self.board:
            return True
        with ignoring("unknown_board"):  # The first submission may create it, from its family.
            return not repeats_are_harmless(await self.client.board(self.board))
        return True

    async def _send(self, batch: Parsed) -> None:
        async def send_lane(lane: Lane) -> None:
            size = len(lane.submissions)
            for start in range(0, size, ARRAY):
                refused.extend(await self._submit(lane, start, min(start + ARRAY, size)))

        refused = [*batch.unreadable]
        await asyncio.gather(*map(send_lane, batch.lanes))
        for bad in refused:
            _BAD.labels(bad.code).inc()
            where = {"partition": bad.message.partition(), "offset": bad.message.offset()}
            log.warning("bad message", extra={**where, "code": bad.code, "cause": bad.cause})
        if refused and self.dead_letters:
            # Nothing is committed until the brokers have them all. Each is tried again by itself, since
            # the brokers may have refused them only for their size together.
            for letter, _ in await asyncio.to_thread(self.dead_letters.offer, refused):
                await _patiently(partial(asyncio.to_thread, self.dead_letters.deliver, letter))

    async def _submit(self, lane: Lane, start: int, end: int) -> list[Bad]:
        """An array with a malformed item is refused whole, so it is halved until that item stands alone."""
        path = board_path(self.board, "/scores") if self.board else "/v1/scores"
        try:
            answer = await _patiently(lambda: self.client.request("POST", path, lane.submissions[start:end]))
        except LiveError as error:
            # A fault of the key, or of the one board, is no message's: skipping them all would lose them.
            if not (error.code in _MALFORMED or (error.status in _WRONG_BOARD and not self.board)):
                raise
            if end - start == 1:
                return [lane.bad(start, error.code, error.message.removeprefix("[0]."))]
            middle = (start + end) // 2
            return await self._submit(lane, start, middle) + await self._submit(lane, middle, end)
        receipt = codec.convert(answer, Receipt)
        _ACCEPTED.inc(receipt.accepted)
        return [lane.bad(start + item.index, item.code, item.message) for item in receipt.rejected]


async def _patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    """Tries again for as long as the server or the brokers are away or busy."""
    failures = itertools.count()
    while True:
        try:
            return await attempt()
        except (LiveError, Unavailable) as error:
            if error.retry_after is None:
                raise
            log.warning("trying again", extra={"reason": error.message})
            await asyncio.sleep(pause(next(failures), error.retry_after))
