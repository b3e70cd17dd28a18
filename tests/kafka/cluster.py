"""librdkafka's mock cluster, which speaks Kafka's protocol on loopback, and `live consume` against it."""

import ctypes
import json
from ctypes import c_char_p, c_int, c_int16, c_int32, c_int64, c_size_t, c_void_p

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition, cimpl

from tests.support.process import Process
from tests.support.server import LIVE, environment
from tests.support.waiting import wait_until

# confluent-kafka does not wrap the mock's functions, but the library that it is linked to has them.
_library = ctypes.CDLL(cimpl.__file__)


PRODUCE, METADATA, OFFSET_COMMIT = 0, 3, 8
"""The numbers of these requests in Kafka's protocol."""


def _call(name, result, *arguments):
    function = getattr(_library, f"rd_kafka_{name}")
    function.restype = result
    return function(*arguments)


class MockCluster:
    """It keeps only the last 5 MB of each partition."""

    def __enter__(self):
        settings = c_void_p(_call("conf_new", c_void_p))
        _call("conf_set", c_int, settings, b"log_level", b"0", None, c_size_t(0))
        self._owner = c_void_p(_call("new", c_void_p, 0, settings, None, c_size_t(0)))
        self._mock = c_void_p(_call("mock_cluster_new", c_void_p, self._owner, 1))
        _call("mock_group_initial_rebalance_delay_ms", None, self._mock, 0)
        _call("mock_set_controller_id", None, self._mock, 1)
        self.brokers = _call("mock_cluster_bootstraps", c_char_p, self._mock).decode()
        return self

    def __exit__(self, *_):
        _call("mock_cluster_destroy", None, self._mock)
        _call("destroy", None, self._owner)

    def create(self, topic, partitions=1):
        assert _call("mock_topic_create", c_int, self._mock, topic.encode(), partitions, 1) == 0

    def delete(self, topic):
        assert _call("mock_topic_delete", c_int, self._mock, topic.encode()) == 0

    def give_topic_ids(self, given):
        """They came with version 10 of the request for metadata. Only new connections notice a change."""
        versions = c_int16(0), c_int16(12 if given else 9)
        assert _call("mock_set_apiversion", c_int, self._mock, c_int16(METADATA), *versions) == 0

    def expire(self, topic, before):
        """Drops the oldest messages of the first partition, as retention does."""
        where = topic.encode(), c_int32(0), c_int64(before)
        assert _call("mock_partition_delete_records", c_int, self._mock, *where) == 0

    def refuse(self, request, error, times=10_000):
        errors = (c_int * times)(*[error] * times)
        _call("mock_push_request_errors_array", None, self._mock, c_int16(request), c_size_t(times), errors)

    def stop_refusing(self, request):
        _call("mock_clear_request_errors", None, self._mock, c_int16(request))

    def produce(self, topic, values, partitions=1, **fields):
        """The values go to the partitions in turn, as JSON unless they are bytes or None."""
        producer = Producer({"bootstrap.servers": self.brokers, "queue.buffering.max.messages": 0})
        for number, value in enumerate(values):
            encoded = json.dumps(value) if isinstance(value, dict | list) else value
            producer.produce(topic, encoded, partition=number % partitions, **fields)
        assert producer.flush(60) == 0

    def consumer(self, group):
        """One that joins no group, to look at a group's offsets or at messages."""
        return Consumer({"bootstrap.servers": self.brokers, "group.id": group, "enable.auto.commit": False})

    def read(self, topic, count):
        with self.consumer("reader") as reader:
            reader.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
            return reader.consume(count, 30)

    def wait_committed(self, group, topic, count, partitions=1, timeout=60):
        """Waits until the group has committed this many messages in all."""
        asked = [TopicPartition(topic, number) for number in range(partitions)]
        with self.consumer(group) as reader:
            wait_until(lambda: sum(max(p.offset, 0) for p in reader.committed(asked, 30)) == count, timeout)


class Consume(Process):
    def __init__(self, log_file, cluster, url, key, *arguments, env=None):
        command = [LIVE, "consume", "--brokers", cluster.brokers, "--url", url, *arguments]
        super().__init__(log_file, command, env=environment({"LIVE_API_KEY": key, **(env or {})}))

    def logged(self, message):
        lines = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["message"] == message]
