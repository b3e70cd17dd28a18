"""`live consume`: its options, and Kafka's settings."""

import os
import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from live.cli.remote.options import DATA_DIR, URL, DataDir, Url
from live.errors import Misconfigured

if TYPE_CHECKING:
    from live.client import Client

_PREFIX = "LIVE_KAFKA_"
_OF_KUBERNETES = re.compile(r"_(SERVICE_(HOST|PORT)|PORT)(_|$)")
"""Kubernetes sets such variables for each service, and one may be named live-kafka or live-kafka-brokers.

No setting of librdkafka's has these words in its name.
"""


def consume(
    topic: Annotated[str, Argument(help="Its messages are submissions, in JSON or MessagePack.")],
    brokers: Annotated[str | None, Option(help="Such as kafka-1:9092,kafka-2:9092.")] = None,
    board: Annotated[
        str | None, Option(help="The board to fill.", show_default="each submission's own")
    ] = None,
    group: Annotated[str | None, Option(help="The consumer group.", show_default="live.TOPIC.BOARD")] = None,
    dead_letters: Annotated[str | None, Option(help="A topic for the messages that do not count.")] = None,
    timestamps: Annotated[bool, Option(help="Take a message's timestamp as the default `at`.")] = True,
    config: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A file of librdkafka's settings: TLS, SASL.")
    ] = None,
    setting: Annotated[list[str] | None, Option("--set", "-X", help="One of those, as NAME=VALUE.")] = None,
    metrics_port: Annotated[
        int | None, Option(min=1, max=65535, help="Serve /metrics, with the lag.")
    ] = None,
    metrics_host: Annotated[str, Option(help="The address to serve them on.")] = "127.0.0.1",
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Submit the scores in a Kafka topic, each exactly once, until stopped."""
    if not find_spec("confluent_kafka"):
        raise Misconfigured("live consume needs the extra `kafka`: pip install 'live-leaderboard[kafka]'")

    import asyncio

    from prometheus_client import start_http_server

    from live.cli import logs
    from live.cli.remote.connection import run
    from live.cli.supervisor import until_signalled
    from live.kafka.consuming import METRICS, Consuming
    from live.kafka.dead_letters import DeadLetters
    from live.kafka.identity import Identity
    from live.kafka.topic import Topic

    settings = {
        "group.id": ".".join(filter(None, ["live", topic, board])),
        **_settings(config.read_text("utf-8-sig").splitlines() if config else (), "--config"),
        **_settings_in_environment(),
        **_settings(setting or (), "--set"),
        **({"bootstrap.servers": brokers} if brokers else {}),
        **({"group.id": group} if group else {}),
    }
    if "bootstrap.servers" not in settings:
        raise BadParameter("expected the brokers' addresses, as HOST:PORT", param_hint="--brokers")
    if dead_letters == topic:
        raise BadParameter("expected another topic than the one to read", param_hint="--dead-letters")
    logs.hide(*(value for name, value in settings.items() if name.endswith(("password", "secret"))))
    logs.configure("consumer")

    async def work(client: "Client") -> None:
        source = Topic(topic, settings)
        await asyncio.to_thread(source.look_up, topic)
        letters = DeadLetters(dead_letters, source) if dead_letters else None
        if metrics_port:
            METRICS.register(source)
            start_http_server(metrics_port, metrics_host, METRICS)
        consuming = Consuming(client, source, Identity(client, source), board, timestamps, letters)
        await until_signalled(consuming.run())

    run(url, data_dir, work, retry_for=0)


def _settings(lines: Iterable[str], option: str) -> dict[str, str]:
    """A wrong line is not quoted, since it may hold a password."""
    settings = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            name, equals, value = line.partition("=")
            if not equals:
                raise BadParameter(f"expected NAME=VALUE, but line {number} has no =", param_hint=option)
            settings[name.strip()] = value.strip()
    return settings


def _settings_in_environment() -> dict[str, str]:
    """LIVE_KAFKA_SASL_PASSWORD sets sasl.password."""
    return {
        name.removeprefix(_PREFIX).lower().replace("_", "."): value
        for name, value in os.environ.items()
        if name.startswith(_PREFIX) and value and not _OF_KUBERNETES.search(name)
    }
