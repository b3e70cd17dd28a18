"""The way to Redis, one server or a cluster: a command or script goes to the node that holds its key."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from redis.asyncio import RedisCluster
from redis.exceptions import (
    AskError,
    ClusterDownError,
    NoPermissionError,
    NoScriptError,
    OutOfMemoryError,
    ReadOnlyError,
    RedisClusterException,
    RedisError,
    ResponseError,
    TryAgainError,
)

from live.batching import Shared, Tasks
from live.clock import SECOND, Clock
from live.errors import Unavailable
from live.store.address import RedisAddress
from live.store.link import Link
from live.store.scripts import Script
from live.store.stale import Stale

Node = tuple[str, int] | None
"""None is the server that the URL names."""
Argument = str | bytes | int


class Unanswered(Unavailable):
    """The connection failed, so the command may or may not have run."""


class Forbidden(Unavailable):
    """The Redis user's ACL does not allow the command, its keys or its channel."""


class ScriptFailed(Unavailable):
    """A script met keys that it did not expect, and may have done part of its work."""


class Unfilled(Unavailable):
    """The shard has yet to be loaded from the record."""


_REFUSALS = {
    "CLOSED": "Redis is being checked against the record, or rebuilt from it",
    "BEHIND": "The record is not keeping up",
}
REPLICA = "Redis is a read-only replica: waiting for REDIS_URL to lead to the primary"


class Store:
    def __init__(self, url: str) -> None:
        self.tasks = Tasks()
        self._address = RedisAddress(url)
        self._cluster: RedisCluster | None = None
        self._clustered: bool | None = None
        self._links: dict[Node, Link] = {}
        self._every_link: WeakSet[Link] = WeakSet()
        self._role_check: asyncio.Task[None] | None = None
        self._shared: Shared[None] = Shared(self.tasks)

    async def close(self) -> None:
        cluster, self._cluster = self._cluster, None  # Or a command that fails now would open it again.
        await self.tasks.cancel()
        if cluster:
            await cluster.aclose()

    def link(self, node: Node, on_message: Callable[[bytes, bytes], None] | None = None) -> Link:
        """A new link to a node."""
        link = Link(self._address.connection(node), self.tasks, on_message)
        self._every_link.add(link)
        return link

    def _send(self, node: Node, command: str, *args: Argument) -> asyncio.Future[Any]:
        link = self._links.get(node)
        if link is None or not link.alive:
            link = self._links[node] = self.link(node)
        return link.send(command, *args)

    async def node(self, key: str) -> Node:
        if self._clustered is None:
            await self.look_again()
        if self._cluster is None:
            return None
        try:
            node = self._cluster.get_node_from_key(key)
        except (RedisError, RedisClusterException) as error:
            await self.look_again()
            raise Unavailable(f"The Redis cluster cannot serve this: {error}") from None
        assert node
        return node.host, int(node.port)

    async def nodes(self) -> list[Node]:
        await self.look_again()
        return (
            [(node.host, int(node.port)) for node in self._cluster.get_primaries()]
            if self._cluster
            else [None]
        )

    async def look_again(self) -> None:
        """Learn whether this is a cluster, and which node now holds which slots."""
        await self._shared.ask("topology", self._discover)

    async def _discover(self) -> None:
        try:
            if self._clustered is None:
                if b"cluster_enabled:1" in await self._send(None, "INFO", "cluster"):
                    self._cluster = self._cluster or self._address.cluster()
                    await self._cluster.initialize()
                self._clustered = self._cluster is not None
            elif self._cluster:
                await self._cluster.nodes_manager.initialize()
        except (RedisError, RedisClusterException, OSError) as error:
            raise Unavailable(f"Redis cannot be reached: {error}") from None

    async def on(self, node: Node, command: str, *args: Argument) -> Any:
        try:
            return await self._send(node, command, *args)
        except (NoScriptError, AskError, TryAgainError):
            raise
        except OutOfMemoryError:
            raise Unavailable("Redis is out of memory") from None
        except NoPermissionError as error:
            raise Forbidden(f"Redis refused: {error}") from None
        except RedisError as error:
            refused = isinstance(error, ResponseError)
            if refused and str(error).startswith("STALE"):
                raise Stale from None
            if refused and str(error).startswith("UNFILLED"):
                raise Unfilled("The board is being loaded from the record") from None
            if refused and str(error).startswith(("user_script:", "WRONGTYPE")):
                raise ScriptFailed(f"Redis refused: {error}") from None
            if self._cluster and (not refused or isinstance(error, ClusterDownError | ReadOnlyError)):
                with suppress(Unavailable):
                    await self.look_again()
            if not refused:
                raise Unanswered(f"Redis cannot be reached: {error}") from None
            if not self._clustered and (self._role_check is None or self._role_check.done()):
                self._role_check = self.tasks.spawn(self._leave_replica())
            if isinstance(error, ReadOnlyError):
                raise Unavailable(REPLICA) from None
            raise Unavailable(
                _REFUSALS.get(str(error).partition(" ")[0], f"Redis refused: {error}")
            ) from None

    async def _leave_replica(self) -> None:
        """A demoted primary may keep its connections, while its name now leads to the new primary.

        Any refusal may be the sign, since a script that only reads finds its partition closed.
        A cluster needs none of this: its nodes redirect.
        """
        with suppress(RedisError):
            if b"role:slave" in await self._send(None, "INFO", "replication"):
                for link in list(self._every_link):
                    link.drop(REPLICA)
        await asyncio.sleep(0.5)  # No other check starts meanwhile.

    async def command(self, key: str, command: str, *args: Argument) -> Any:
        """Run a command on the node that holds `key`, waiting briefly for a slot that is moving."""
        for pause in 0, 0.02, 0.1, 0.4:
            try:
                return await self.on(
                    None if self._clustered is False else await self.node(key), command, *args
                )
            except (AskError, TryAgainError):  # MovedError is an AskError.
                await asyncio.sleep(pause)
                await self.look_again()
        raise Unavailable("A slot of the Redis cluster is moving")

    async def run(self, script: Script, keys: Sequence[str], *args: Argument) -> Any:
        try:
            return await self.command(keys[0], "EVALSHA", script.sha, len(keys), *keys, *args)
        except NoScriptError:
            return await self.command(keys[0], "EVAL", script.source, len(keys), *keys, *args)

    async def info(self, node: Node, *sections: str) -> dict[str, str]:
        lines = (await self.on(node, "INFO", *sections)).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    async def scan(self, near: Iterable[str] = ()) -> AsyncIterator[str]:
        """Every key of ours. If some keys are given, only on the nodes that hold those."""
        for node in {await self.node(key) for key in near} or await self.nodes():
            cursor = None
            while cursor != b"0":
                cursor, keys = await self.on(node, "SCAN", cursor or 0, "MATCH", "live:*", "COUNT", 1000)
                for key in keys:
                    yield key.decode()

    async def set_clock(self, clock: Clock) -> None:
        node = await self.node("live:clock")
        asked = time.time_ns()
        seconds, micros = await self.on(node, "TIME")
        clock.correct(int(seconds) * SECOND + int(micros), asked, time.time_ns())
