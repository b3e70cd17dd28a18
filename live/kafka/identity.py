"""Tells a topic from an earlier one of the same name, whose offsets it uses again.

Most brokers give each topic an id. For the others, the server remembers one of the topic's messages as a
landmark. A topic in which another message has that place, or which is too short to have it, is a new one.
"""

from asyncio import to_thread

from live import codec
from live.client import Client
from live.kafka.tables import KnownTopic, Landmark
from live.kafka.topic import Topic


def is_same_log(before: Landmark, now: Landmark) -> bool:
    """`now` is the first thing at or after the offset of `before`, which may have expired since."""
    if now.start < before.start or now.offset < before.offset:
        return False
    return now.offset > before.offset or before.digest in ("", now.digest)


class Identity:
    def __init__(self, client: Client, topic: Topic) -> None:
        self._client, self._topic = client, topic
        self._id_in_use: str | None = None

    async def current(self) -> str:
        """The first part of each submission's `source`. Servers keep those for good, so its form is fixed."""
        topic_id = await to_thread(self._topic.id)
        if topic_id and topic_id == self._id_in_use:
            return topic_id
        name = await to_thread(self._topic.digest_of_name)
        path = f"/v1/kafka-topics/{name}"
        known = codec.convert(await self._client.request("GET", path), KnownTopic)
        # A topic that got its id from an upgrade of the brokers goes on under the identity that it had.
        if topic_id and not known.revision:
            self._id_in_use = topic_id
            return topic_id
        while (revised := await to_thread(self._revise, known)) != known:
            known = codec.convert(await self._client.request("PUT", path, revised), KnownTopic)
            if known == revised:
                break
        return f"{name}.{known.remade}" if known.remade else name

    def _revise(self, known: KnownTopic) -> KnownTopic:
        """Its next revision, or itself if the brokers show nothing new."""
        found = self._topic.landmark_from(known.landmark.partition, known.landmark.offset)
        is_same = bool(found and is_same_log(known.landmark, found))
        if not (is_same and found and found.digest):
            found = self._topic.oldest_landmark()
        if is_same and found == known.landmark:
            return known
        return KnownTopic(known.revision + 1, known.remade if is_same else known.remade + 1, found)
