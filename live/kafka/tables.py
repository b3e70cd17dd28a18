"""What Kafka consumers remember of a topic that has no id, to tell it from a later one of the same name."""

from typing import Annotated

from msgspec import Meta, Struct, json

from live.record.sql.database import Transaction

_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Landmark(Struct, frozen=True, forbid_unknown_fields=True):
    """A message, or the end of a partition that holds none."""

    partition: _Count = 0
    start: _Count = 0
    """The partition's lowest offset at the time."""
    offset: _Count = 0
    digest: Annotated[str, Meta(pattern="^[0-9a-f]{0,32}$")] = ""
    """Empty for the end of a partition."""


class KnownTopic(Struct, frozen=True, forbid_unknown_fields=True):
    revision: _Count = 0
    """How often this has been written."""
    remade: _Count = 0
    """How often the topic was found to have been deleted and made again."""
    landmark: Landmark = Landmark()


def one(db: Transaction, id: str) -> KnownTopic:
    document = db.value("SELECT document FROM kafka_topics WHERE id = ?", id)
    return json.decode(document, type=KnownTopic) if document else KnownTopic()


def advance(db: Transaction, id: str, topic: KnownTopic) -> KnownTopic:
    """Of two writers of one revision, the first wins. Returns what stands."""
    sql = """INSERT INTO kafka_topics VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
        SET revision = excluded.revision, document = excluded.document
        WHERE kafka_topics.revision < excluded.revision"""
    db.run(sql, id, topic.revision, json.encode(topic).decode())
    return one(db, id)
