"""What a scenario is given: the options, servers that start on first use, and a place for its figures."""

import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench.boards import Shape
from bench.report import Figure, Measure
from bench.systems import Peer, System, family, say
from tests.support.process import free_port
from tests.support.server import Server
from tests.support.services import Cluster, Postgres, Redis


@dataclass(frozen=True)
class Options:
    players: int
    scale_players: int
    watchers: int
    seconds: float
    long: float
    recipes: list[Path]
    only: list[str]
    out: Path
    profile: bool

    def wants(self, system: str) -> bool:
        return not self.only or system in self.only


class Rig(ExitStack):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.shape = Shape(options.players)
        """The main board, which is loaded once, and alone in live's Redis and record."""
        self.figures: list[Figure] = []
        self._systems: dict[str, System] = {}
        self._spare: tuple[str, System] | None = None
        self._spare_stack = self.enter_context(ExitStack())

    def record(self, measure: Measure, system: System, value: float, note: object = "") -> None:
        self.figures.append(Figure(measure, system.name, value, str(note)))
        say(f"{system.name}: {measure.name}: {measure.show(value)}  {note}")

    def folder(self, stack: ExitStack | None = None) -> Path:
        """Not under /tmp, which may be kept in memory, where the record's fsync would cost nothing."""
        folder = tempfile.TemporaryDirectory(prefix="run-", dir=self.options.out)
        return Path((stack or self).enter_context(folder))

    def live(self) -> System:
        """The server of the main board."""
        if "live" not in self._systems:
            self._systems["live"] = self._start_live(self, cluster=False, postgres=False)
        return self._systems["live"]

    def spare(self, purpose: str, cluster: bool = False, postgres: bool = False) -> System:
        """A server for other boards. It runs until one is wanted for another purpose."""
        if not self._spare or self._spare[0] != purpose:
            self._spare_stack.close()
            self._spare = purpose, self._start_live(self._spare_stack, cluster, postgres)
        return self._spare[1]

    def contenders(self, spare: str = "") -> list[System]:
        """live, then the recipes."""
        systems = [self.spare(spare) if spare else self.live()] if self.options.wants("live") else []
        for file in self.options.recipes:
            if self.options.wants(file.stem):
                if file.stem not in self._systems:
                    self._systems[file.stem] = self._start_recipe(file)
                systems.append(self._systems[file.stem])
        return systems

    def _start_live(self, stack: ExitStack, cluster: bool, postgres: bool) -> System:
        folder = self.folder(stack)
        redis = stack.enter_context(Cluster(folder) if cluster else Redis(folder))
        nodes = redis.nodes if cluster else [redis]
        for node in nodes:  # Redis' default. The tests' short one would take a busy node for dead.
            node.call("CONFIG", "SET", "cluster-node-timeout", 15_000)
        env, stores = {"REDIS_URL": redis.url}, {"Redis": lambda: [node.pid for node in nodes]}
        if postgres:
            database = stack.enter_context(Postgres(folder))
            env["DATABASE_URL"] = database.new_database()
            stores["PostgreSQL"] = lambda: family(database.pid)
        server = stack.enter_context(Server(folder, env=env))
        return System(
            "live", server, nodes, stores, self.options.out / "profiles" if self.options.profile else None
        )

    def _start_recipe(self, file: Path) -> System:
        folder, port = self.folder(), free_port()
        redis = self.enter_context(Redis(folder))
        server = Peer(folder, port, [sys.executable, file, "--port", port], REDIS_URL=redis.url)
        return System(file.stem, self.enter_context(server), [redis], {"Redis": lambda: [redis.pid]})
