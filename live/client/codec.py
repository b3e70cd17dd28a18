"""JSON in and out, keeping every digit of a score."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

import msgspec

from live.errors import Invalid

_encoder = msgspec.json.Encoder(decimal_format="number")
_untyped = msgspec.json.Decoder(float_hook=Decimal)
# A score too long for a float has 16 digits, at most 6 of them decimals.
_LONG_NUMBER = re.compile(rb"\.(?<=\d{10}\.)")


def encode(value: object) -> bytes:
    try:
        return _encoder.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"cannot be sent as JSON: {error}") from error


def decode(data: bytes, kind: Any) -> Any:
    value = _decoder(kind).decode(data)
    return _restore(value, _untyped.decode(data)) if _LONG_NUMBER.search(data) else value


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)


def _restore(value: Any, exact: Any) -> Any:
    """Put a Decimal wherever a float has lost digits."""
    if isinstance(value, float):
        return value if Decimal(str(value)) == exact else exact
    if isinstance(value, list):
        return list(map(_restore, value, exact))
    if isinstance(value, dict):
        return {key: _restore(item, exact[key]) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        fields = exact.keys() & value.__struct_fields__
        return msgspec.structs.replace(value, **{f: _restore(getattr(value, f), exact[f]) for f in fields})
    return value
