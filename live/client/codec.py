"""JSON in and out. A fraction is a Decimal, so that a score keeps every digit."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any

import msgspec

from live.client.errors import LiveError


def _as_dict(value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"expected text, a number, a time, a list or a mapping, got {type(value).__name__}")
    return dict(value)


_encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=_as_dict)


def encode(value: object) -> bytes:
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise LiveError("invalid", f"cannot be sent as JSON: {error}") from error


def decode(data: bytes | str, kind: Any) -> Any:
    return _decoder(kind).decode(data)


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, float_hook=Decimal)
