"""JSON and MessagePack in and out, with errors that name the field and the value."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import count, islice
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from live.errors import Invalid, Refusal, quoted
from live.wire import MAX_ARRAY

T = TypeVar("T")

_MOST_DECODED_AGAIN = 2**16
"""Bytes that may be decoded a second time, to quote the value that was wrong."""
_ARRAY_START = re.compile(rb"\s{0,1000}\["), re.compile(rb"[\x90-\x9f]|\xdc..|\xdd....", re.DOTALL)
"""In JSON, and in MessagePack."""
_END_OF_VALUE = re.compile(r"trailing characters \(byte (\d+)\)")
_BOUND = re.compile(r"Expected `\w+` (of length )?([<>])= (-?\d+)")

_json = msgspec.json.Encoder(decimal_format="number")
to_json, to_json_lines = _json.encode, _json.encode_lines
_to_msgpack = msgspec.msgpack.Encoder(decimal_format="number").encode


def to_msgpack(value: Any) -> bytes:
    # Going through builtins writes times as RFC 3339 text, as JSON has them.
    return _to_msgpack(msgspec.to_builtins(value, builtin_types=[Decimal]))


def encode(value: Any, binary: bool) -> bytes:
    return to_msgpack(value) if binary else to_json(value)


@cache
def decoder(kind: Any, binary: bool) -> Callable[[bytes], Any]:
    """Untyped JSON fractions come out as Decimal, so that a score keeps every digit."""
    if binary:
        return msgspec.msgpack.Decoder(kind).decode
    return msgspec.json.Decoder(kind, float_hook=Decimal).decode


from_json = decoder(Any, False)


def decode(data: bytes, kind: Any, binary: bool) -> Any:
    try:
        try:
            return decoder(kind, binary)(data)
        except msgspec.ValidationError as error:
            raise _explain(error, _surroundings(error, data, binary), kind) from None
    except (msgspec.DecodeError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Invalid(f"Expected {'MessagePack' if binary else 'JSON'}, but {cause}") from None


def _surroundings(error: msgspec.ValidationError, data: bytes, binary: bool) -> Any:
    """Enough of the data for `_explain` to find the wrong value: of a long array, only that item."""
    if len(data) <= _MOST_DECODED_AGAIN:
        return decoder(Any, binary)(data)
    found = re.search(r" - at `\$\[(\d+)\][^`]*`$", str(error))
    if found and (index := int(found[1])) < MAX_ARRAY:
        with suppress(Refusal, StopIteration):
            item = next(islice(items(data, binary, _MOST_DECODED_AGAIN), index, None))
            return {index: decoder(Any, binary)(item)}
    return None


def is_array(data: bytes, binary: bool) -> bool:
    return bool(_ARRAY_START[binary].match(data))


def items(data: bytes, binary: bool, longest: int) -> Iterator[bytes]:
    """An array's items, still encoded. Each step looks at no more than `longest` bytes.

    It stops at the first thing that is not an item, and leaves it to `decode` to say what is wrong there.
    """
    opening, view, skip = _ARRAY_START[binary].match(data), memoryview(data), decoder(msgspec.Raw, binary)
    start = opening.end() if opening else len(data)
    for index in count():
        window: Any = view[start : start + longest + 1]
        try:
            skip(window)
            size = len(window)
        except RecursionError:
            raise Invalid(f"[{index}] is nested too deeply") from None
        except msgspec.DecodeError as error:
            # msgspec reads only whole documents, but it tells where one ended if more follows.
            if end := _END_OF_VALUE.search(str(error)):
                size = int(end[1]) - (not binary)
            elif "truncated" in str(error):
                size = len(window)
                if size <= longest:
                    return
            else:
                return
        if size > longest:
            raise Refusal("too_large", f"[{index}] is too large: expected at most {longest:,} bytes")
        yield data[start : start + size]
        start += size
        if not binary:
            if data[start : start + 1] != b",":
                return
            start += 1


def convert(value: Any, kind: type[T], strict: bool = True) -> T:
    try:
        return msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise _explain(error, value, kind) from None
    except UnicodeError:
        raise Invalid(f"Expected UTF-8 text, got {quoted(value)}") from None


def tidy(value: Any, depth: int = 4) -> Any:
    """Settings and socket messages as their sender meant them: 17.0 is 17, null and "" are unset."""
    if isinstance(value, Decimal | float):
        number = float(value)
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    if depth and isinstance(value, list):
        return [tidy(item, depth - 1) for item in value]
    if depth and isinstance(value, dict):
        return {key: tidy(item, depth - 1) for key, item in value.items() if item not in (None, "")}
    return value


def _explain(error: msgspec.ValidationError, value: Any, kind: Any) -> Invalid:
    problem, _, path = str(error).rpartition(" - at `$")
    if not problem:
        return Invalid(str(error)[:200])
    steps = re.findall(r"\.(\w+)|\[(\d+)\]", path)
    reason, limit = "", None
    if bound := _BOUND.fullmatch(problem):
        is_length, is_most, limit = bound[1], bound[2] == "<", int(bound[3])
        below, above = ("too_short", "too_long") if is_length else ("too_low", "too_high")
        reason = above if is_most else below
        allowed = f"at {'most' if is_most else 'least'} {limit:,}"
        problem = f"expected a length of {allowed}" if is_length else f"expected {allowed}"
    elif problem.startswith("Invalid enum value"):
        problem = (
            f"expected one of {', '.join(_choices(inspect.type_info(kind), [name for name, _ in steps]))}"
        )
    field = path.strip(".`")
    try:
        for name, index in steps:
            value = value[name or int(index)]
    except (LookupError, TypeError):
        return Invalid(str(error)[:200], field, reason, limit)
    return Invalid(f"{field} is {quoted(value)}: {problem[:200]}", field, reason, limit)


def _choices(kind: inspect.Type, path: list[str]) -> list[str]:
    """The words that are allowed at a path of fields, in which an item of an array is ""."""
    match kind:
        case inspect.LiteralType():
            return [*map(str, kind.values)]
        case inspect.Metadata():
            return _choices(kind.type, path)
        case inspect.UnionType():
            return [word for each in kind.types for word in _choices(each, path)]
        case inspect.CollectionType():
            return _choices(kind.item_type, path[1:])
        case inspect.StructType():
            named = (field for field in kind.fields if [field.encode_name] == path[:1])
            return [word for field in named for word in _choices(field.type, path[1:])]
    return []
