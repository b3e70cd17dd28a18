"""Every scenario, by name. Each takes the rig and records figures, and its docstring is its help text."""

from collections.abc import Callable, Coroutine

from bench.rig import Rig
from bench.scenarios import fanout, files, inputs, pages, recovery, sharding, soak, throughput, usage

Scenario = Callable[[Rig], Coroutine[None, None, None]]

_GROUPED: dict[str, dict[str, Scenario]] = {
    "targets": {
        "submit": throughput.submit,
        "reads": throughput.reads,
        "hot": throughput.hot,
        "arrays": throughput.arrays,
        "around": fanout.around,
        "top": fanout.top,
    },
    "inputs": {**inputs.VARIED, "burst": inputs.burst},
    "rest": {
        "friends": usage.friends,
        "history": usage.history,
        "client": usage.client,
        "reconnect": recovery.reconnect,
        "start": recovery.start,
        "rebuild": recovery.rebuild,
        "import": files.import_,
        "export": files.export,
        "search": usage.search,
        "pages": pages.pages,
    },
}
SCENARIOS: dict[str, Scenario] = {
    **{name: scenario for group in _GROUPED.values() for name, scenario in group.items()},
    "shards": sharding.shards,
    "scale": sharding.scale,
    "soak": soak.soak,
}
GROUPS = {name: list(group) for name, group in _GROUPED.items()} | {"all": list(SCENARIOS)}
