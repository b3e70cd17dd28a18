"""What live needs of a Redis. One that evicts keys would drop parts of boards without telling anyone."""

from live.errors import Misconfigured
from live.store.connection import Node, Store


async def evictions(store: Store, nodes: list[Node]) -> dict[Node, int]:
    """How many keys each node has evicted so far. Raises Misconfigured if one of them may evict more."""
    counts = {}
    for node in nodes:
        info = await store.info(node, "memory", "stats")
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise Misconfigured(
                f"Redis may evict scores: its maxmemory-policy is {policy}; set it to noeviction"
            )
        counts[node] = int(info.get("evicted_keys", 0))
    return counts


async def check_redis(store: Store) -> None:
    """Raises Misconfigured unless live can run on this Redis."""
    version = (await store.info(None, "server"))["redis_version"]
    if int(version.partition(".")[0]) < 7:
        raise Misconfigured(f"Redis is version {version}: live needs Redis or Valkey 7.0 or later")
    await evictions(store, await store.nodes())
