"""Every scenario, by name. Each takes the rig and records figures, and its docstring is its help text."""

from collections.abc import Callable, Coroutine

from bench.rig import Rig
from bench.scenarios import (
    aftermath,
    bands,
    derived,
    events,
    fanout,
    files,
    game,
    inputs,
    kafka,
    neighbours,
    pages,
    recovery,
    sharding,
    soak,
    throughput,
    upkeep,
    usage,
)

Scenario = Callable[[Rig], Coroutine[None, None, None]]

SCENARIOS: dict[str, Scenario] = {
    "submit": throughput.submit,
    "socket": throughput.socket,
    "reads": throughput.reads,
    "hot": throughput.hot,
    "arrays": throughput.arrays,
    "friends": throughput.friends,
    "delivery": fanout.delivery,
    "around": fanout.around,
    "top": fanout.top,
    "levels": game.levels,
    "extras": game.extras,
    "game": game.game,
    **inputs.VARIED,
    "burst": inputs.burst,
    "circles": usage.circles,
    "history": usage.history,
    "client": usage.client,
    "kafka": kafka.kafka,
    "reconnect": recovery.reconnect,
    "start": recovery.start,
    "rebuild": recovery.rebuild,
    "import": files.import_,
    "export": files.export,
    "search": usage.search,
    "pages": pages.pages,
    "idle": upkeep.idle,
    "restart": recovery.restart,
    "failover": recovery.failover,
    "failover-cluster": recovery.failover_on_a_cluster,
    "fleet": upkeep.fleet,
    "totals": derived.totals,
    "clans": derived.clans,
    "leagues": derived.leagues,
    "turnover": derived.turnover,
    "ranks": derived.ranks,
    "events": events.events,
    "webhook": events.webhook,
    "bands": bands.bands,
    "scale": bands.scale,
    "shards": sharding.shards,
    "cluster": sharding.cluster,
    "soak": soak.soak,
    "misuse": neighbours.misuse,
    "aftermath": aftermath.aftermath,
    "aftermath-postgres": aftermath.aftermath_on_postgres,
}
GROUPS = {
    "headline": ["submit", "socket", "reads", "hot", "arrays", "friends", "delivery", "levels", "extras"],
    "targets": ["submit", "reads", "hot", "arrays", "around", "top"],
    "inputs": [*inputs.VARIED, "burst"],
    "rest": [
        *("friends", "circles", "history", "client", "reconnect", "start", "rebuild"),
        *("import", "export", "search", "pages", "kafka"),
    ],
    "neighbours": ["misuse", "aftermath", "aftermath-postgres"],
    "upkeep": ["idle", "restart", "failover", "failover-cluster", "fleet"],
    "derived": ["totals", "clans", "leagues", "turnover", "ranks"],
    "all": list(SCENARIOS),
}
LONG = {"failover", "fleet", "scale", "cluster", "soak", "aftermath", "aftermath-postgres"}
"""These may take a multiple of --long."""
