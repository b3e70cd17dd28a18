"""The commands that work beside a server, on its Redis and its record: record, verify, rebuild, backup."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import uvloop
from rich.console import Console

from live.cli import config, logs, private_redis
from live.cli.datadir import DataDir, check_sqlite
from live.cli.serve import prepare_patiently
from live.cli.supervisor import until_signalled
from live.errors import Misconfigured
from live.features import FEATURES
from live.record.writing.backup import backup as copy_record
from live.recorder.process import keep
from live.recorder.rebuild import discard
from live.recorder.verify import verify as differences
from live.settings import Settings


def record(data_dir: Path) -> None:
    async def run(settings: Settings) -> None:
        await keep(await prepare_patiently(settings), f"{socket.gethostname()}:{os.getpid()}")

    os.umask(0o077)  # It may write archives.
    with _server_settings("recorder", data_dir) as settings:
        uvloop.run(until_signalled(run(settings)))


def verify(data_dir: Path) -> list[str]:
    with _server_settings("verify", data_dir) as settings, _progress() as progress:
        return asyncio.run(differences(settings, progress))


def rebuild(data_dir: Path) -> bool:
    """Returns whether a running server has rebuilt Redis."""
    with _server_settings("rebuild", data_dir) as settings, _progress() as progress:
        return asyncio.run(discard(settings, progress))


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A line on the terminal that says how far the work has got."""
    with Console(stderr=True).status("Starting") as status:
        yield status.update


def backup(data_dir: Path, file: Path) -> None:
    logs.configure("backup")
    url = _database_url(config.from_environment(), DataDir(data_dir))
    if not url.startswith("sqlite:"):
        raise Misconfigured(
            'the record is in PostgreSQL: back it up with `pg_dump -Fc -f FILE "$DATABASE_URL"`'
        )
    try:
        file.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise Misconfigured(f"cannot create {file}: {error.strerror}") from None
    try:
        copy_record(url, file, [feature.notes for feature in FEATURES])
    except BaseException:
        file.unlink()
        raise


@contextmanager
def _server_settings(role: str, data_dir: Path) -> Iterator[Settings]:
    """Finds Redis and the record as a server would, but creates neither."""
    logs.configure(role)
    settings = config.from_environment()
    data = DataDir(data_dir)
    database_url = _database_url(settings, data)
    redis = (
        nullcontext(settings.redis_url) if settings.redis_url else private_redis.of_running_server(data.path)
    )
    with redis as redis_url:
        yield replace(settings, redis_url=redis_url, database_url=database_url)


def _database_url(settings: Settings, data: DataDir) -> str:
    url = settings.database_url or data.database_url
    check_sqlite(url, must_exist=True)
    return url
