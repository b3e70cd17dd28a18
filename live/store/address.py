"""REDIS_URL, and the connections that it leads to."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from redis.asyncio import ConnectionPool, RedisCluster
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from live.errors import Misconfigured

_IGNORED = {"family", "protocol", "decode_responses", "socket_timeout", "health_check_interval"}
"""Options for other clients that share the URL. We try IPv4 and IPv6, speak RESP2, and keep our own time."""


class RedisAddress:
    def __init__(self, url: str) -> None:
        place, _, query = url.partition("?")
        kept = [(name, text) for name, text in parse_qsl(query) if name not in _IGNORED]
        self._url = f"{place}?{urlencode(kept)}"
        self._options: dict[str, Any] = {"protocol": 2, "retry": Retry(NoBackoff(), 0), "driver_info": None}
        try:
            self._pool = ConnectionPool.from_url(self._url, socket_timeout=None, **self._options)
            self.connection(None)
        except (TypeError, ValueError, RedisError) as error:
            cause = str(error).rpartition("got an unexpected keyword argument")
            raise Misconfigured(
                f"REDIS_URL cannot be used: {'it has the unknown option' if cause[1] else ''}{cause[2]}"
            ) from None

    def connection(self, node: tuple[str, int] | None) -> AbstractConnection:
        """To a node of the cluster, or else to the server that the URL names. It is not yet open."""
        address: dict[str, Any] = {"host": node[0], "port": node[1]} if node else {}
        return self._pool.connection_class(**self._pool.connection_kwargs | address)

    def cluster(self) -> RedisCluster:
        return RedisCluster.from_url(
            self._url, socket_timeout=2, **{"socket_connect_timeout": 2} | self._options
        )
