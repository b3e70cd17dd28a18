"""The server's side of `identity.py`: it keeps what consumers know of a topic.

Kafka cannot keep it, since a group's offsets are deleted with their topic. In the record it is also backed
up and restored together with the sequences that depend on it.
"""

import re

from live.errors import Invalid, quoted
from live.kafka import tables
from live.kafka.tables import KnownTopic
from live.service.current.access import Call


async def get(call: Call, id: str) -> KnownTopic:
    """For `live consume`: what is known of a topic that has no id. The revision is 0 if nothing is."""
    return await call.backend.record.read(tables.one, _checked(id))


async def put(call: Call, id: str, body: KnownTopic) -> KnownTopic:
    """For `live consume`: replace that with a higher revision. The answer is what stands."""
    return await call.backend.record.write(tables.advance, _checked(id), body)


def _checked(id: str) -> str:
    if not re.fullmatch("[0-9a-f]{32}", id):
        raise Invalid(f"id is {quoted(id)}: expected 32 hexadecimal digits")
    return id
