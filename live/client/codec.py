"""JSON in and out. A fraction is a Decimal, so that a score keeps every digit."""

from decimal import Decimal
from functools import cache
from typing import Any

import msgspec

from live.client.errors import LiveError

_encoder = msgspec.json.Encoder(decimal_format="number")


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
