"""JSON and MessagePack in and out, with errors that name the field and the value."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

import msgspec

from live.errors import Invalid, quoted
from live.wire import MAX_ARRAY

T = TypeVar("T")

_MOST_DECODED_AGAIN = 2**16
"""Bytes that may be decoded a second time, to quote the value that was wrong."""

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
            raise _explain(error, _surroundings(error, data, binary)) from None
    except (msgspec.DecodeError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise _malformed(error, binary) from None


def _malformed(error: Exception, binary: bool) -> Invalid:
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
    return Invalid(f"Expected {'MessagePack' if binary else 'JSON'}, but {cause}")


def _surroundings(error: msgspec.ValidationError, data: bytes, binary: bool) -> Any:
    """Enough of the data for `_explain` to find the wrong value: of a long array, only that item."""
    if len(data) <= _MOST_DECODED_AGAIN:
        return decoder(Any, binary)(data)
    found = re.search(r" - at `\$\[(\d+)\][^`]*`$", str(error))
    if found and (index := int(found[1])) < len(items := first_items(data, binary) or ()):
        item = items[index]
        return {index: decoder(Any, binary)(bytes(item))} if len(item) <= _MOST_DECODED_AGAIN else None
    return None


def first_items(data: bytes, binary: bool) -> tuple[msgspec.Raw, ...] | None:
    """An array's items, still encoded, up to one more than an array may have. None if it is no array."""
    try:
        return tuple(filter(None, msgspec.structs.astuple(decoder(_first_items(), binary)(data))))
    except msgspec.ValidationError:
        return None
    except (msgspec.DecodeError, RecursionError) as error:
        raise _malformed(error, binary) from None


@cache
def _first_items() -> type:
    """msgspec skips the items past a struct's last field, where a list would make an object for each."""
    absent = msgspec.Raw()
    fields = [(f"item{index}", msgspec.Raw, absent) for index in range(MAX_ARRAY + 1)]
    return msgspec.defstruct("Items", fields, array_like=True)


def convert(value: Any, kind: type[T], strict: bool = True) -> T:
    try:
        return msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise _explain(error, value) from None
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


def _explain(error: msgspec.ValidationError, value: Any) -> Invalid:
    problem, _, path = str(error).rpartition(" - at `$")
    if not problem:
        return Invalid(str(error)[:200])
    try:
        for field, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
            value = value[field or int(index)]
    except (LookupError, TypeError):
        return Invalid(str(error)[:200])
    return Invalid(f"{path.strip('.`')} is {quoted(value)}: {problem[:200]}")
