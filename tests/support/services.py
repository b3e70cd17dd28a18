"""Real Redis, Redis Cluster and PostgreSQL on loopback. Each keeps its port over a restart."""

import contextlib
import glob
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.process import Process, free_port
from tests.support.waiting import wait_until

__all__ = ["Cluster", "Postgres", "Redis", "free_port", "postgres_program"]

SLOTS = 16384


class Redis(Process):
    """Keeps nothing on disk unless told to: by `args`, or by SAVE, which writes `dir/dump.rdb`."""

    def __init__(self, dir, *args):
        self.dir = Path(dir)
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        # Debian's redis-tools has the server under this other name; argv[0] picks the behaviour.
        program = shutil.which("redis-server") or shutil.which("redis-check-rdb")
        assert program, "Redis is not installed: run scripts/test"
        options = ["--bind", "127.0.0.1", "--port", self.port, "--dir", self.dir, "--save", ""]
        options += ["--enable-debug-command", "local", *args]
        super().__init__(self.dir / "redis.log", ["redis-server", *options], executable=program)

    def call(self, *command):
        """Runs one command on a new connection."""
        with redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0), socket_timeout=20) as client:
            return client.execute_command(*command)

    def roll_back(self):
        """To what SAVE last wrote, as if a replica that had got only so far had taken over."""
        with redis.Redis("127.0.0.1", self.port, socket_timeout=300) as client:
            both = client.pipeline(transaction=False).execute_command("DEBUG", "CHANGE-REPL-ID")
            both.execute_command("DEBUG", "RELOAD", "NOSAVE").execute()

    def ready(self):
        with contextlib.suppress(redis.ConnectionError):
            return self.call("PING")


class Cluster:
    """`nodes` lists the primaries, then `replicas` replicas for each of them."""

    def __init__(self, dir, primaries=3, replicas=0):
        self.dir = Path(dir)
        self.primaries = primaries
        self.nodes = []
        self._bus_ports = {}
        self._formed = False
        for _ in range(primaries * (1 + replicas)):
            self._new_node()
        self.url = self.nodes[0].url

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Starts the nodes that are not running, and waits until every slot is served."""
        try:
            for node in self.nodes:
                if not node.alive:
                    node.start()
            if not self._formed:
                self._form()
            wait_until(lambda: all(_state(node) == "ok" for node in self.nodes), timeout=60)
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        for node in self.nodes:
            node.stop()

    def kill(self):
        for node in self.nodes:
            if node.alive:
                node.kill()

    def add_node(self):
        """Joins a new primary that holds no slots."""
        node = self._new_node().start()
        self._introduce()
        return node

    def _new_node(self):
        bus_port = free_port()
        node = Redis(
            self.dir / f"node-{len(self.nodes)}",
            *("--cluster-enabled", "yes", "--cluster-port", bus_port),
            *("--cluster-node-timeout", 2000, "--repl-diskless-sync-delay", 0),
        )
        self._bus_ports[node] = bus_port
        self.nodes.append(node)
        return node

    def _introduce(self):
        for index, node in enumerate(self.nodes):
            for other in self.nodes[:index]:
                node.call("CLUSTER", "MEET", "127.0.0.1", other.port, self._bus_ports[other])
        ids = [node.call("CLUSTER", "MYID") for node in self.nodes]
        for node in self.nodes:
            wait_until(lambda node=node: all(id in node.call("CLUSTER", "NODES") for id in ids))

    def _form(self):
        count = self.primaries
        for index, node in enumerate(self.nodes[:count]):
            node.call("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            node.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * index // count, SLOTS * (index + 1) // count - 1)
        self._introduce()
        for index, node in enumerate(self.nodes[count:]):
            node.call("CLUSTER", "REPLICATE", self.nodes[index % count].call("CLUSTER", "MYID"))
        for node in self.nodes[count:]:
            wait_until(lambda node=node: node.call("INFO", "replication")["master_link_status"] == "up")
        self._formed = True


def _state(node):
    return node.call("CLUSTER INFO")["cluster_state"]


def postgres_program(name):
    """Neither Debian nor Homebrew puts PostgreSQL's server programs on the PATH."""
    homes = [
        "/usr/lib/postgresql/*/bin",
        "/opt/homebrew/opt/postgresql*/bin",
        "/usr/local/opt/postgresql*/bin",
    ]
    folders = [folder for home in homes for folder in sorted(glob.glob(home), reverse=True)]
    program = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]]))
    assert program, "PostgreSQL is not installed: run scripts/test"
    return program


class Postgres(Process):
    """Sorts text as English does, like most hosted databases, and not by bytes.

    PostgreSQL refuses to run as root, and no other user can enter pytest's folders,
    so only the log is in `dir`.
    """

    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, dir, *args):
        self.port = free_port()
        self.url = self._url("postgres")
        self._data = tempfile.TemporaryDirectory(prefix="live-postgres-")
        options = {"cwd": self._data.name, "env": {**os.environ, "LC_ALL": "C"}}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self._data.name, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        initdb = [
            postgres_program("initdb"),
            "-D",
            ".",
            "-U",
            "live",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(
            [*initdb, "--locale-provider=icu", "--icu-locale=en"],
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        command = [postgres_program("postgres"), "-D", ".", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        super().__init__(Path(dir) / "postgres.log", [*command, *args], **options)

    def __exit__(self, *error):
        with self._data:
            super().__exit__(*error)

    def ready(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True

    def new_database(self):
        """Creates an empty database and returns its URL."""
        name = f"live_{uuid.uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://live@127.0.0.1:{self.port}/{database}"
