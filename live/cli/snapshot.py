"""What the private Redis held at a clean stop, kept so that the next start need not rebuild it.

The recorder notices a Redis that is behind the record, but one that is ahead of it stops the server.
So a snapshot counts only while the record's files, and its own, are exactly as they were at the stop.
"""

import json
from contextlib import suppress
from pathlib import Path

from live.cli.datadir import DataDir, check_sqlite
from live.errors import Misconfigured


class Snapshot:
    def __init__(self, data: DataDir) -> None:
        self.folder = data.path / "redis-snapshot"
        """Redis' working folder."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._data = data
        self._dump = self.folder / "dump.rdb"
        self._seal = self.folder / "seal.json"
        self._record_inode: int | None = None

    def claim(self) -> bool:
        """Says whether there is one to load. It can be claimed only once."""
        with suppress(OSError):
            self._record_inode = self._data.record_file.stat().st_ino
            if self._seal.read_bytes() == self._state_of_files():
                self._seal.unlink()
                return True
        return False

    def seal(self) -> None:
        """Vouches for the file that Redis has just saved, if it belongs with the record."""
        with suppress(OSError, Misconfigured):
            # Another inode means that the record was replaced while the server ran on the old one.
            if self._data.record_file.stat().st_ino == self._record_inode:
                # This folds in a leftover write-ahead log now, as the next start would do before `claim`.
                check_sqlite(self._data.database_url, must_exist=True)
                self._seal.write_bytes(self._state_of_files())
                return
        self.discard()

    def discard(self) -> None:
        for file in self.folder.glob("*"):
            file.unlink()

    def _state_of_files(self) -> bytes:
        record = self._data.record_file
        files = [self._dump, record]
        if (log := record.with_name(f"{record.name}-wal")).exists() and log.stat().st_size:
            files.append(log)
        # No program can set a file's ctime, so even a copy that keeps the other times shows.
        return json.dumps([(s.st_ino, s.st_size, s.st_ctime_ns) for s in map(Path.stat, files)]).encode()
