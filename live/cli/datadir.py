"""The data dir: what a server keeps on its own disk."""

import fcntl
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from live.cli.config import VARIABLES
from live.errors import Misconfigured


class DataDir:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.key_file = self.path / "api-key"
        self.record_file = self.path / "record.db"
        self.snapshot = self.path / "redis-snapshot" / "dump.rdb"
        self.metrics = self.path / "live-metrics"

    @property
    def database_url(self) -> str:
        return f"sqlite:///{self.record_file}"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Makes the folder, private, and keeps other servers out. The lock ends with this process."""
        with ExitStack() as stack:
            try:
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = stack.enter_context((self.path / "lock").open("a"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last server's counters would be added to ours.
                shutil.rmtree(self.metrics, ignore_errors=True)
                with suppress(OSError):  # With the disk full, each process keeps its metrics to itself.
                    self.metrics.mkdir()
            except BlockingIOError:
                raise Misconfigured(
                    f"the data dir {self.path} is in use by another server: "
                    "stop it, or choose another --data-dir"
                ) from None
            except OSError as error:
                raise Misconfigured(
                    f"cannot use {self.path} as the data dir ({error.strerror}): choose another --data-dir"
                ) from None
            yield

    def key(self) -> str:
        """The admin key, made on first use."""
        if self.key_file.exists() and (key := self.key_file.read_text("utf-8-sig", "replace").strip()):
            return str(VARIABLES["api_key"]._replace(name=str(self.key_file)).check(key))
        key = secrets.token_hex(24)
        with open(os.open(self.key_file, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            print(key, file=file, flush=True)
            os.fsync(file)
        return key


def check_sqlite(url: str, must_exist: bool) -> None:
    """Refuses a file that is not a whole database, as after a restore that went wrong."""
    if not url.startswith("sqlite:"):
        return
    path = Path(url.removeprefix("sqlite:///"))
    if must_exist and not path.exists():
        raise Misconfigured(
            f"there is no record at {path}: give the same --data-dir or DATABASE_URL as the server has"
        )
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        raise Misconfigured(f"cannot read the record at {path}: {error}") from None
