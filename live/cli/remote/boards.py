"""`live board`: create, change, inspect and delete boards."""

import json
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from live.cli.remote.options import DATA_DIR, URL, Board, DataDir, Json, Url

app = typer.Typer(help="Create, change, inspect and delete boards.", no_args_is_help=True)


@app.command("set")
def set_(
    board: Board,
    title: Annotated[str | None, Option(help="The name to show.")] = None,
    public: Annotated[bool | None, Option("--public/--private", help="Readable with no key.")] = None,
    order: Annotated[Literal["desc", "asc"] | None, Option(help="asc puts the lowest first.")] = None,
    keep: Annotated[Literal["best", "latest", "sum"] | None, Option(help="Which result stands.")] = None,
    decimals: Annotated[int | None, Option(help="0 to 6.")] = None,
    format: Annotated[Literal["number", "time"] | None, Option(help="A time is in seconds.")] = None,
    ties: Annotated[Literal["earliest", "shared"] | None, Option(help="shared ranks 1, 2, 2, 4.")] = None,
    windows: Annotated[str | None, Option(help="Such as all,daily. Also weekly, monthly, season.")] = None,
    timezone: Annotated[str | None, Option(help="Such as Europe/Berlin.")] = None,
    shards: Annotated[int | None, Option(help="1 to 256.")] = None,
    rules: Annotated[str, Option(help="Any of the board's fields, as a JSON object.")] = "{}",
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Create a board, or change the given fields of one."""
    from live.cli.remote.connection import run

    named = {
        "title": title,
        "public": public,
        "order": order,
        "keep": keep,
        "decimals": decimals,
        "format": format,
        "ties": ties,
        "windows": None if windows is None else windows.replace(",", " ").split(),
        "timezone": timezone,
        "shards": shards,
    }
    fields = json_object(rules, "--rules") | {key: value for key, value in named.items() if value is not None}
    _describe(run(url, data_dir, lambda client: client.put_board(board, **fields)))


@app.command()
def show(board: Board, json: Json = False, url: Url = URL, data_dir: DataDir = DATA_DIR) -> None:
    """Show a board's fields."""
    from live.cli.remote.connection import run
    from live.cli.remote.text import print_json

    (print_json if json else _describe)(run(url, data_dir, lambda client: client.board(board)))


@app.command("list")
def list_(json: Json = False, url: Url = URL, data_dir: DataDir = DATA_DIR) -> None:
    """List the boards."""
    from live.cli.remote import display, text
    from live.cli.remote.connection import run

    boards = run(url, data_dir, lambda client: client.boards())
    if json:
        return text.print_json(boards)
    rows = [
        (b.board, b.title, b.keep, b.order, ",".join(b.windows), "yes" if b.public else "no") for b in boards
    ]
    display.console().print(display.table(["Board", "Title", "Keep", "Order", "Windows", "Public"], rows))


@app.command()
def delete(
    board: Board,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Delete a board with its scores, history and archives."""
    from live.cli.remote.connection import run

    if not yes:
        run(url, data_dir, lambda client: client.board(board))
        typer.confirm(f"Delete {board} with all its scores, history and archives?", abort=True)
    run(url, data_dir, lambda client: client.delete_board(board))
    print(f"Deleted {board}.")


@app.command()
def periods(board: Board, json: Json = False, url: Url = URL, data_dir: DataDir = DATA_DIR) -> None:
    """List a board's periods and their states."""
    from live.cli.remote import display, text
    from live.cli.remote.connection import run

    found = run(url, data_dir, lambda client: client.periods(board)).periods
    if json:
        return text.print_json(found)
    display.console().print(display.periods(run(url, data_dir, lambda client: client.board(board)), found))


@app.command()
def end_season(
    board: Board,
    season: Annotated[str, Argument(help="Such as S3. Ending it twice changes nothing.")],
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """End a season now."""
    from live.cli.remote.connection import run

    ended = run(url, data_dir, lambda client: client.end_season(board, season))
    print(f"{ended.period} is {ended.state}.")


def json_object(text: str, option: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise typer.BadParameter(f"expected JSON: {error}", param_hint=option) from None
    if not isinstance(value, dict):
        raise typer.BadParameter('expected a JSON object such as {"key": 1}', param_hint=option)
    return value


def _describe(board: object) -> None:
    """One line for each field that is set."""
    from live.cli.remote.text import printable
    from live.client.codec import encode

    fields = json.loads(encode(board))
    for field, value in {"board": fields["board"], **fields}.items():
        if value not in (None, "", [], {}) and (value is not False or field == "public"):
            print(f"{field:<14}{printable(value if isinstance(value, str) else encode(value).decode())}")
