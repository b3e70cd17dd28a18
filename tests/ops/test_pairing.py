"""A Redis and a record that must not be used together."""

import pytest

from tests.ops.helpers import live, refusal_to_serve, submit, top
from tests.support.server import Server
from tests.support.services import Redis


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path / "redis") as redis:
        yield redis


def test_a_redis_that_evicts_keys_is_refused_naming_the_setting(tmp_path):
    with Redis(tmp_path / "redis", "--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru") as redis:
        message = refusal_to_serve(tmp_path / "data", env={"REDIS_URL": redis.url})
        assert redis.call("DBSIZE") == 0
    assert all(word in message for word in ("maxmemory-policy", "allkeys-lru", "noeviction"))


def test_a_second_sqlite_record_on_one_redis_is_refused_until_a_rebuild(tmp_path, redis):
    variables = {"REDIS_URL": redis.url}
    first, second = (Server(tmp_path / name, env=variables) for name in ("first", "second"))
    with first:
        submit(first, ada=1)
        message = refusal_to_serve(second.data_dir, env=variables)
        assert "DATABASE_URL" in message and "live rebuild" in message
        submit(first, bo=2)
        assert top(first) == [("bo", 2), ("ada", 1)]

    assert live("rebuild", "--data-dir", second.data_dir, env=variables).returncode == 0
    with second:
        submit(second, cy=3)
        assert top(second) == [("cy", 3)]


def test_a_record_in_use_with_another_redis_is_refused_until_that_server_stops(tmp_path, redis, postgres):
    variables = {"DATABASE_URL": postgres.new_database()}
    with Server(tmp_path / "first", env=variables) as first:
        submit(first, ada=1)
        message = refusal_to_serve(tmp_path / "refused", env=variables | {"REDIS_URL": redis.url})
        assert "REDIS_URL" in message
        submit(first, bo=2)

    with Server(tmp_path / "second", env=variables | {"REDIS_URL": redis.url}) as second:
        assert top(second) == [("bo", 2), ("ada", 1)]
