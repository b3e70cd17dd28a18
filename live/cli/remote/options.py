"""The arguments and options that several commands share."""

import inspect
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

URL = "http://127.0.0.1:8000"
DATA_DIR = Path("live-data")

Board = Annotated[str, Argument(help="The board's name.")]
Player = Annotated[str, Argument(help="The player's id.")]
Url = Annotated[str, Option(envvar="LIVE_URL", help="The server.", rich_help_panel="Server")]
DataDir = Annotated[
    Path,
    Option(
        envvar="LIVE_DATA_DIR",
        help="Where a server on this machine keeps its key. LIVE_API_KEY overrides it.",
        rich_help_panel="Server",
    ),
]
Window = Annotated[
    Literal["all", "daily", "weekly", "monthly", "season"] | None,
    Option(
        metavar="<window>", help="all, daily, weekly, monthly or season.", show_default="the board's first"
    ),
]
Period = Annotated[
    str | None, Option(help="Such as 2027-01-02, 2027-W01, 2027-01 or S3.", show_default="the current one")
]
Group = Annotated[str | None, Option(help="One group instead of the whole board.")]
CohortOf = Annotated[str | None, Option(help="This player's cohort of a league instead.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def with_client(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Makes a command of an async function whose first parameter is a client. Adds --url and --data-dir."""

    def connecting(*, url: Url = URL, data_dir: DataDir = DATA_DIR, **options: Any) -> None:
        from live.cli.remote.connection import run

        run(url, data_dir, lambda client: command(client, **options))

    # Typer makes the command's options from its signature.
    _, *own = inspect.signature(command).parameters.values()
    *added, _ = inspect.signature(connecting).parameters.values()
    connecting.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    connecting.__name__, connecting.__doc__ = command.__name__, command.__doc__
    return connecting


def json_object(text: str, option: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise BadParameter(f"expected JSON: {error}", param_hint=option) from None
    if not isinstance(value, dict):
        raise BadParameter('expected a JSON object such as {"key": 1}', param_hint=option)
    return value
