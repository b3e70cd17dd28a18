"""A Redis that evicts keys would drop parts of boards without telling anyone."""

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
