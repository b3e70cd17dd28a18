"""The topic that gets what did not count, with its key and timestamp, and the cause in headers."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException, Producer

from live.errors import Unavailable
from live.kafka.messages import Bad
from live.kafka.topic import PATIENCE, QUIET, Topic

_DEFAULTS = {
    "message.timeout.ms": 3 * PATIENCE * 1000,
    # A letter is longer than its message by the headers. Whether it is too long is for the brokers to say.
    "message.max.bytes": 1_000_000_000,
}
_MOST_QUEUED = 500


class Undelivered(NamedTuple):
    letter: Bad
    reason: str


class DeadLetters:
    """Every call blocks."""

    def __init__(self, name: str, source: Topic) -> None:
        source.look_up(name)
        self._name = name
        self._settings = {**_DEFAULTS, **source.settings, **QUIET}
        self._producer = Producer(self._settings)

    def offer(self, letters: Sequence[Bad]) -> list[Undelivered]:
        """Returns once the brokers have each one, but for those that it lists."""
        undelivered = []

        def note(letter: Bad, error: KafkaError | None, _: object) -> None:
            if error:
                undelivered.append(Undelivered(letter, error.str()))

        for letter in letters:
            message = letter.message
            origin = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
            headers = origin | {"code": letter.code, "cause": letter.cause}
            if len(self._producer) >= _MOST_QUEUED:
                self._producer.flush()
            try:
                self._producer.produce(
                    self._name,
                    letter.value,
                    message.key(),
                    timestamp=max(message.timestamp()[1], 0),
                    headers=[(f"live.{name}", str(value)) for name, value in headers.items()],
                    on_delivery=partial(note, letter),
                )
            except KafkaException as error:
                note(letter, error.args[0], None)
        self._producer.flush()
        if undelivered:  # A producer holds on to a refusal of its topic for minutes, without asking again.
            self._producer = Producer(self._settings)
        return undelivered

    def deliver(self, letter: Bad) -> None:
        """Raises Unavailable unless the brokers take it."""
        if undelivered := self.offer([letter]):
            raise Unavailable(
                f"the topic {self._name} has not taken the dead letter for offset {letter.message.offset()} "
                f"of partition {letter.message.partition()}: {undelivered[0].reason}"
            )
