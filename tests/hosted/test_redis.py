"""Redis as hosted services offer it: behind one name, with ACLs, and with options in its URL."""

import asyncio
import contextlib
import re

import pytest

from live.errors import Misconfigured, Unavailable
from live.store import fitness
from live.store.connection import Store
from live.store.fitness import ACL_RULE, check_redis
from live.store.subscriber import Subscriber
from tests.ops.helpers import ROOT, submit, top
from tests.support.proxy import Proxy
from tests.support.server import Server
from tests.support.services import Redis, free_port
from tests.support.waiting import until
from tests.support.watcher import Watcher


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


def as_user(redis, rule):
    redis.call("ACL", "SETUSER", "app", "reset", "on", ">password", *rule.split())
    return redis.url.replace("//", "//app:password@")


async def check(url):
    store = Store(url)
    try:
        await check_redis(store)
    finally:
        await store.close()


async def test_a_user_with_only_our_rule_follows_a_demoted_primary_that_keeps_its_connections(tmp_path):
    options = "--repl-diskless-sync-delay", 0
    with (
        Redis(tmp_path / "old", *options) as old,
        Redis(tmp_path / "new", *options, "--replicaof", "127.0.0.1", old.port) as new,
        Proxy(old.port) as name,
    ):
        as_user(old, ACL_RULE), as_user(new, ACL_RULE)
        with Server(tmp_path, env={"REDIS_URL": name.url.replace("//", "//app:password@")}) as server:
            submit(server, ada=1)
            async with Watcher(server.ws_url) as watcher:
                view = await watcher.subscribe(board="arena", view="top")
                new.call("REPLICAOF", "NO", "ONE")
                old.call("REPLICAOF", "127.0.0.1", new.port)
                await until(lambda: "read-only replica" in server.log)
                name.target = new.port  # The name follows late, as DNS does.

                assert await asyncio.to_thread(top, server) == [("ada", 1)]
                await asyncio.to_thread(submit, server, bo=2)
                await until(lambda: [row["player"] for row in view.rows] == ["bo", "ada"])
        assert old.call("ACL", "LOG") == new.call("ACL", "LOG") == []


async def test_a_replica_is_waited_for_by_name(tmp_path):
    with (
        Redis(tmp_path, "--replicaof", "127.0.0.1", free_port()) as replica,
        pytest.raises(Unavailable, match="read-only replica"),
    ):
        await check(replica.url)


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("~* +@all", "SPUBLISH, SSUBSCRIBE"),
        ("~* &* +@all -@dangerous", "'info'"),
        ("~* &* +@all -@scripting", "'eval'"),
        ("~* &* +@all -rename -time", "RENAME, TIME"),
        ("~other:* &* +@all", "EVALSHA, EXISTS, EXPIRE and more"),
    ],
)
async def test_a_user_who_lacks_rights_is_told_the_rule_that_mends_it(redis, rule, named):
    with pytest.raises(Misconfigured, match=named) as refusal:
        await check(as_user(redis, rule))
    await check(as_user(redis, f"{rule} {str(refusal.value).partition('ACL rule: ')[2]}"))


async def test_the_rule_is_enough_on_a_cluster(tmp_path):
    with Redis(tmp_path, "--cluster-enabled", "yes", "--cluster-port", free_port()) as node:
        node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        with pytest.raises(Misconfigured, match="CLUSTER"):
            await check(as_user(node, "~* &* +@all -cluster"))
        await until(lambda: node.call("CLUSTER INFO")["cluster_state"] == "ok")
        await check(as_user(node, ACL_RULE) + "?protocol=3")


def test_the_rule_is_in_the_manual_and_allows_every_command_of_the_scripts(redis):
    assert ACL_RULE in (ROOT / "docs/operations.md").read_text().replace(" \\\n ", "").replace("'", "")
    source = "".join(file.read_text() for file in (ROOT / "live/store/lua").glob("*.lua"))
    used = set(re.findall(r"call\('([A-Z]+)'", source.replace("pcall", "call")))
    allowed = set()
    for word in ACL_RULE.split():
        if word.startswith("+@"):
            allowed |= {name.decode() for name in redis.call("ACL", "CAT", word[2:])}
        elif word.startswith("+"):
            allowed.add(word[1:])
    assert "HSET" in used
    assert {command.lower() for command in used} - allowed == set()


async def test_a_redis_that_forbids_info_in_scripts_is_refused_by_name(redis, monkeypatch):
    """Redis' own refusal of SAVE in a script stands in for Redis Cloud's refusal of INFO."""
    monkeypatch.setattr(fitness, "_PROBE", fitness._PROBE.replace("'INFO', section", "'SAVE'"))
    with pytest.raises(Misconfigured, match=r"INFO inside scripts \(.*not allowed from script.*Redis Cloud"):
        await check(redis.url)


@pytest.mark.parametrize("query", ["family=6", "protocol=3", "decode_responses=true&db=1"])
async def test_options_meant_for_other_clients_change_nothing(redis, query):
    async with contextlib.AsyncExitStack() as stack:
        store, heard = Store(f"{redis.url}?{query}"), []
        stack.push_async_callback(store.close)
        await check_redis(store)
        await Subscriber(store).subscribe("live:news", heard.append, lambda: None)
        await store.on(None, "SPUBLISH", "live:news", b"\xff")
        assert await until(lambda: heard) == [b"\xff"]
        assert await store.on(None, "HGETALL", "live:nothing") == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://127.0.0.1?ssl=true", "it has the unknown option 'ssl'"),
        ("redis://127.0.0.1?db=first", "Invalid value for 'db'"),
        ("rediss://127.0.0.1?ssl_cert_reqs=CERT_NONE", "CERT_NONE"),
    ],
)
def test_any_other_option_is_named(url, cause):
    with pytest.raises(Misconfigured, match=f"^REDIS_URL cannot be used: .*{cause}"):
        Store(url)
