"""The standings of final periods, as files in a folder or on S3."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from tempfile import TemporaryFile

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from live.errors import Misconfigured, Unavailable
from live.ranking.board import Board
from live.ranking.items import Address
from live.record.database import Record
from live.record.export import export


class Files:
    def __init__(self, url: str, record: Record) -> None:
        self._record = record
        try:
            self._store: ObjectStore = (
                from_url(url, retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)})
                if url.startswith("s3://")
                else LocalStore(url.removeprefix("file://"), mkdir=True)
            )
        except (BaseError, OSError, ValueError) as error:
            raise Misconfigured(f"LIVE_ARCHIVE_URL cannot be used: {str(error).splitlines()[0]}") from None

    async def write(self, board: Board, period: str) -> None:
        with TemporaryFile() as file, _reaching():
            await export(self._record, board, Address(period), "jsonl", file)
            file.seek(0)
            await self._store.put_async(f"{board.name}/{period}.jsonl", file)

    async def delete(self, board: Board, period: str) -> None:
        with _reaching(), suppress(FileNotFoundError):
            await self._store.delete_async(f"{board.name}/{period}.jsonl")


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise Unavailable(f"The archive cannot be reached: {str(error).splitlines()[0]}") from None
