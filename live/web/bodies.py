"""Reads a request's body within its caller's budget, and checks that decoding it cannot exhaust memory."""

from collections.abc import Awaitable, Callable
from itertools import chain
from typing import Any

from starlette.types import Receive

from live import codec
from live.auth.budgets import MAX_ITEM, MAX_VALUES, SMALL_BODY
from live.auth.callers import SUBMITTER
from live.errors import Invalid, Refusal
from live.limiters import NOTHING, Hold
from live.service.current.access import Call
from live.wire import MAX_ARRAY, MAX_BODY, MAX_FRAME, MAX_UNTRUSTED

_CHECKED_IN_A_TURN = 256 * 2**10
"""Bytes, with some added for each item and value."""


async def read(
    call: Call, board: str | None, announced: int, receive: Receive, largest: int
) -> tuple[bytes, Hold]:
    """The body, and its room in the budget, to be released once the request is answered.

    A trusted caller waits for room before the body is read. Anyone else gets room only afterwards,
    so that sending slowly holds none.
    """
    budgets, caller = call.gate.budgets, call.caller
    trusted = caller.level >= SUBMITTER
    most = largest or (MAX_BODY if trusted else MAX_UNTRUSTED)
    chunks, size, hold = [], 0, NOTHING
    try:
        while True:
            if max(announced, size) > most:
                raise Refusal("too_large", f"The body is too large: expected at most {most:,} bytes")
            if trusted and hold is NOTHING and (announced > SMALL_BODY or size > MAX_UNTRUSTED):
                hold = await budgets.hold_body(caller, call.address, board, announced or most)
            message = await receive()
            if message["type"] != "http.request":
                raise Invalid("The request ended before its body did")
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            if size <= most and not message.get("more_body"):
                break
            if len(chunks) > 1000:  # A body that comes byte by byte would cost an object for each.
                chunks = [b"".join(chunks)]
        if not trusted:
            budgets.charge_decoding(caller, call.address, size)
        if hold is NOTHING and size > SMALL_BODY:
            hold = await budgets.hold_body(caller, call.address, board, size)
    except BaseException:
        hold.release()
        raise
    return b"".join(chunks), hold


async def check_size(data: bytes, binary: bool, take_turn: Callable[[], Awaitable[None]]) -> None:
    """Refuses a long body that would swell too far if decoded: each `{}` of its text becomes 64 bytes.

    Other requests are answered between one part of the check and the next.
    """
    if len(data) <= MAX_FRAME:
        return
    if not codec.is_array(data, binary):
        expected = f"expected an array, or at most {MAX_FRAME:,} bytes"
        raise Refusal("too_large", f"The body is too large: {expected}")
    values = checked = 0
    for index, item in enumerate(codec.items(data, binary, MAX_ITEM)):
        if index == MAX_ARRAY:
            raise Refusal("too_large", f"The array is too long: expected at most {MAX_ARRAY:,} items")
        if checked >= _CHECKED_IN_A_TURN:
            checked = 0
            await take_turn()
        count = _count_values(codec.decode(item, Any, binary))
        values, checked = values + count, checked + len(item) + 512 + 16 * count
        if values > MAX_VALUES:
            raise Refusal("too_large", f"The array holds too many values: expected at most {MAX_VALUES:,}")
    await take_turn()


def _count_values(value: Any) -> int:
    count, level = 0, [value]
    while level:
        count += len(level)
        nested = (one.values() if type(one) is dict else one for one in level if type(one) in (dict, list))
        level = [*chain.from_iterable(nested)]
    return count
