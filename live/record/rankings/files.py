"""The standings of final periods, as files in a folder or on S3."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from tempfile import TemporaryFile
from urllib.parse import urlsplit

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from live import metrics
from live.errors import Misconfigured, Unavailable
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.record.rankings.export import export
from live.record.sql.database import Record

_PROBE = ".live-check"
"""No board can have this name."""


class Files:
    def __init__(self, url: str, record: Record) -> None:
        self._record = record
        try:
            self._store: ObjectStore = (
                _bucket(url)
                if url.startswith("s3://")
                else LocalStore(url.removeprefix("file://"), mkdir=True)
            )
        except (BaseError, OSError, ValueError) as error:
            raise Misconfigured(f"LIVE_ARCHIVE_URL cannot be used: {_cause(error)}") from None

    async def check(self) -> None:
        """Write and delete a small file. Raises Misconfigured if that is refused, or else Unavailable."""
        try:
            await self._store.put_async(_PROBE, b"")
            with suppress(FileNotFoundError):  # Another server is starting too.
                await self._store.delete_async(_PROBE)
        except (BaseError, OSError) as error:
            if isinstance(self._store, LocalStore) or re.search(r"status code: [34]|redirect", str(error)):
                raise Misconfigured(f"LIVE_ARCHIVE_URL cannot be used: {_cause(error)}") from None
            raise _unreachable(error) from None

    async def write(self, board: Board, period: str) -> None:
        """The groups go first, so that whoever finds a period's standings finds its groups too."""
        address = Address(period, public=bool(board.frozen_since))
        for all_groups in True, False:
            with _reaching(), TemporaryFile() as file:
                await export(self._record, board, address, all_groups, file)
                if all_groups and not file.tell():
                    await self._delete(_path(board, period, all_groups))
                else:
                    file.seek(0)
                    await self._store.put_async(_path(board, period, all_groups), file)

    async def delete(self, board: Board, period: str) -> None:
        for all_groups in True, False:
            with _reaching():
                await self._delete(_path(board, period, all_groups))

    async def _delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            await self._store.delete_async(path)


def _path(board: Board, period: str, all_groups: bool) -> str:
    return f"{board.name}/{period}{'.groups' if all_groups else ''}.jsonl"


def _bucket(url: str) -> ObjectStore:
    """obstore reads the AWS variables itself, but finds a bad endpoint only at its first request."""
    schemes = set()
    for name in "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT":
        if endpoint := os.environ.get(name):
            if not re.fullmatch(r"https?://[^\s/:]\S*", endpoint):
                raise Misconfigured(f"{name}: expected an http:// or https:// URL")
            schemes.add(urlsplit(endpoint).scheme)
    return from_url(
        url,
        client_options={"allow_http": True} if "http" in schemes else None,
        retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
    )


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        metrics.ARCHIVE_FAILURES.inc()
        raise _unreachable(error) from None


def _unreachable(error: Exception) -> Unavailable:
    return Unavailable(f"The archive cannot be reached: {_cause(error)}")


def _cause(error: Exception) -> str:
    """S3's own words where it gave some, such as `NoSuchBucket: The specified bucket does not exist`."""
    words = re.search(r"<Code>(.*?)</Code>\s*<Message>(.*?)</Message>", str(error))
    return ": ".join(words.groups()) if words else str(error).partition("\n")[0]
