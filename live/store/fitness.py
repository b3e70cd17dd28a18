"""What live needs of a Redis. One that evicts keys would drop parts of boards without telling anyone."""

from live.errors import Misconfigured, Unavailable
from live.store.connection import REPLICA, Forbidden, Node, Store
from live.store.scripts import FOLDER

_KEYS, _CHANNELS = "~live:*", "&live:*"
_COMMANDS = (
    "+@hash +@list +@sortedset +@string +@pubsub +@scripting +del +exists +expire +scan "
    "+unlink +info +ping +select +time +cluster|slots +cluster|shards +command +bitfield +rename"
)
ACL_RULE = f"{_KEYS} {_CHANNELS} {_COMMANDS}"
"""All that live's user needs."""

_PROBE = (FOLDER / "fitness.lua").read_text()
_PROBE_KEY = "live:{0}:probe"


async def check_policy(store: Store, nodes: list[Node]) -> None:
    """Raises Misconfigured if one of the nodes may evict keys."""
    for node in nodes:
        policy = (await store.info(node, "memory")).get("maxmemory_policy", "noeviction")
        if policy != "noeviction":
            raise Misconfigured(
                f"Redis may evict scores: its maxmemory-policy is {policy}; set it to noeviction"
            )


async def check_redis(store: Store) -> None:
    """Raises Misconfigured unless live can run on this Redis."""
    try:
        info = await store.info(None, "server") | await store.info(None, "cluster")
        version = info["redis_version"]
        if int(version.partition(".")[0]) < 7:
            raise Misconfigured(f"Redis is version {version}: live needs Redis or Valkey 7.0 or later")
        # Without its rights, we could not even find a cluster's other nodes.
        await _check_rights(store, None, clustered=info.get("cluster_enabled") == "1")
        nodes = await store.nodes()
        for node in filter(None, nodes):
            await _check_rights(store, node, clustered=True)
        await _check_scripts(store)
        await check_policy(store, nodes)
    except Forbidden as error:
        raise _lacking(error.message) from None
    if nodes == [None] and (await store.info(None, "replication")).get("role") == "slave":
        raise Unavailable(REPLICA)


async def _check_rights(store: Store, node: Node, clustered: bool) -> None:
    if denied := await store.on(node, "EVAL", _PROBE, 0, "rights", _PROBE_KEY, int(clustered)):
        # Redis refuses a pattern for a user who has `*`, so each is named only if it is missing.
        signs = {_KEYS: {b"EXISTS", b"GET", b"HSET"}, _CHANNELS: {b"SPUBLISH", b"SSUBSCRIBE"}}
        patterns = [pattern for pattern, commands in signs.items() if commands <= set(denied)]
        names = b", ".join(denied[:5]).decode() + (" and more" if denied[5:] else "")
        raise _lacking(f"it may not run {names} on live's keys and channels", *patterns)


def _lacking(cause: str, *patterns: str) -> Misconfigured:
    rule = " ".join([*patterns, _COMMANDS])
    return Misconfigured(f"the Redis user lacks rights ({cause}): add this to its ACL rule: {rule}")


async def _check_scripts(store: Store) -> None:
    match await store.command(_PROBE_KEY, "EVAL", _PROBE, 1, _PROBE_KEY, "scripts", _PROBE_KEY):
        case [b"info", cause]:
            raise Misconfigured(
                f"this Redis does not answer INFO inside scripts ({cause.decode()}), as Redis Cloud and "
                "Redis Enterprise do not. live needs it to notice a failover before it accepts a write: "
                "use plain Redis or Valkey"
            )
        case [b"keys", cause]:
            raise Misconfigured(
                f"this Redis keeps scripts from keys that they do not declare ({cause.decode()}): "
                "use plain Redis or Valkey"
            )
