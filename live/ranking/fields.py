"""Checks on the fields that users send, each returning the value in the one form used inside."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec

from live import codec
from live.errors import Invalid, quoted
from live.ranking.times import micros
from live.wire import BOARD_NAME, MAX_AHEAD, MAX_GROUPS, MAX_ID, MAX_META, MAX_META_DEPTH, Time

_BOARD_NAME = re.compile(BOARD_NAME)


def unset(value: Any) -> bool:
    return value is None or value == ""


def text(value: Any, field: str, most: int) -> str:
    if type(value) is not str:
        kind = type(value)
        if not (kind is int or (kind in (float, Decimal) and -1e20 < value < 1e20 and value == int(value))):
            raise Invalid(f"{field} is {quoted(value)}: expected text")
        value = str(int(value))
    size = len(value) if value.isascii() else len(value.encode())
    if size > most:
        raise Invalid(
            f"{field} is {quoted(value)}: expected at most {most} bytes, got {size}", field, "too_long", most
        )
    if "\0" in value:
        raise Invalid(
            f"{field} is {quoted(value)}: expected text without a NUL character", field, "unreadable"
        )
    return str(value)


def identifier(value: Any, field: str = "player") -> str:
    if type(value) is str and 0 < len(value) <= MAX_ID and "\0" not in value and value.isascii():
        return value
    if value == "":
        raise Invalid(f"{field} is empty: expected 1 to {MAX_ID} bytes of text", field, "empty")
    return text(value, field, MAX_ID)


def players(values: list[Any]) -> tuple[bytes, ...]:
    return tuple(sorted({identifier(value, "players").encode() for value in values}))


def is_board_name(text: str) -> bool:
    return bool(_BOARD_NAME.fullmatch(text))


def board_name(value: Any) -> str:
    if type(value) is not str or not _BOARD_NAME.fullmatch(value):
        expected = "1 to 64 of A-Z a-z 0-9 _ . : - that start with a letter or digit"
        raise Invalid(f"board is {quoted(value)}: expected {expected}", "board", "unreadable")
    return value


def board_prefix(pattern: str) -> str:
    """What stands before the `*`."""
    if not _BOARD_NAME.fullmatch(pattern[:-1]):
        raise Invalid(f"board is {quoted(pattern)}: expected the start of a board's name, and then one *")
    return pattern[:-1]


def groups(value: Any) -> tuple[str, ...]:
    if type(value) is not list or len(value) > MAX_GROUPS:
        raise Invalid(f"groups is {quoted(value)}: expected an array of at most {MAX_GROUPS} names")
    return tuple(dict.fromkeys(identifier(group, "groups") for group in value if not unset(group)))


def stored_groups(stored: bytes | None) -> list[str]:
    """Lasting groups are stored with a NUL after each."""
    return [*filter(None, (stored or b"").decode().split("\0"))]


def time(value: Any, now: int) -> int:
    try:
        at = micros(value if isinstance(value, datetime) else msgspec.convert(value, Time))
    except msgspec.ValidationError:
        raise Invalid(
            f"at is {quoted(value)}: expected an RFC 3339 time such as 2027-01-02T10:00:00Z"
        ) from None
    if not 0 <= at <= now + MAX_AHEAD * 10**6:
        raise Invalid(
            f"at is {quoted(value)}: expected a time from 1970 to {MAX_AHEAD // 60} minutes from now"
        )
    return at


def meta(value: Any) -> bytes:
    if type(value) is not dict:
        raise Invalid(f"meta is {quoted(value)}: expected an object")
    _check_plain(value, MAX_META_DEPTH)
    encoded = codec.to_json(value)
    if len(encoded) > MAX_META:
        raise Invalid(f"meta takes {len(encoded)} bytes as JSON: expected at most {MAX_META}")
    return encoded


def _check_plain(value: Any, depth: int) -> None:
    """Refuse what JSON and MessagePack cannot both give back."""
    kind = type(value)
    if kind is dict or kind is list:
        if not depth:
            raise Invalid(f"meta is nested too deeply: expected at most {MAX_META_DEPTH} levels")
        if kind is dict and any(type(key) is not str for key in value):
            raise Invalid(f"meta holds {quoted(value)}: expected text keys")
        for item in value.values() if kind is dict else value:
            _check_plain(item, depth - 1)
    elif not (
        kind in (str, bool, type(None))
        or (kind is int and -(2**63) <= value < 2**64)
        or (kind in (float, Decimal) and -1e308 < value < 1e308)
    ):
        raise Invalid(f"meta holds {quoted(value)}: expected text, 64-bit numbers, booleans or null")
