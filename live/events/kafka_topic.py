"""All that `live consume` asks of the brokers. Every call here blocks."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
    TopicPartition,
    Uuid,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from live.errors import Misconfigured, Unavailable
from live.events.kafka_messages import Bad

log = logging.getLogger(__name__)

PATIENCE = 10
"""Seconds that the brokers may take to answer a question."""
_QUIET = {"log_level": 0}
"""For all but the consumer, whose log already tells of the same brokers."""


class Topic(Collector):
    """A topic as one consumer group sees it. `settings` are librdkafka's, with `group.id` among them."""

    def __init__(self, name: str, settings: Mapping[str, str]) -> None:
        self.name, self.settings = name, settings
        self._last_error = ""
        try:
            self._admin = AdminClient({**settings, **_QUIET, "error_cb": self._note})  # type: ignore[dict-item]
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

    def identity(self) -> str:
        """Differs from any other topic's, also from an earlier one's of the same name.

        Brokers before Kafka 2.8 give topics no id, and there the name has to do.
        """
        topic_id = self.look_up(self.name).topic_id
        if str(topic_id) != str(Uuid(0, 0)):
            return str(topic_id)
        cluster = self._admin.list_topics(self.name, timeout=PATIENCE).cluster_id
        return blake2b(f"{cluster}/{self.name}".encode(), digest_size=16).hexdigest()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The lag is asked of the brokers at each scrape, so it keeps growing while the consumer is stuck."""
        group = self.settings["group.id"]
        lag = GaugeMetricFamily(
            "live_kafka_lag", "Messages past the committed offset", labels=["group", "topic", "partition"]
        )
        try:
            partitions = [TopicPartition(self.name, p.id) for p in self.look_up(self.name).partitions]
            first = self._offsets(partitions, OffsetSpec.earliest())  # type: ignore[no-untyped-call]
            end = self._offsets(partitions, OffsetSpec.latest())  # type: ignore[no-untyped-call]
            asked = [ConsumerGroupTopicPartitions(group, partitions)]
            answer = self._admin.list_consumer_group_offsets(asked, request_timeout=PATIENCE)[group].result()
        except (KafkaException, Unavailable) as error:
            log.warning("the lag is unknown", extra={"reason": error})
            return
        for committed in answer.topic_partitions:
            number = committed.partition
            behind = end[number] - max(committed.offset, first[number])
            lag.add_metric([group, self.name, str(number)], max(behind, 0))
        yield lag

    def _offsets(self, partitions: list[TopicPartition], which: OffsetSpec) -> dict[int, int]:
        answers = self._admin.list_offsets(dict.fromkeys(partitions, which), request_timeout=PATIENCE)
        return {asked.partition: answer.result().offset for asked, answer in answers.items()}


class Member:
    """This process' place in the consumer group."""

    def __init__(self, topic: Topic) -> None:
        self._name = topic.name
        self._uncommitted: dict[int, int] = {}
        settings = {"auto.offset.reset": "earliest", **topic.settings, "enable.auto.commit": False}
        self._consumer = Consumer(settings | {"logger": log})
        self._consumer.subscribe([topic.name], on_assign=self._assigned)

    def _assigned(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        log.info("assigned", extra={"partitions": [p.partition for p in partitions]})

    def take(self, most: int, seconds: float) -> list[Message]:
        messages = []
        for message in self._consumer.consume(most, seconds):
            if not (error := message.error()):
                messages.append(message)
            elif error.fatal():
                raise Unavailable(f"Kafka has ended this consumer: {error.str()}")
            else:
                log.warning("Kafka reports a fault", extra={"reason": error.str()})
        return messages

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        """A commit fails during a rebalance. The next call makes up for it, on partitions still ours."""
        ours = {assigned.partition for assigned in self._consumer.assignment()}
        due = {number: at for number, at in {**self._uncommitted, **next_offsets}.items() if number in ours}
        self._uncommitted = {}
        try:
            if due:
                offsets = [TopicPartition(self._name, number, at) for number, at in due.items()]
                self._consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:
            self._uncommitted = due
            log.debug("offsets are not committed yet", extra={"reason": error.args[0].str()})

    def close(self) -> None:
        self._consumer.close()


class DeadLetters:
    """The topic that gets what did not count, with its key and timestamp, and the cause in headers."""

    def __init__(self, name: str, source: Topic) -> None:
        source.look_up(name)
        self._name = name
        self._producer = Producer({"message.timeout.ms": 3000 * PATIENCE, **source.settings, **_QUIET})

    def send(self, letters: Sequence[Bad]) -> None:
        """Returns once the brokers have each one, or it is logged that they do not."""
        for bad in letters:
            message = bad.message
            origin = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
            headers = origin | {"code": bad.code, "cause": bad.cause}

            def delivered(error: KafkaError | None, _: object, origin: Mapping[str, object] = origin) -> None:
                if error:
                    log.error("a dead letter was not delivered", extra={**origin, "reason": error.str()})

            if len(self._producer) >= 1000:
                self._producer.flush()
            try:
                self._producer.produce(
                    self._name,
                    bad.value,
                    message.key(),
                    timestamp=max(message.timestamp()[1], 0),
                    headers=[(f"live.{name}", str(value)) for name, value in headers.items()],
                    on_delivery=delivered,
                )
            except KafkaException as error:
                delivered(error.args[0], None)
        self._producer.flush()
