import dataclasses
import os

import pytest

from live.cli import config
from live.cli.datadir import DataDir
from live.errors import Misconfigured
from live.record.sql.database import Record
from live.settings import Settings
from tests.ops.helpers import ROOT, refusal_to_serve
from tests.support.server import environment


@pytest.fixture
def settings_from(monkeypatch):
    def read(**variables):
        monkeypatch.setattr(os, "environ", environment(variables))
        return config.from_environment()

    return read


def test_every_setting_has_a_variable_that_the_manual_names():
    worked_out = {"partitions", "snapshot"}
    assert config.VARIABLES.keys() | worked_out == {field.name for field in dataclasses.fields(Settings)}
    manual = (ROOT / "docs/operations.md").read_text()
    variables = [*config.VARIABLES.values(), config.LOG_LEVEL, config.REDIS_TLS_VERIFY, config.DATABASE_POOL]
    assert [variable.name for variable in variables if f"`{variable.name}`" not in manual] == []


@pytest.mark.parametrize(
    ("name", "text", "field", "value"),
    [
        ("LIVE_LINGER_MS", "2.5", "linger", 0.0025),
        ("LIVE_LINGER_MS", "", "linger", 0),
        ("LIVE_ARCHIVE_AFTER", "0", "archive_after", 0),
        ("LIVE_TRAIL_FOR", "P2D", "trail_for", 172800),
        ("LIVE_MAX_SOCKETS", "12", "max_sockets", 12),
        ("LIVE_PLAYER_RATE", "0.5", "player_rate", 0.5),
        ("LIVE_PUBLIC_URL", "https://scores.example.com/", "public_url", "https://scores.example.com"),
        ("LIVE_ARCHIVE_URL", "past seasons", "archive_url", "past seasons"),
        ("DATABASE_URL", "postgres://db/live", "database_url", "postgres://db/live"),
        ("DATABASE_URL", "postgres://a:b/#c@[::1]:5/d", "database_url", "postgres://a:b/#c@[::1]:5/d"),
        ("DATABASE_URL", "postgres://a:1,b:2/live", "database_url", "postgres://a:1,b:2/live"),
        ("DATABASE_URL", "postgresql:///live?host=/run", "database_url", "postgresql:///live?host=/run"),
    ],
)
def test_a_variable_sets_its_field(settings_from, name, text, field, value):
    assert getattr(settings_from(**{name: text}), field) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("LIVE_LINGER_MS", "5ms"),
        ("LIVE_LINGER_MS", "-1"),
        ("LIVE_LINGER_MS", "nan"),
        ("LIVE_TRAIL_FOR", "a month"),
        ("LIVE_TRAIL_FOR", "-5"),
        ("LIVE_MAX_SOCKETS", "1.5"),
        ("LIVE_PROXY_HOPS", "-1"),
        ("LIVE_ADDRESS_RATE", "0"),
        ("LIVE_PUBLIC_URL", "scores.example.com"),
        ("LIVE_PUBLIC_URL", "https://example.com/scores"),
        ("LIVE_DATABASE_POOL", "2"),
        ("LIVE_REDIS_TLS_VERIFY", "maybe"),
    ],
)
def test_a_bad_value_is_named_with_its_variable(settings_from, name, text):
    with pytest.raises(Misconfigured, match=f"^{name}: expected .*, got '{text}'$"):
        settings_from(**{name: text})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("REDIS_URL", "http://:hunter2@cache"),
        ("REDIS_URL", "redis://cache:hunter2"),
        ("DATABASE_URL", "mysql://live:hunter2@db/live"),
        ("DATABASE_URL", "postgres://live:hunter2@db:port/live"),
        ("LIVE_API_KEY", "hunter2 and a space"),
        ("LIVE_TOKEN_SECRET", "hunter2"),
        ("LIVE_ARCHIVE_URL", "ftp://live:hunter2@files"),
    ],
)
def test_a_bad_secret_is_refused_without_being_shown(settings_from, name, text):
    with pytest.raises(Misconfigured, match=f"^{name}: expected") as refusal:
        settings_from(**{name: text})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("host", "variables", "verified"),
    [
        ("ec2-1-2-3-4.compute-1.amazonaws.com", {"DYNO": "web.1"}, False),
        ("ec2-1-2-3-4.eu-west-1.compute.amazonaws.com", {"DYNO": "run.1"}, False),
        ("ec2-1-2-3-4.compute-1.amazonaws.com", {"DYNO": "web.1", "LIVE_REDIS_TLS_VERIFY": "true"}, True),
        ("ec2-1-2-3-4.compute-1.amazonaws.com", {}, True),
        ("scores.use1.cache.amazonaws.com", {"DYNO": "web.1"}, True),
        ("cache.example.com", {"DYNO": "web.1"}, True),
        ("cache.example.com", {"LIVE_REDIS_TLS_VERIFY": "false"}, False),
    ],
)
def test_only_herokus_own_redis_goes_unverified_by_default(settings_from, host, variables, verified):
    url = f"rediss://:password@{host}:6380"
    expected = url if verified else f"{url}?ssl_cert_reqs=none"
    assert settings_from(REDIS_URL=url, **variables).redis_url == expected


@pytest.mark.parametrize("url", ["postgres://a:b?c@db/live", "postgres://db/live?sslmode=require"])
def test_the_pools_size_reaches_the_record(settings_from, url):
    engine = Record(settings_from(DATABASE_URL=url, LIVE_DATABASE_POOL="20").database_url).engine
    assert engine.reads + engine.writes + engine.streams == 20


def test_a_bad_value_stops_the_server_before_it_creates_anything(tmp_path):
    assert "LIVE_LOG_LEVEL" in refusal_to_serve(tmp_path / "data", env={"LIVE_LOG_LEVEL": "loud"})
    assert list(tmp_path.iterdir()) == []


def test_a_key_file_saved_by_notepad_gives_the_key_or_is_named(tmp_path):
    data = DataDir(tmp_path)
    data.key_file.write_text("my-key\r\n", "utf-8-sig")
    assert data.key() == "my-key"
    data.key_file.write_text("my-key\r\n", "utf-16")
    with pytest.raises(Misconfigured, match="api-key: expected printable ASCII"):
        data.key()
