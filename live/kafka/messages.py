"""Reads Kafka messages as submissions, numbered so that the server counts each of them once."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from confluent_kafka import Message
from msgspec import Meta, Raw

from live import codec
from live.errors import Invalid
from live.ranking.fields import unset
from live.ranking.times import moment
from live.wire import MAX_ARRAY, Submission

_OFFSETS_A_SOURCE = 2**39
"""A sequence is an offset times MAX_ARRAY plus a place in the message. It must stay below 2^53."""
_LAST_TIMESTAMP = 253_402_300_799_999
"""The end of the year 9999, in milliseconds."""
_SCHEMA_PREFIXES = {b"\0": 5, b"\1": 17}
"""Their lengths, by their first byte. Schema Registry writes a 0 and a schema's id, or a 1 and its GUID."""

OTHER_FORMAT = "The message has Schema Registry's prefix, but is not JSON: Avro and Protobuf cannot be read"


class _Packed(Submission):
    """From MessagePack. It refuses binary for text, which would go on to the server as Base64."""

    player: str | int | float
    name: str | int | None = None
    groups: list[str | int | None] | str | None = None


_JSON: Any = Submission | Annotated[list[Submission], Meta(max_length=MAX_ARRAY)]
_MESSAGEPACK: Any = _Packed | Annotated[list[_Packed], Meta(max_length=MAX_ARRAY)]


class Bad(NamedTuple):
    """A message, or one submission of it, that did not count."""

    message: Message
    code: str
    cause: str
    value: bytes | None
    """What to send again once the cause is put right. It holds nothing that has counted."""


@dataclass
class Lane:
    """Some partitions' submissions, which must be sent in this order, and the message that each came in."""

    submissions: list[Submission] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    places: list[int | None] = field(default_factory=list)
    """Each one's index in its message, or None if the message is not an array."""

    def bad(self, index: int, code: str, cause: str) -> Bad:
        message, place = self.messages[index], self.places[index]
        value = message.value() or b""
        if place is None:
            return Bad(message, code, cause, value)
        return Bad(message, code, f"[{place}].{cause}", bytes(_items(_body(value))[place]))


@dataclass
class Parsed:
    lanes: list[Lane]
    unreadable: list[Bad] = field(default_factory=list)


def read(messages: Iterable[Message], topic_id: str | None, timestamps: bool, lanes: int) -> Parsed:
    """With no `topic_id`, the submissions get no sequence. A partition stays within one lane."""
    batch = Parsed([Lane() for _ in range(lanes)])
    for message in messages:
        partition, offset, value = message.partition() or 0, message.offset() or 0, message.value()
        try:
            if not (body := _body(value or b"")):
                raise Invalid("The message is empty")
            binary = _is_messagepack(body)
            content = codec.decode(body, _MESSAGEPACK if binary else _JSON, binary)
        except Invalid as error:
            cause = OTHER_FORMAT if _is_other_format(value or b"") else error.message
            batch.unreadable.append(Bad(message, error.code, cause, value))
            continue
        at = _time(message.timestamp()[1]) if timestamps else None
        lane, is_array = batch.lanes[partition % lanes], type(content) is list
        for place, submission in enumerate(content if is_array else (content,)):
            if unset(submission.at):
                submission.at = at
            if topic_id and not submission.source:
                submission.source = f"{topic_id}/{partition}/{offset // _OFFSETS_A_SOURCE}"
                submission.sequence = offset % _OFFSETS_A_SOURCE * MAX_ARRAY + place
            lane.submissions.append(submission)
            lane.messages.append(message)
            lane.places.append(place if is_array else None)
    return batch


def _body(value: bytes) -> bytes:
    """Without what a producer may put before JSON. No submission starts with any of these bytes."""
    return value[_SCHEMA_PREFIXES.get(value[:1], 0) :].removeprefix(BOM_UTF8)


def _is_other_format(value: bytes) -> bool:
    return value[:1] in _SCHEMA_PREFIXES and _body(value).lstrip()[:1] not in (b"{", b"[", b"")


def _is_messagepack(value: bytes) -> bool:
    """JSON starts with an ASCII character, and a MessagePack map or array never does."""
    return value[0] >= 0x80


@lru_cache(1024)
def _time(timestamp: int) -> datetime | None:
    """A message with no timestamp has -1. One too far ahead is left for the server to refuse."""
    return moment(1000 * min(timestamp, _LAST_TIMESTAMP)) if timestamp >= 0 else None


@lru_cache(8)
def _items(array: bytes) -> list[Raw]:
    """Cached, since many submissions of one message may be refused."""
    items: list[Raw] = codec.decode(array, list[Raw], _is_messagepack(array))
    return items
