"""Telling a topic from an earlier one of its name, above all on brokers that give topics no id."""

from hashlib import blake2b

import pytest
from confluent_kafka import TopicCollection
from confluent_kafka.admin import AdminClient

from live.kafka.identity import is_same_log
from live.kafka.tables import Landmark
from tests.kafka.results import scores
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def summed_topic_without_id(cluster, http, board):
    http.put(f"/v1/boards/{board}", json={"keep": "sum"}).raise_for_status()
    cluster.give_topic_ids(False)
    cluster.create(board)


@pytest.fixture
def total_after(cluster, http, board, consume):
    """Runs a consumer of that group until it has committed the offset, and gives the player's total."""

    def total_after(group, offset):
        with consume("--board", board, "--group", group):
            cluster.wait_committed(group, board, offset)
        return scores(http, board)["a"]

    return total_after


def amounts(score, count):
    return [{"player": "a", "score": score}] * count


def test_a_topic_made_again_under_a_running_consumer_counts_afresh(
    cluster, http, board, consume, total_after
):
    cluster.produce(board, amounts(1, 5))
    with consume("--board", board, "--group", "g") as consumer:
        cluster.wait_committed("g", board, 5)
        cluster.delete(board)
        cluster.create(board)
        cluster.produce(board, amounts(100, 3))
        wait_until(lambda: scores(http, board) == {"a": 305}, 60)
    assert len(consumer.logged("the topic was deleted and made again")) == 1
    assert total_after("replay", 3) == 305


def test_a_topic_made_again_while_no_consumer_runs_counts_afresh_even_with_the_same_values(
    cluster, board, total_after
):
    cluster.produce(board, amounts(1, 5))
    assert total_after("g", 5) == 5
    for total in 12, 19:
        cluster.delete(board)
        cluster.create(board)
        cluster.produce(board, amounts(1, 7))
        assert total_after("g", 7) == total


def test_neither_retention_nor_an_upgrade_of_the_brokers_makes_a_replay_count(cluster, board, total_after):
    for _ in range(3):
        cluster.produce(board, amounts(1, 2))
    assert total_after("g", 6) == 6
    cluster.expire(board, before=2)
    assert total_after("after-retention", 6) == 6
    cluster.give_topic_ids(True)
    assert total_after("after-upgrade", 6) == 6


@pytest.mark.parametrize("has_id", [False, True])
def test_what_version_0_2_has_counted_does_not_count_again(cluster, http, board, total_after, has_id):
    cluster.give_topic_ids(has_id)
    cluster.produce(board, amounts(1, 5))
    admin = AdminClient({"bootstrap.servers": cluster.brokers})
    name = f"{admin.list_topics(timeout=30).cluster_id}/{board}"
    topic_id = admin.describe_topics(TopicCollection([board]))[board].result().topic_id
    topic = topic_id if has_id else blake2b(name.encode(), digest_size=16).hexdigest()
    sent = [{"player": "a", "score": 1, "source": f"{topic}/0/0", "sequence": n * 10_000} for n in range(3)]
    http.post(f"/v1/boards/{board}/scores", json=sent).raise_for_status()
    assert total_after("g", 5) == 5


def test_of_two_consumers_that_revise_a_topic_the_first_wins(http):
    path = f"/v1/kafka-topics/{'ab' * 16}"
    assert http.get(path).json()["revision"] == 0
    answers = [
        http.put(path, json={"revision": revision, "remade": remade}).json()["remade"]
        for revision, remade in [(1, 0), (2, 1), (2, 0), (1, 0)]
    ]
    assert answers == [0, 1, 1, 1]
    assert http.put("/v1/kafka-topics/scores", json={"revision": 1}).status_code == 422


def test_a_landmark_may_expire_but_not_change():
    before = Landmark(start=10, offset=12, digest="aa")
    same = {
        "untouched": before,
        "compacted away": Landmark(start=10, offset=15, digest="bb"),
        "expired with all the rest": Landmark(start=20, offset=20),
    }
    new = {
        "another message": Landmark(start=10, offset=12, digest="bb"),
        "too short": Landmark(start=10, offset=11),
        "just too short": Landmark(start=10, offset=12),
        "a lower start, and a marker in its place": Landmark(start=0, offset=13, digest="bb"),
    }
    assert [case for case, now in (same | new).items() if is_same_log(before, now)] == [*same]
