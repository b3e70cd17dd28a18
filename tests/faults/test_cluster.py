"""Slots that move and primaries that die, on a real Redis Cluster."""

import asyncio

import pytest

from tests.faults.load import under_load
from tests.faults.probes import PATIENCE, linked, metrics
from tests.support.server import Server
from tests.support.services import Cluster
from tests.support.waiting import until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), replicas=1) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def server(tmp_path_factory, cluster):
    with Server(tmp_path_factory.mktemp("server"), "--workers", 2, env={"REDIS_URL": cluster.url}) as server:
        yield server


def primaries(cluster):
    return [node for node in cluster.nodes if node.alive and node.call("ROLE")[0] == b"master"]


def watched_slots(cluster):
    """`{slot: node}` of the shards that have watchers."""
    return {
        node.call("CLUSTER", "KEYSLOT", channel): node
        for node in primaries(cluster)
        for channel in sorted(node.call("PUBSUB", "SHARDCHANNELS", "*:news"))
    }


async def move(cluster, slot, source, target, halfway=None):
    """As `redis-cli --cluster reshard` does, but key by key, and `halfway` runs while the slot is split."""

    def migrate(count):
        for key in source.call("CLUSTER", "GETKEYSINSLOT", slot, count):
            source.call("MIGRATE", "127.0.0.1", target.port, key, 0, 10_000, "REPLACE")
        return source.call("CLUSTER", "COUNTKEYSINSLOT", slot)

    source_id, target_id = (node.call("CLUSTER", "MYID") for node in (source, target))
    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    try:
        if halfway:
            await halfway()
            await asyncio.to_thread(migrate, source.call("CLUSTER", "COUNTKEYSINSLOT", slot) // 2)
            await halfway()
    finally:
        while await asyncio.to_thread(migrate, 100):
            pass
        for node in dict.fromkeys([target, source, *primaries(cluster)]):
            node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)


async def test_moving_slots_half_applies_no_flush(server, cluster, rng):
    async with under_load(server, rng, shards=4) as load:

        async def some_writes():
            tried = sum(load.answered.values()) + sum(load.refused.values())
            await until(
                lambda: sum(load.answered.values()) + sum(load.refused.values()) > tried + 5, PATIENCE
            )

        for slot, source in rng.sample(list(watched_slots(cluster).items()), 2):
            target = rng.choice([node for node in primaries(cluster) if node is not source])
            await move(cluster, slot, source, target, some_writes)
            await load.progress("array")


async def test_a_new_node_takes_over_a_banded_boards_slots_under_load(server, cluster, rng):
    async with under_load(server, rng, shards=4, exact_top=100):
        node = await asyncio.to_thread(cluster.add_node)
        await asyncio.to_thread(cluster.start)
        for slot, source in list(watched_slots(cluster).items())[:2]:
            await move(cluster, slot, source, node)


async def test_killing_a_primary_whose_replica_is_behind_loses_nothing(server, cluster, rng):
    async with under_load(server, rng, shards=8) as load:
        primary = rng.choice([node for node in watched_slots(cluster).values() if node.call("ROLE")[2]])
        [(_, port, _)] = primary.call("ROLE")[2]
        [replica] = [node for node in cluster.nodes if node.port == int(port)]
        # The replica cannot come back for what it misses from here on.
        replica.call("CONFIG", "SET", "cluster-replica-validity-factor", 0)
        replica.call("CONFIG", "SET", "masterauth", "wrong", "masteruser", "nobody")
        primary.call("CLIENT", "KILL", "TYPE", "replica")
        await load.progress()
        repaired = (await metrics(load.api))["live_repaired_partitions_total"]
        await asyncio.to_thread(primary.kill)
        replica.call("CONFIG", "SET", "masterauth", "", "masteruser", "")
        await until(lambda: replica in primaries(cluster), PATIENCE)
        await load.progress()
        assert (await metrics(load.api))["live_repaired_partitions_total"] > repaired
        await asyncio.to_thread(cluster.start)
        await until(lambda: linked(primary), PATIENCE)
