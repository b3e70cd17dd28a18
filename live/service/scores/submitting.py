"""The routes that take scores, and reading their bodies."""

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from live import codec
from live.auth.callers import ADMIN, SUBMITTER
from live.errors import Refusal
from live.ranking import fields
from live.ranking.addresses import shard_of
from live.service.current.access import Call, Reply, Rest, answer_with
from live.service.scores.batch import Batch, by_board
from live.service.scores.planning import Options, Planner, ResultsQuery
from live.wire import MAX_ARRAY, Bare, Outcome, Receipt, Rejection, Submission

Array = Annotated[list[Submission], msgspec.Meta(max_length=MAX_ARRAY)]


def read_array(data: bytes, binary: bool) -> list[Any]:
    """Submissions; or, where that is all they are, ones that need no further checks."""
    try:
        submissions: list[Any] = codec.decoder(list[Bare], binary)(data)
        ids = "".join([submission.player for submission in submissions])
        plain = ids.isascii() and "\0" not in ids
    except (ValueError, RecursionError):
        plain = False
    if not plain:
        submissions = codec.decode(data, list[Submission], binary)
    if len(submissions) > MAX_ARRAY:
        raise Refusal(
            "too_large", f"The array has {len(submissions):,} items: expected at most {MAX_ARRAY:,}"
        )
    return submissions


def read_one_or_array(data: bytes, binary: bool) -> Any:
    is_one = data[:1] < b"\x90" if binary else data.lstrip()[:1] == b"{"
    return codec.decode(data, Submission, binary) if is_one else read_array(data, binary)


class SubmitQuery(msgspec.Struct, frozen=True):
    results: bool = False
    log: bool = False
    rostered: bool = False

    def options(self) -> Options:
        return Options(self.results, self.log, rostered=self.rostered)


def submit(
    call: Call, board: str, query: SubmitQuery, body: Submission | Array, reply: Reply[Outcome | Receipt]
) -> Rest | None:
    """Submit one score or an array."""
    if isinstance(body, list):
        return answer_with(reply, _receipt(call, board, body, query.options()))
    submit_alone(
        Lone(call, board, body, reply, reply.answer),
        Options(True, query.log, in_array=False, rostered=query.rostered),
    )
    return None


async def submit_anywhere(call: Call, query: SubmitQuery, body: Array) -> Receipt:
    """Submit an array whose items each name a board."""
    return await _receipt(call, None, body, query.options())


async def set_results(call: Call, board: str, query: ResultsQuery, body: Array) -> Receipt:
    """Set results outright in one period."""
    return await _receipt(call, board, body, Options(query.results, outright=query))


async def _receipt(call: Call, board: str | None, submissions: list[Any], options: Options) -> Receipt:
    return await (await send_array(call, board, submissions, options))()


async def send_array(
    call: Call, board: str | None, submissions: list[Any], options: Options
) -> Callable[[], Awaitable[Receipt]]:
    """Once the array is in line for Redis, returns the way to wait for its receipt."""
    clock, caller, told = call.backend.clock, call.caller, dict[int, Outcome | Refusal]()
    boards: dict[str, Sequence[int]] = {board: range(len(submissions))} if board else by_board(submissions)
    if caller.level < ADMIN:
        for name in boards:
            caller.require(options.least_role, name)
        call.gate.charge(caller, call.address, max(0, len(submissions) - 1))
    planner = Planner(call, submissions, options, clock.stamp(len(submissions)))
    batch = Batch(planner, boards, told.__setitem__)
    try:
        await batch.send()
    except Refusal:
        clock.give_back(planner.stamp, len(submissions))
        raise

    async def wait() -> Receipt:
        await batch.finish()
        return receipt(submissions, told, options.detailed)

    return wait


def receipt(submissions: Sequence[Any], told: Mapping[int, Outcome | Refusal], detailed: bool) -> Receipt:
    rejected, outcomes = [], []
    for index in sorted(told):
        if isinstance(outcome := told[index], Refusal):
            rejected.append(Rejection(index, outcome.code, outcome.message))
            outcome = Outcome("rejected", fields.identifier(submissions[index].player), code=outcome.code)
        outcomes.append(outcome)
    return Receipt(len(submissions) - len(rejected), rejected, outcomes if detailed else None)


class Lone(Struct):
    """A submission that came by itself."""

    call: Call
    board: str
    submission: Submission | Bare
    reply: Reply[Any]
    """Is failed if the submission cannot be sent."""
    tell: Callable[[Any], None]
    """Otherwise gets its outcome or its refusal, or None if it counted and no outcome is wanted."""


def submit_alone(lone: Lone, options: Options) -> None:
    """Those of one turn of the loop go as one list, if they share their way and their senders are alike."""
    backend, caller = lone.call.backend, lone.call.caller
    if options.log:
        caller.require(SUBMITTER, lone.board)
    alike = options.log and caller.id, caller.sender, caller.rights_on(lone.board)
    backend.lists.add((_submit_together, options, alike, _way(lone)), lone)


def _way(lone: Lone) -> Hashable:
    """Boards share a list only where none can hold up another, and where all would fail together anyway."""
    backend = lone.call.backend
    revision = backend.catalog.cached(lone.board)
    if not revision:
        return lone.board
    partition = revision.shards[0].partition
    if revision.answers_in_one_step and not backend.writer.has_backlog(partition):
        return partition, revision.board.rosters
    return lone.board, shard_of(str(lone.submission.player).encode(), len(revision.shards))


async def _submit_together(key: Any, lones: Sequence[Lone], stamp: int = 0) -> None:
    options, boards = key[1], dict[str, Any]()
    for index, lone in enumerate(lones):
        boards.setdefault(lone.board, []).append(index)
    first, waiting = lones[0].call, dict(enumerate(lones))
    submissions, callers = [lone.submission for lone in lones], [lone.call.caller for lone in lones]
    planner = Planner(first, submissions, options, stamp or first.backend.clock.stamp(len(lones)), callers)

    def set_apart(index: int) -> None:
        """Alone, it is checked against the board's newest revision before it is refused."""
        if lone := waiting.pop(index, None):
            first.backend.tasks.spawn(_submit_together(key, [lone], planner.stamp + index))

    def tell(index: int, told: Any) -> None:
        if lone := waiting.pop(index, None):
            lone.tell(told)

    planner.set_apart = set_apart if len(lones) > 1 else None
    batch = Batch(planner, boards, tell)
    try:
        await batch.send()
        await batch.finish()
    except Exception as error:
        for lone in waiting.values():
            lone.reply.fail(error)
