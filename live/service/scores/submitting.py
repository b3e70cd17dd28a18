"""The routes that take scores, and reading their bodies."""

from typing import Annotated, Any

import msgspec

from live import codec
from live.errors import Refusal
from live.service.access import Call
from live.service.scores.batch import Batch
from live.service.scores.planning import ResultsQuery
from live.wire import MAX_ARRAY, Bare, Outcome, Receipt, Submission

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


async def submit(call: Call, board: str, query: SubmitQuery, body: Submission | Array) -> Outcome | Receipt:
    """Submit one score or an array."""
    if isinstance(body, list):
        return await Batch(call, board, body, query.results, query.log).run()
    receipt = await Batch(call, board, [body], True, query.log, single=True).run()
    if receipt.rejected:
        raise Refusal(receipt.rejected[0].code, receipt.rejected[0].message)
    return (receipt.results or [])[0]


async def submit_anywhere(call: Call, query: SubmitQuery, body: Array) -> Receipt:
    """Submit an array whose items each name a board."""
    return await Batch(call, None, body, query.results, query.log).run()


async def set_results(call: Call, board: str, query: ResultsQuery, body: Array) -> Receipt:
    """Set results outright in one period."""
    return await Batch(call, board, body, query.results, False, outright=query).run()
