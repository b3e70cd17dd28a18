"""Sends submissions in arrays, in order, so that each counts once and a bad one fails alone."""

import asyncio
import itertools
import math
import secrets
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import Any

from cachetools import TTLCache
from msgspec import structs

from live.client.codec import encode
from live.client.credentials import player_of
from live.client.errors import LiveError, ignoring
from live.client.transport import Query, Transport, board_path
from live.wire import BoardInfo, Limits, Outcome, Receipt, Rejection, Submission

ARRAY = 5000
"""Submissions in one request. This many of the largest still fit in a body."""
RULES_FOR = 60
"""Seconds that a board's rules are trusted for a first attempt. A retry reads them afresh."""

Item = Submission | Mapping[str, Any]
Send = Callable[[list[Any]], Awaitable[Receipt]]
Parts = AsyncIterator[tuple[int, Receipt]]
"""Receipts for the parts of an array, each with the index of its first item."""
Waiting = deque[tuple[Submission, asyncio.Future[Outcome]]]


def repeats_are_harmless(board: BoardInfo) -> bool:
    """Whether sending a submission again, a little later, leaves the board as sending it once does.

    Only then are ids left out, which spares the server from remembering them.
    """
    return (
        board.keep == "best"
        and board.windows == ("all",)
        and board.limits == Limits()
        and not (board.max_attempts or board.opens_at or board.closes_at)
    )


class Writer:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._waiting: dict[str, Waiting] = {}
        self._senders: set[asyncio.Task[None]] = set()
        self._harmless: TTLCache[str, bool] = TTLCache(math.inf, RULES_FOR)

    def submit(self, board: str, submission: Submission) -> asyncio.Future[Outcome]:
        """Submissions gather while their board's last array is in flight, so an idle client adds no wait."""
        loop = asyncio.get_running_loop()
        if board not in self._waiting:
            board_path(board)
            self._waiting[board] = deque()
            sender = loop.create_task(self._drain(board, self._waiting[board]))
            self._senders.add(sender)
            sender.add_done_callback(self._senders.discard)
        future: asyncio.Future[Outcome] = loop.create_future()
        self._waiting[board].append((submission, future))
        return future

    async def submit_many(self, board: str, submissions: Iterable[Item], results: bool) -> Receipt:
        return await _in_arrays(partial(self._scores, board, results), submissions, results)

    async def set_results(self, board: str, items: Iterable[object], query: Query) -> Receipt:
        send = partial(self._transport.call, Receipt, "POST", board_path(board, "/results"), query)
        receipt = await _in_arrays(partial(_parts, send), items, False)
        return receipt if receipt.accepted or receipt.rejected else await send([])

    async def flush(self) -> None:
        while self._senders:
            await asyncio.wait(self._senders)

    async def abandon(self) -> None:
        for sender in self._senders:
            sender.cancel()
        for waiting in self._waiting.values():
            for _, future in waiting:
                future.cancel()
        await self.flush()

    def forget(self, board: str) -> None:
        self._harmless.pop(board, None)

    async def _drain(self, board: str, waiting: Waiting) -> None:
        try:
            while waiting:
                taken = [waiting.popleft() for _ in range(min(len(waiting), ARRAY))]
                if calls := [pair for pair in taken if not pair[1].cancelled()]:
                    await self._answer(board, calls)
        finally:
            del self._waiting[board]

    async def _answer(self, board: str, calls: list[tuple[Submission, asyncio.Future[Outcome]]]) -> None:
        futures = [future for _, future in calls]
        try:
            # Part by part, so that a failure late in the array cannot hide what was stored before it.
            async for start, receipt in self._scores(board, True, [submission for submission, _ in calls]):
                for rejection in receipt.rejected:
                    if not (future := futures[start + rejection.index]).done():
                        future.set_exception(LiveError(rejection.code, rejection.message))
                for index, outcome in enumerate(receipt.results or (), start):
                    if not futures[index].done():
                        futures[index].set_result(outcome)
        except Exception as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
        finally:
            for future in futures:
                future.cancel()

    async def _scores(self, board: str, results: bool, submissions: list[Item]) -> Parts:
        if player := player_of(await self._transport.retrying(self._transport.credentials.current)):
            submissions = [_with(item, "player", player) for item in submissions]
        bare = await self._transport.retrying(lambda: self._is_harmless(board))
        send = partial(self._post, board, results, bare)
        async for part in _parts(send, submissions if bare else _with_ids(submissions)):
            yield part

    async def _post(self, board: str, results: bool, bare: bool, submissions: list[Item]) -> Receipt:
        path, query = board_path(board, "/scores"), {"results": results or None}
        data = encode(submissions)
        in_doubt = False

        async def attempt() -> Receipt:
            nonlocal in_doubt
            if in_doubt:
                self.forget(board)
                if not await self._is_harmless(board):
                    raise LiveError(
                        "conflict",
                        f"the answer was lost and the rules of {board} have changed, so a retry could count "
                        "twice: the score may or may not have counted",
                    )
            try:
                return await self._transport.once(Receipt, "POST", path, query, data)
            except LiveError as error:
                in_doubt |= bare and error.code == "unavailable"
                raise

        return await self._transport.retrying(attempt)

    async def _is_harmless(self, board: str) -> bool:
        if (harmless := self._harmless.get(board)) is None:
            with ignoring("unknown_board"):  # A family may make it for the first score.
                rules = await self._transport.once(BoardInfo, "GET", board_path(board), {}, None)
                harmless = self._harmless[board] = repeats_are_harmless(rules)
        return bool(harmless)


def _with_ids(submissions: list[Item]) -> list[Item]:
    prefix = secrets.token_urlsafe(12)
    return [_with(item, "id", f"{prefix}{index}") for index, item in enumerate(submissions)]


def _with(item: Item, field: str, default: str) -> Item:
    """The item, with a value for the field if it has none."""
    if isinstance(item, Submission):
        return structs.replace(item, **{field: default}) if getattr(item, field) in (None, "") else item
    return {**item, field: default} if item.get(field) in (None, "") else item


async def _parts(send: Send, items: list[Any], start: int = 0, halved: bool = False) -> Parts:
    """An array with a malformed item is refused whole, so it is halved until that item stands alone."""
    try:
        receipt = await send(items)
    except LiveError as error:
        if error.code not in ("invalid", "too_large", "forbidden"):
            raise
        if not halved:
            await _check_request(send)
        if len(items) > 1:
            half = len(items) // 2
            for offset, part in ((0, items[:half]), (half, items[half:])):
                async for answered in _parts(send, part, start + offset, halved=True):
                    yield answered
            return
        (item,) = items
        player = item.get("player", "") if isinstance(item, Mapping) else getattr(item, "player", "")
        rejection = Rejection(0, error.code, error.message.removeprefix("[0]."))
        receipt = Receipt(0, [rejection], [Outcome("rejected", str(player), code=error.code)])
    yield start, receipt


async def _check_request(send: Send) -> None:
    """Raises if the fault is the request's, such as its token, and no item's."""
    with ignoring("unknown_board"):  # A family makes no board for an empty array.
        await send([])


async def _in_arrays(send: Callable[[list[Any]], Parts], items: Iterable[object], results: bool) -> Receipt:
    whole = Receipt(0, [], [] if results else None)
    remaining, sent = iter(items), 0
    while array := list(itertools.islice(remaining, ARRAY)):
        async for start, receipt in send(array):
            whole.accepted += receipt.accepted
            whole.rejected += (
                structs.replace(item, index=sent + start + item.index) for item in receipt.rejected
            )
            if whole.results is not None:
                whole.results += receipt.results or ()
        sent += len(array)
    return whole
