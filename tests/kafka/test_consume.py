import json
import subprocess
import sys
from codecs import BOM_UTF8
from collections import Counter
from contextlib import ExitStack

import msgspec
from confluent_kafka import KafkaError, Message, Producer

from live.kafka.messages import read
from live.wire import MAX_UNITS
from tests.kafka.cluster import OFFSET_COMMIT, PRODUCE
from tests.kafka.results import entries, metric, scores
from tests.support.kubernetes import service_variables
from tests.support.process import free_port
from tests.support.proxy import Proxy
from tests.support.waiting import wait_until

NEW_YEAR = 1_704_067_200_000
SCHEMA = b"\0\0\0\0\7"


def test_a_sum_counts_each_message_once_through_a_kill_a_rebalance_and_a_replay(
    cluster, server, http, board, consume
):
    def produce(messages):
        """Every third message holds two amounts for one player."""
        values = []
        for number in range(messages):
            one = {"player": f"p{number % 7}", "score": number + 1}
            values.append([one, one] if number % 3 == 0 else one)
            totals[one["player"]] += one["score"] * (2 if number % 3 == 0 else 1)
        cluster.produce(board, values, partitions=4)

    totals, group = Counter(), f"live.{board}.{board}"
    http.put(f"/v1/boards/{board}", json={"keep": "sum", "dedupe_for": "PT1S"}).raise_for_status()
    cluster.create(board, partitions=4)
    produce(400)
    with Proxy(server.port) as proxy:
        # The first consumer dies when the server has counted a batch, and it has not heard so.
        proxy.withhold_reply(b"POST ")
        with consume("--board", board, url=f"http://127.0.0.1:{proxy.port}") as first:
            wait_until(lambda: proxy.swallowed, 60)
            first.kill()
        assert scores(http, board)
        cluster.wait_committed(group, board, 0, partitions=4)

        proxy.drop_reply(b"POST ")
        with consume("--board", board, url=f"http://127.0.0.1:{proxy.port}") as second:
            cluster.wait_committed(group, board, 400, partitions=4)
            assert (proxy.dropped, scores(http, board)) == (1, totals)

            produced = 400
            with consume("--board", board) as third:
                while not any(line["partitions"] != "[]" for line in third.logged("assigned")):
                    assert third.alive
                    produce(8)
                    produced += 8
                produce(200)
                cluster.wait_committed(group, board, produced + 200, partitions=4)
            assert (second.alive, third.process.returncode, scores(http, board)) == (True, 0, totals)

    with consume("--board", board, "--group", "replay") as replay:
        cluster.wait_committed("replay", board, produced + 200, partitions=4)
    assert (scores(http, board), replay.logged("bad message")) == (totals, [])


def test_bad_messages_are_reported_and_stop_nothing(cluster, http, board, consume):
    def score(player, amount, **fields):
        return {"board": board, "player": player, "score": amount, **fields}

    http.put(f"/v1/boards/{board}", json={"keep": "latest", "decimals": 6}).raise_for_status()
    http.put(f"/v1/boards/{board}-over", json={"closes_at": "2020-01-01T00:00:00Z"}).raise_for_status()
    messages = [
        score("json", 9),
        b"{not json",
        msgspec.msgpack.encode(score("packed", 2.5)),
        score("word", "lots"),
        None,
        score("lost", 1, board="no-such-board"),
        [score("first", 3), score("late", 4, board=f"{board}-over"), score("third", 5)],
        msgspec.msgpack.encode(score(b"binary", 1)),
        score("misspelt", 1, nmae="x"),
        score("json", 1),
        score("dated", 6, at="2023-05-06T07:08:09Z"),
        b'{"board": "%b", "player": "exact", "score": 9007199254.740991}' % board.encode(),
    ]
    cluster.create(board)
    cluster.create(f"{board}.dead")
    cluster.produce(board, messages, timestamp=NEW_YEAR, key="k")
    port = free_port()
    with consume("--dead-letters", f"{board}.dead", "--metrics-port", port) as consumer:
        cluster.wait_committed(f"live.{board}", board, len(messages))
        counted = [metric(port, f"live_kafka_{name}") for name in ("accepted_total", "bad_total", "lag")]

    assert counted == [7, 7, 0]
    assert "9007199254.740991" in http.get(f"/v1/boards/{board}/rank?player=exact").text
    found = {player: (e["score"], e["at"][:10]) for player, e in entries(http, board).items()}
    del found["exact"]
    assert found == {
        "json": (1, "2024-01-01"),
        "packed": (2.5, "2024-01-01"),
        "first": (3, "2024-01-01"),
        "third": (5, "2024-01-01"),
        "dated": (6, "2023-05-06"),
    }
    causes = {line["offset"]: line["cause"] for line in consumer.logged("bad message")}
    named = {1: "JSON", 3: "'lots'", 4: "empty", 5: "no-such-board", 6: "[1].", 7: "player", 8: "nmae"}
    assert causes.keys() == named.keys()
    assert all(named[offset] in cause for offset, cause in causes.items()), causes
    letters = {int(dict(m.headers())["live.offset"]): m for m in cluster.read(f"{board}.dead", 7)}
    assert {n: dict(m.headers())["live.cause"].decode() for n, m in letters.items()} == causes
    assert (letters[1].value(), letters[1].key(), letters[1].timestamp()[1]) == (b"{not json", b"k", NEW_YEAR)
    assert json.loads(letters[6].value()) == messages[6][1]


def test_lag_grows_while_the_server_is_away_and_a_topic_made_again_counts_afresh(
    cluster, server, http, board, consume
):
    http.put(f"/v1/boards/{board}", json={"keep": "sum"}).raise_for_status()
    cluster.create(board)
    port = free_port()
    with (
        Proxy(free_port()) as proxy,
        consume("--board", board, "--metrics-port", port, url=f"http://127.0.0.1:{proxy.port}") as consumer,
    ):
        wait_until(lambda: consumer.logged("trying again"), 60)
        cluster.produce(board, [{"player": "a", "score": 1}] * 5)
        assert metric(port, "live_kafka_lag") == 5
        proxy.point_at(server.port)
        cluster.wait_committed(f"live.{board}.{board}", board, 5)

        cluster.delete(board)
        cluster.create(board)
        cluster.produce(board, [{"player": "a", "score": 100}] * 3)
        wait_until(lambda: scores(http, board) == {"a": 305}, 60)


def test_a_best_board_is_filled_with_settings_from_a_file_and_without_timestamps(
    cluster, http, board, consume, tmp_path
):
    http.put(f"/v1/boards/{board}", json={}).raise_for_status()
    cluster.create(board)
    cluster.produce(board, [{"player": "a", "score": score} for score in (2, 3, 1)], timestamp=NEW_YEAR)
    (tmp_path / "kafka.properties").write_text(f"# Comment\r\n\r\ngroup.id = {board}-filed\r\n")
    with consume("--board", board, "--no-timestamps", "--config", tmp_path / "kafka.properties"):
        cluster.wait_committed(f"{board}-filed", board, 3)
    (entry,) = entries(http, board).values()
    assert entry["score"] == 3 and entry["at"] > "2025"


def test_a_replay_brings_back_no_best_result_that_a_host_has_removed(cluster, http, board, consume):
    http.put(f"/v1/boards/{board}", json={}).raise_for_status()
    cluster.create(board)
    cluster.produce(board, [{"player": "cheat", "score": 9}, {"player": "a", "score": 1}])
    with consume("--board", board, "--group", "first"):
        cluster.wait_committed("first", board, 2)
    http.delete(f"/v1/boards/{board}/players?player=cheat").raise_for_status()
    with consume("--board", board, "--group", "replay"):
        cluster.wait_committed("replay", board, 2)
    assert scores(http, board) == {"a": 1}


def test_nothing_is_committed_until_its_dead_letter_is_delivered(cluster, http, board, consume):
    http.put(f"/v1/boards/{board}", json={"keep": "sum"}).raise_for_status()
    cluster.create(board)
    cluster.create("dead")
    cluster.produce(board, [b"{first", {"player": "a", "score": 1}, b"{second"])
    cluster.refuse(PRODUCE, KafkaError.TOPIC_AUTHORIZATION_FAILED)
    arguments = "--board", board, "--group", "g", "--dead-letters", "dead"
    with consume(*arguments) as stopped:
        wait_until(lambda: len(stopped.logged("trying again")) >= 2, 60)
    reason = stopped.logged("trying again")[0]["reason"]
    assert "offset 0 of partition 0" in reason and "authorization" in reason
    cluster.wait_committed("g", board, 0)

    with consume(*arguments) as consumer:
        wait_until(lambda: consumer.logged("trying again"), 60)
        cluster.stop_refusing(PRODUCE)
        cluster.wait_committed("g", board, 3)
    assert [letter.value() for letter in cluster.read("dead", 2)] == [b"{first", b"{second"]
    assert scores(http, board) == {"a": 1}


def test_a_message_of_the_greatest_size_fits_in_a_dead_letter(cluster, http, board, consume):
    cluster.create(board)
    cluster.create("dead")
    cluster.produce(board, [b"x" * 999_950])
    with consume("--group", "g", "--dead-letters", "dead"):
        cluster.wait_committed("g", board, 1)
    assert [len(letter.value()) for letter in cluster.read("dead", 1)] == [999_950]


def test_json_counts_behind_schema_registrys_prefix_or_a_byte_order_mark(cluster, http, board, consume):
    one, refused = b'{"player": "a", "score": 1}', b'{"player": "a", "score": "lots"}'
    http.put(f"/v1/boards/{board}", json={"keep": "sum"}).raise_for_status()
    cluster.create(board)
    cluster.create("dead")
    values = [SCHEMA + one, b"\1" + bytes(16) + one, BOM_UTF8 + one, SCHEMA + b"[%b,%b]" % (one, refused)]
    cluster.produce(board, values)
    with consume("--board", board, "--group", "g", "--dead-letters", "dead"):
        cluster.wait_committed("g", board, 4)
    assert scores(http, board) == {"a": 4}
    assert [letter.value() for letter in cluster.read("dead", 1)] == [refused]


def test_a_topic_of_avro_ends_it_but_one_such_message_among_others_does_not(cluster, http, board, consume):
    http.put(f"/v1/boards/{board}", json={"keep": "sum"}).raise_for_status()
    cluster.create(board)
    cluster.produce(board, [SCHEMA + b"\x06ada\x02"])
    with consume("--board", board, "--group", "g") as ended:
        assert ended.process.wait(60) == 1
    assert "Avro" in ended.log.splitlines()[-1]
    cluster.wait_committed("g", board, 0)

    cluster.produce(board, [{"player": "a", "score": 1}])
    with consume("--board", board, "--group", "g") as consumer:
        cluster.wait_committed("g", board, 2)
    assert (scores(http, board), len(consumer.logged("bad message"))) == ({"a": 1}, 1)


def test_lag_falls_to_zero_behind_a_transactions_marker(cluster, http, board, consume):
    http.put(f"/v1/boards/{board}", json={"keep": "sum"}).raise_for_status()
    cluster.create(board)
    producer = Producer({"bootstrap.servers": cluster.brokers, "transactional.id": board})
    producer.init_transactions(30)
    producer.begin_transaction()
    producer.produce(board, b'{"player": "a", "score": 1}')
    producer.commit_transaction(30)
    port = free_port()
    with consume("--board", board, "--group", "g", "--metrics-port", port):
        cluster.wait_committed("g", board, 2)
        assert (metric(port, "live_kafka_lag"), scores(http, board)) == (0, {"a": 1})


def test_refused_commits_are_one_warning_and_are_made_up_for(cluster, http, board, consume):
    http.put(f"/v1/boards/{board}", json={}).raise_for_status()
    cluster.create(board)
    cluster.produce(board, [{"player": "a", "score": 1}])
    cluster.refuse(OFFSET_COMMIT, KafkaError.GROUP_AUTHORIZATION_FAILED, times=5)
    with consume("--board", board, "--group", "g") as consumer:
        cluster.wait_committed("g", board, 1)
        wait_until(lambda: consumer.logged("Kafka commits offsets again"))
    (line,) = consumer.logged("Kafka refuses to commit offsets")
    assert line["level"] == "warning" and "authorization" in line["reason"]


def test_the_variables_of_kubernetes_services_are_not_taken_for_settings(cluster, http, board, consume):
    env = {"LIVE_KAFKA_GROUP_ID": "from-env"}
    for service in "LIVE", "LIVE_KAFKA", "LIVE_KAFKA_BOOTSTRAP":
        env |= service_variables(service)
    http.put(f"/v1/boards/{board}", json={}).raise_for_status()
    cluster.create(board)
    cluster.produce(board, [{"player": "a", "score": 1}])
    with consume("--board", board, env=env):
        cluster.wait_committed("from-env", board, 1)
    assert scores(http, board) == {"a": 1}


def test_sequences_stay_exact_at_any_offset():
    two = json.dumps([{"player": "a", "score": 1}] * 2).encode()
    messages = [Message("scores", 0, offset, value=two) for offset in (0, 2**39 - 1, 2**39, 2**62)]
    (lane,) = read(messages, "topic", timestamps=False, lanes=1).lanes
    numbers = [(submission.source, submission.sequence) for submission in lane.submissions]
    assert numbers == sorted(set(numbers)) and len(numbers) == 8
    assert max(sequence for _, sequence in numbers) <= MAX_UNITS


def test_a_wrong_board_or_key_ends_it_before_a_message_is_lost(cluster, http, board, consume):
    viewer = http.post("/v1/tokens", json={"role": "viewer", "boards": ["*"]}).json()["token"]
    cluster.create(board)
    cluster.produce(board, [{"player": "a", "score": 1}])
    consumers = {
        "no-such-board": consume("--board", "no-such-board", "--group", board),
        "viewer": consume("--group", board, key=viewer),
        "sasl.mechanizm": consume("-X", "sasl.mechanizm=PLAIN"),
    }
    with ExitStack() as stack:
        for consumer in consumers.values():
            stack.enter_context(consumer.start(wait=False).process)
            stack.callback(consumer.process.kill)
        for cause, consumer in consumers.items():
            assert consumer.process.wait(60) == 1
            assert cause in consumer.log.splitlines()[-1]
    cluster.wait_committed(board, board, 0)


def test_a_missing_extra_is_named_in_one_line():
    hidden = "import sys; sys.modules['confluent_kafka'] = None; from live.cli.main import main; main()"
    run = subprocess.run([sys.executable, "-c", hidden, "consume", "scores"], capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.splitlines() == [
        "Error: live consume needs the extra `kafka`: pip install 'live-leaderboard[kafka]'"
    ]
