from itertools import count

import httpx
import pytest

from tests.kafka.cluster import Consume, MockCluster

QUICK = ["-X", "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=200", "-X", "fetch.wait.max.ms=20"]


@pytest.fixture
def cluster():
    with MockCluster() as cluster:
        yield cluster


@pytest.fixture
def http(server):
    with server.client(httpx.Client) as client:
        yield client


@pytest.fixture
def consume(cluster, server, board, tmp_path):
    """Makes a consumer of the topic that is named like the test's board."""
    numbers = count()

    def consume(*arguments, url=server.url, key=server.key, env=None):
        return Consume(
            tmp_path / f"{next(numbers)}.log", cluster, url, key, board, *QUICK, *arguments, env=env
        )

    return consume
