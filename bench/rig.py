"""What a scenario is given: the options, servers that start on first use, and a place for its figures."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.boards import TOKEN_SECRET, Shape, UnjournalledBoard
from bench.peers.nakama import Nakama, NakamaBoard
from bench.report import BASELINE, NAKAMA, Figure, Measure
from bench.systems import Peer, PrivateRedis, System, family, say
from tests.support.process import free_port
from tests.support.server import Server
from tests.support.services import Cluster, Postgres, Redis


@dataclass(frozen=True)
class Options:
    players: int
    scale_players: int
    exact_top: int
    boards: int
    watchers: int
    seconds: float
    long: float
    recipes: list[Path]
    baseline: Path | None
    nakama: Path | None
    only: list[str]
    out: Path
    profile: bool
    notes: bool

    def wants(self, system: str) -> bool:
        return not self.only or system in self.only


@dataclass(frozen=True)
class Setup:
    """What live runs on. By default that is SQLite and one Redis, which outlives a restart of live."""

    cluster: bool = False
    private_redis: bool = False
    postgres: bool = False
    archive_after: str = ""


USUAL = Setup()


class Rig(ExitStack):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.shape = Shape(options.players)
        """The main board, which is loaded once, and alone in live's Redis and record."""
        self.figures: list[Figure] = []
        self._systems: dict[tuple[str, str], System] = {}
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
        return self._main("live")

    def spare(self, purpose: str, cluster: bool = False, postgres: bool = False) -> System:
        """A server for other boards. It runs until another spare one is wanted."""
        return self.spare_with(purpose, Setup(cluster=cluster, postgres=postgres))

    def spare_with(self, purpose: str, setup: Setup) -> System:
        return self._spare_of("live", purpose, setup)

    def lives(self, spare: str = "", setup: Setup = USUAL) -> Iterator[System]:
        """live, then the baseline. Each spare server stops when the next starts, so none disturbs another."""
        for name in self._live_names():
            yield self._spare_of(name, spare, setup) if spare else self._main(name)

    def side_by_side(self, purpose: str) -> list[System]:
        """live and the baseline, both running, for measurements in which they take turns."""
        return [self._main(name, purpose) for name in self._live_names()]

    def rivals(self) -> Iterator[System]:
        """live, the baseline and Nakama, on servers that hold only the main board in Nakama's shape."""
        yield from (self._main(name, "like Nakama") for name in self._live_names())
        yield from self.nakamas()

    def nakamas(self, spare: str = "") -> Iterator[System]:
        """Nakama, if its program was given."""
        if self.options.nakama and self.options.wants(NAKAMA):
            yield self._spare_of(NAKAMA, spare, USUAL) if spare else self._main(NAKAMA)

    def recipes(self) -> Iterator[System]:
        return (self._main(file.stem) for file in self.options.recipes if self.options.wants(file.stem))

    def contenders(self, spare: str = "") -> Iterator[System]:
        """live and the baseline, then the recipes."""
        yield from self.lives(spare)
        yield from self.recipes()

    def stop_spare(self) -> None:
        self._spare = None
        self._spare_stack.close()

    def _live_names(self) -> Iterator[str]:
        return filter(self.options.wants, ["live", BASELINE] if self.options.baseline else ["live"])

    def _main(self, name: str, purpose: str = "") -> System:
        if (name, purpose) not in self._systems:
            self._systems[name, purpose] = self._start(name, self, USUAL)
        return self._systems[name, purpose]

    def _spare_of(self, name: str, purpose: str, setup: Setup) -> System:
        if not self._spare or self._spare[0] != purpose or self._spare[1].name != name:
            self.stop_spare()
            self._spare = purpose, self._start(name, self._spare_stack, setup)
        return self._spare[1]

    def _start(self, name: str, stack: ExitStack, setup: Setup) -> System:
        if name in ("live", BASELINE):
            return self._start_live(name, stack, setup)
        return self._start_nakama(stack) if name == NAKAMA else self._start_recipe(name)

    def _start_live(self, name: str, stack: ExitStack, setup: Setup) -> System:
        folder = self.folder(stack)
        # With this checkout on its path, the baseline would run this checkout's code.
        server = Server(folder, env={"PYTHONPATH": "", "LIVE_TOKEN_SECRET": TOKEN_SECRET})
        server.env["LIVE_ARCHIVE_AFTER"] = setup.archive_after
        if name == BASELINE:
            server.command[0] = str(self.options.baseline)
        system = System(
            name, server, profiles=self.options.out / "profiles" if self.options.profile else None
        )
        if setup.private_redis:
            system.redis = [PrivateRedis(server)]
        else:
            redis = stack.enter_context(Cluster(folder) if setup.cluster else Redis(folder))
            server.env["REDIS_URL"], system.redis = redis.url, redis.nodes if setup.cluster else [redis]
            for node in system.redis:  # Redis' default. The tests' short one would take a busy node for dead.
                node.call("CONFIG", "SET", "cluster-node-timeout", 15_000)
        system.stores["Redis"] = lambda: [node.pid for node in system.redis]
        if setup.postgres:
            database = stack.enter_context(Postgres(folder))
            server.env["DATABASE_URL"] = database.new_database()
            system.stores["PostgreSQL"] = partial(family, database.pid)
        stack.enter_context(server)
        return system

    def _start_nakama(self, stack: ExitStack) -> System:
        folder = self.folder(stack)
        if folder.stat().st_dev != Path(tempfile.gettempdir()).stat().st_dev:
            say(f"Nakama's database and live's record are on different disks. Set TMPDIR to that of {folder}")
        database = stack.enter_context(Postgres(folder))
        server = stack.enter_context(Nakama(folder, self.options.nakama, database.new_database()))
        stores = {"PostgreSQL": partial(family, database.pid)}
        return System(NAKAMA, server, stores=stores, new_board=partial(NakamaBoard, server))

    def _start_recipe(self, name: str) -> System:
        [file] = [file for file in self.options.recipes if file.stem == name]
        folder, port = self.folder(), free_port()
        redis = self.enter_context(Redis(folder))
        server = Peer(folder, port, [sys.executable, file, "--port", port], REDIS_URL=redis.url)
        stores = {"Redis": lambda: [redis.pid]}
        return System(name, self.enter_context(server), [redis], stores, new_board=UnjournalledBoard)
