"""`live serve`: the supervisor of the workers, the recorder and the private Redis."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from prometheus_client.multiprocess import mark_process_dead

from live.cli import banner, config, logs, network, private_redis
from live.cli.datadir import DataDir, check_sqlite
from live.cli.supervisor import Child, running, until_signalled
from live.errors import Unavailable
from live.settings import Settings

logger = logging.getLogger(__name__)

DRAIN = 6.5
"""Seconds that workers have after SIGTERM. With the other children's, it stays under 10."""
PATIENCE = 30.0
"""Seconds to wait at the start for Redis and the record."""


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    workers: int
    data_dir: Path
    demo: bool
    event: bool


def run(options: Options) -> None:
    logs.configure("supervisor")
    settings = config.from_environment()
    config.require_lasting_state(settings)
    os.umask(0o077)  # A data dir that was there already may be open to other users.
    data = DataDir(options.data_dir)
    with data.claim():
        asyncio.run(until_signalled(_serve(options, settings, data)))


async def prepare_patiently(settings: Settings) -> Settings:
    """Redis and PostgreSQL may have been started at the same moment as we were."""
    from live.startup import prepare

    gc.freeze()  # Spares the collection at exit a walk over all that was imported.
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return await prepare(settings)
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise
            logger.warning("waiting to start", extra={"reason": error.message})
            await asyncio.sleep(1)


async def _serve(options: Options, settings: Settings, data: DataDir) -> None:
    listeners = network.listen(options.host, options.port, options.workers)
    url = network.local_url(listeners[0])
    settings = _complete(settings, options, data, listeners[0])
    recorder = _child(data, "recorder", 0, f"{socket.gethostname()}:{data.path}")
    workers = [
        _child(data, "worker", number, str(listener.fileno()), pass_fds=[listener.fileno()], drain=DRAIN)
        for number, listener in enumerate(listeners)
    ]
    # The stack unwinds from the end: a worker answers its last writes with the recorder and Redis still up.
    async with AsyncExitStack() as stack:
        if not settings.redis_url:
            redis_url = await stack.enter_async_context(private_redis.started(data.path))
            settings = replace(settings, redis_url=redis_url, snapshot=str(data.snapshot))
        await stack.enter_async_context(running(recorder))
        await stack.enter_async_context(running(*workers))
        # Until then we hold the listeners too, so connections wait for a worker that is being restarted.
        for listener in listeners:
            stack.callback(listener.close)

        settings = await prepare_patiently(settings)
        for child in (recorder, *workers):
            child.tell(msgspec.json.encode(settings))
        try:
            await _welcome(options, settings, data, url)
        except Exception:
            logger.exception("the banner or the demo failed; the server goes on")
        await asyncio.Future()


def _complete(settings: Settings, options: Options, data: DataDir, listener: socket.socket) -> Settings:
    """Fills in what the environment left to the data dir and to this machine."""
    max_sockets = network.fit_sockets(settings.max_sockets)
    if max_sockets < settings.max_sockets:
        logger.info("the limit on open files caps each worker's sockets", extra={"max_sockets": max_sockets})
    public_url = settings.public_url
    if options.event and not public_url and not (public_url := network.lan_url(listener)):
        logger.warning(
            "no LAN address, so links work only on this machine: join a network or set LIVE_PUBLIC_URL"
        )
    api_key = settings.api_key or data.key()
    logs.hide(api_key, settings.metrics_token or "")
    database_url = settings.database_url or data.database_url
    check_sqlite(database_url, must_exist=False)
    return replace(
        settings, api_key=api_key, database_url=database_url, max_sockets=max_sockets, public_url=public_url
    )


def _child(data: DataDir, role: str, number: int, argument: str, **options: Any) -> Child:
    name = f"{role}{number}"
    env = {**os.environ, "PROMETHEUS_MULTIPROC_DIR": str(data.metrics), "LIVE_PROCESS_NAME": name}

    def on_exit(status: int) -> None:
        mark_process_dead(name, str(data.metrics))  # type: ignore[no-untyped-call]
        # A file system that copies on write can run out of room even under a file that was written whole.
        if status == -signal.SIGBUS:
            env.pop("PROMETHEUS_MULTIPROC_DIR", None)

    command = [sys.executable, "-P", "-m", "live.cli.child", role, argument]
    return Child(role, command, env=env, on_exit=on_exit, **options)


async def _welcome(options: Options, settings: Settings, data: DataDir, url: str) -> None:
    await banner.wait_until_ready(url)
    logger.info("ready", extra={"url": url, "workers": options.workers})
    public_url = settings.public_url or url
    links = {"Boards": f"{public_url}/"}
    if options.demo:
        links["Demo"] = f"{public_url}/b/demo"
        links["Demo cup"] = f"{public_url}/b/demo-cup"
    if options.event:
        links["Host console"] = await banner.host_link(
            url, public_url, settings.api_key, settings.token_secret
        )
    print(banner.text(url, links, data.key_file), flush=True)
    if options.demo:
        from live.cli.demo import play

        await play(url, settings.api_key)
