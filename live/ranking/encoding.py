"""The one codec for commands, results and effects: MessagePack, as Lua's cmsgpack reads and writes it.

cmsgpack has one type for text and bytes. So both are written as text, and read back as what the
field's annotation says.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

import msgpack
import msgspec

from live.ranking.commands import Command, Manner, Scores
from live.ranking.effects import Effect, OfFact, Origin

pack: Callable[[Any], bytes] = msgpack.Packer(use_bin_type=False).pack
_BYTES = (bytes,)


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, raw=True, use_list=False)


def encode(value: object) -> bytes:
    return pack(msgspec.to_builtins(value, builtin_types=_BYTES))


def encode_commands(commands: Sequence[Command]) -> bytes:
    """How many values there are, and the values, as `flush.lua` takes them."""
    values, count = b"", len(commands)
    for command in commands:
        if type(command) is Scores:
            values, count = values + _packed(command.manner) + pack(command.rows), count + 1
        else:
            values += encode(command)
    return pack(count) + values


@lru_cache(1024)
def _packed(manner: Manner) -> bytes:
    return pack(encode(manner))


@cache
def _reader(kind: Any) -> Callable[[Any], Any] | None:
    """What turns an unpacked value into this type, or None if it is one already."""
    if kind is str:
        return bytes.decode
    if get_origin(kind) is UnionType:  # Lua writes false for None.
        present = _reader(get_args(kind)[0])
        return lambda value: present(value) if value and present else None
    if get_origin(kind) is Sequence:
        item = _reader(get_args(kind)[0])
        return item and (lambda values: tuple(map(item, values)))
    if not issubclass(kind, msgspec.Struct):
        return None
    readers = [_reader(field.type) for field in msgspec.structs.fields(kind)]
    converted = [(index, read) for index, read in enumerate(readers) if read]
    if not converted:
        return lambda values: kind(*values)

    def read_struct(values: Sequence[Any]) -> Any:
        fields = [*values]
        for index, read in converted:
            if index < len(fields):
                fields[index] = read(fields[index])
        return kind(*fields)

    return read_struct


_EFFECTS: dict[bytes, Any] = {
    kind.__name__.encode(): _reader(kind) for kind in (*Effect.__subclasses__(), *OfFact.__subclasses__())
}


def read_effects(unpacked: Sequence[Any]) -> list[Effect]:
    return [_EFFECTS[effect[0]](effect[1:]) for effect in unpacked]


class Section(NamedTuple):
    """What one flush did to one shard."""

    at: int
    origin: Origin
    effects: list[Effect]


_NO_BOARD = encode(Origin(0, (), 0, False))


def write_section(*effects: Effect) -> bytes:
    """For effects that belong to no shard."""
    return _NO_BOARD + encode(effects)


def write_entry(at: int, *effects: Effect) -> bytes:
    return pack(at) + write_section(*effects)


def read_entry(entry: bytes) -> Iterator[Section]:
    """A log entry is a time, and then for each shard its origin and its effects."""
    values = msgpack.Unpacker(raw=True, use_list=False, max_buffer_size=len(entry), read_size=1)
    values.feed(entry)
    at = values.unpack()
    while values.tell() < len(entry):
        yield Section(at, Origin(*values.unpack()), read_effects(values.unpack()))


def split_entry(entry: bytes) -> Iterator[bytes]:
    """The entry as one for each of its sections. Whatever cannot be told apart comes last, as it is."""
    values = msgpack.Unpacker(max_buffer_size=len(entry), read_size=1)
    values.feed(entry)
    time, start = b"", 0
    with suppress(msgpack.UnpackException, ValueError):
        values.skip()
        time, start = entry[: values.tell()], values.tell()
        while start < len(entry):
            values.skip()
            values.skip()
            yield time + entry[start : values.tell()]
            start = values.tell()
    if start < len(entry):
        yield time + entry[start:]
