"""The `live` command. Each command imports what it needs when it runs, so the others start fast."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from live import __version__
from live.cli import consume, remote
from live.cli.remote.options import DATA_DIR
from live.errors import Misconfigured, Unavailable

app = typer.Typer(
    help="A real-time leaderboard server: exact ranks, pushed live, nothing lost.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

PANEL = "Run a server"
DataDirOption = Annotated[
    Path,
    typer.Option(
        envvar="LIVE_DATA_DIR", help="Holds the admin key, the SQLite record and the private Redis."
    ),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"live {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Holds the options that stand before any command."""


@app.command(rich_help_panel=PANEL)
def serve(
    host: Annotated[
        str | None,
        typer.Option(help="The address to listen on.", show_default="127.0.0.1, or 0.0.0.0 with --event"),
    ] = None,
    port: Annotated[int, typer.Option(envvar="PORT", min=0, max=65535, help="0 picks a free one.")] = 8000,
    workers: Annotated[
        int, typer.Option(envvar="WEB_CONCURRENCY", min=1, help="Processes that serve requests and sockets.")
    ] = 1,
    data_dir: DataDirOption = DATA_DIR,
    demo: Annotated[bool, typer.Option("--demo", help="Simulate a game and a cup to watch.")] = False,
    event: Annotated[
        bool, typer.Option("--event", help="Listen on the LAN and print a link to the host console.")
    ] = False,
) -> None:
    """Run the server."""
    from live.cli import serve

    host = host or ("0.0.0.0" if event else "127.0.0.1")
    serve.run(serve.Options(host, port, workers, data_dir, demo, event))


@app.command(rich_help_panel=PANEL)
def record(data_dir: DataDirOption = DATA_DIR) -> None:
    """Run one more recorder, which takes its share of the work."""
    from live.cli import upkeep

    upkeep.record(data_dir)


@app.command(rich_help_panel=PANEL)
def verify(data_dir: DataDirOption = DATA_DIR) -> None:
    """Compare Redis with the record. Exits with 1 if they differ."""
    from live.cli import upkeep

    differences = upkeep.verify(data_dir)
    print("\n".join(differences) or "Redis equals the record.")
    if differences:
        raise typer.Exit(1)


@app.command(rich_help_panel=PANEL)
def rebuild(data_dir: DataDirOption = DATA_DIR) -> None:
    """Drop what live holds in Redis, so that it is rebuilt from the record."""
    from live.cli import upkeep

    rebuilt = upkeep.rebuild(data_dir)
    print("Redis is rebuilt." if rebuilt else "Redis is cleared. The next server to start rebuilds it.")


@app.command(rich_help_panel=PANEL)
def backup(
    file: Annotated[Path, typer.Argument(help="The file to create.")], data_dir: DataDirOption = DATA_DIR
) -> None:
    """Copy the SQLite record to a file. The server may be running."""
    from live.cli import upkeep

    upkeep.backup(data_dir, file)
    print(f"The record is saved in {file}.")


app.command(rich_help_panel=PANEL)(consume.consume)
remote.register(app)


def main() -> None:
    try:
        app()
    except (Misconfigured, Unavailable) as error:
        from live.cli.logs import redact

        sys.exit(f"Error: {redact(str(error))}")
