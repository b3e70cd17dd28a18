"""The topic that `live consume` reads, and its place in the consumer group. Every call here blocks."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    Message,
    TopicCollection,
    TopicPartition,
    Uuid,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from msgspec import msgpack
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from live.errors import Misconfigured, Unavailable
from live.kafka.tables import Landmark

log = logging.getLogger(__name__)

PATIENCE = 10
"""Seconds that the brokers may take to answer a question."""
QUIET = {"log_level": 0}
"""For all but the consumer, whose log already tells of the same brokers."""
_FIXED = {"enable.auto.commit": False, "enable.partition.eof": True}
_FOR_ONE_MESSAGE = {
    **_FIXED,
    "auto.offset.reset": "error",
    "isolation.level": "read_uncommitted",
    "fetch.wait.max.ms": 10,
    "max.partition.fetch.bytes": 1024,
}


class Topic(Collector):
    """A topic as one consumer group sees it. `settings` are librdkafka's, with `group.id` among them."""

    def __init__(self, name: str, settings: Mapping[str, str]) -> None:
        self.name, self.settings = name, settings
        self._last_error = ""
        try:
            self._admin = AdminClient({**settings, **QUIET, "error_cb": self._note})  # type: ignore[dict-item]
        except KafkaException as error:
            raise Misconfigured(f"Kafka's settings are wrong: {error.args[0].str()}") from None

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()

    def look_up(self, name: str) -> Any:
        try:
            return self._admin.describe_topics(TopicCollection([name]), request_timeout=PATIENCE)[
                name
            ].result()
        except KafkaException as error:
            self._admin.poll(0)
            timed_out = error.args[0].code() == KafkaError._TIMED_OUT
            cause = (timed_out and self._last_error) or error.args[0].str()
            raise Unavailable(f"cannot read the topic {name}: {cause}") from None

    def id(self) -> str | None:
        """None on brokers that give topics no id: Kafka before 2.8, and Redpanda before mid-2025."""
        topic_id = str(self.look_up(self.name).topic_id)
        return None if topic_id == str(Uuid(0, 0)) else topic_id

    def digest_of_name(self) -> str:
        """Differs between clusters."""
        with self._reading():
            cluster = self._admin.list_topics(self.name, timeout=PATIENCE).cluster_id
        return blake2b(f"{cluster}/{self.name}".encode(), digest_size=16).hexdigest()

    def oldest_landmark(self) -> Landmark:
        """In the partition that holds the most."""
        with self._reading():
            spans = self._spans(self._partitions())
            fullest = max(spans, key=lambda number: (len(spans[number]), spans[number].stop))
            return self._landmark(fullest, spans[fullest], 0)

    def landmark_from(self, partition: int, offset: int) -> Landmark | None:
        """The first message at or after the offset, or else the end. None if there is no such partition."""
        if partition not in self._partitions():
            return None
        with self._reading():
            return self._landmark(partition, self._spans([partition])[partition], offset)

    def _landmark(self, partition: int, span: range, offset: int) -> Landmark:
        if offset >= span.stop or not span:
            return Landmark(partition, span.start, span.stop)
        self._reader.assign([TopicPartition(self.name, partition, max(offset, span.start))])
        try:
            message = self._reader.poll(PATIENCE)
        finally:
            self._reader.unassign()
        if message is None:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
        if error := message.error():
            if error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            return Landmark(partition, span.start, span.stop)
        content = msgpack.encode([message.timestamp()[1], message.key(), message.value()])
        digest = blake2b(content, digest_size=16).hexdigest()
        return Landmark(partition, span.start, message.offset() or 0, digest)

    @cached_property
    def _reader(self) -> Consumer:
        return Consumer({**self.settings, **QUIET, **_FOR_ONE_MESSAGE})

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            raise Unavailable(f"cannot read the topic {self.name}: {error.args[0].str()}") from None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The lag is asked of the brokers at each scrape, so it keeps growing while the consumer is stuck."""
        group = self.settings["group.id"]
        lag = GaugeMetricFamily(
            "live_kafka_lag", "Messages past the committed offset", labels=["group", "topic", "partition"]
        )
        try:
            spans = self._spans(self._partitions())
            asked = [ConsumerGroupTopicPartitions(group, [TopicPartition(self.name, n) for n in spans])]
            answer = self._admin.list_consumer_group_offsets(asked, request_timeout=PATIENCE)[group].result()
        except (KafkaException, Unavailable) as error:
            log.warning("the lag is unknown", extra={"reason": error})
            return
        for committed in answer.topic_partitions:
            span = spans[committed.partition]
            behind = span.stop - max(committed.offset, span.start)
            lag.add_metric([group, self.name, str(committed.partition)], max(behind, 0))
        yield lag

    def _partitions(self) -> list[int]:
        return sorted(partition.id for partition in self.look_up(self.name).partitions)

    def _spans(self, partitions: list[int]) -> dict[int, range]:
        """The offsets that each partition holds."""
        first = self._offsets(partitions, OffsetSpec.earliest())  # type: ignore[no-untyped-call]
        end = self._offsets(partitions, OffsetSpec.latest())  # type: ignore[no-untyped-call]
        return {number: range(first[number], end[number]) for number in partitions}

    def _offsets(self, partitions: list[int], which: OffsetSpec) -> dict[int, int]:
        asked = {TopicPartition(self.name, number): which for number in partitions}
        answers = self._admin.list_offsets(asked, request_timeout=PATIENCE)
        return {each.partition: answer.result().offset for each, answer in answers.items()}


class Taken(NamedTuple):
    messages: list[Message]
    next_offsets: dict[int, int]
    """What to commit for each partition once the messages have counted."""


class Member:
    """This process' place in the consumer group."""

    def __init__(self, topic: Topic) -> None:
        self._name = topic.name
        self._refusal: str | None = None
        settings = {"auto.offset.reset": "earliest", **topic.settings, **_FIXED}
        self._consumer = Consumer(settings | {"logger": log})
        self._consumer.subscribe([topic.name], on_assign=self._assigned)

    def _assigned(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        log.info("assigned", extra={"partitions": [p.partition for p in partitions]})

    def take(self, most: int, seconds: float) -> Taken:
        messages, next_offsets = [], {}
        for message in self._consumer.consume(most, seconds):
            if not (error := message.error()):
                messages.append(message)
                next_offsets[message.partition() or 0] = (message.offset() or 0) + 1
            elif error.code() == KafkaError._PARTITION_EOF:
                # Transactions' markers and aborted messages take offsets too, but are never handed over.
                next_offsets[message.partition() or 0] = message.offset() or 0
            elif error.fatal():
                raise Unavailable(f"Kafka has ended this consumer: {error.str()}")
            else:
                log.warning("Kafka reports a fault", extra={"reason": error.str()})
        return Taken(messages, next_offsets)

    def commit(self, next_offsets: Mapping[int, int]) -> dict[int, int]:
        """Returns the offsets to try again, as during a rebalance. Others' partitions are left to them."""
        ours = {assigned.partition for assigned in self._consumer.assignment()}
        due = {number: at for number, at in next_offsets.items() if number in ours}
        refusal = self._try_commit(due) if due else None
        if due and refusal != self._refusal:  # It is tried ten times a second, so only a change is logged.
            self._refusal = refusal
            if refusal:
                log.warning("Kafka refuses to commit offsets", extra={"reason": refusal})
            else:
                log.info("Kafka commits offsets again")
        return due if refusal else {}

    def _try_commit(self, next_offsets: Mapping[int, int]) -> str | None:
        """Returns the reason if any partition's is refused."""
        offsets = [TopicPartition(self._name, number, at) for number, at in next_offsets.items()]
        try:
            answers = self._consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:
            return str(error.args[0].str())
        return next((answer.error.str() for answer in answers if answer.error), None)

    def close(self) -> None:
        self._consumer.close()
