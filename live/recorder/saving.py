"""Has the private Redis save itself now and then, so that after any stop it needs only a short repair."""

import asyncio
import logging
import time
from pathlib import Path

from live.errors import Unavailable
from live.recorder.filling import Filler
from live.recorder.tabulating import Tabulator
from live.service.backend import Backend

logger = logging.getLogger(__name__)

_MOST_UNSAVED = 6 * 2**20
"""Bytes of the journal, which take about two seconds to repair."""
_OLDEST = 300
"""Seconds after which a snapshot that is not current is replaced, since it may hold erased players."""
_REST = 4
"""Between two saves pass this many times as long as the last one took."""


class Saver:
    def __init__(self, backend: Backend, file: Path, tabulator: Tabulator, filler: Filler) -> None:
        self._store = backend.store
        self._documents = backend.documents
        self._file = file
        self._tabulator = tabulator
        self._filler = filler
        self._saved_bytes, self._saved_fillings = -1, 0
        self._started = time.time()

    async def save_if_due(self) -> None:
        journaled, fillings = self._tabulator.journaled, self._filler.fillings
        age = abs(time.time() - (self._file.stat().st_mtime if self._file.exists() else self._started))
        enough = 1 if age > _OLDEST else _MOST_UNSAVED
        if journaled - self._saved_bytes < enough and fillings == self._saved_fillings:
            return
        await self._documents.check_open()  # Until it is mended, it still holds what the old snapshot did.
        began = time.monotonic()
        if await self._save():
            self._saved_bytes, self._saved_fillings = journaled, fillings
            await asyncio.sleep(min(_REST * (time.monotonic() - began), _OLDEST))
        else:
            logger.warning("the private Redis was not saved: redis.log in the data dir says why")
            self._file.unlink(missing_ok=True)
            await asyncio.sleep(_OLDEST)

    async def _save(self) -> bool:
        """It raises if Redis is not there, and then the snapshot that it will start from stays."""
        if not await self._is_saving():
            try:
                await self._store.on(None, "BGSAVE")
            except Unavailable:
                await self._is_saving()
                return False
        while await self._is_saving():
            await asyncio.sleep(0.1)
        return (await self._store.info(None, "persistence"))["rdb_last_bgsave_status"] == "ok"

    async def _is_saving(self) -> bool:
        persistence = await self._store.info(None, "persistence")
        if persistence["loading"] == "1":
            raise Unavailable("Redis is loading its snapshot")
        return persistence["rdb_bgsave_in_progress"] == "1"
