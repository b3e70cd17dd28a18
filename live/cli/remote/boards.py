"""`live board`: create, change, inspect and delete boards."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from live.cli.remote import rules
from live.cli.remote.options import DATA_DIR, URL, Board, DataDir, Json, Url, with_client

if TYPE_CHECKING:
    from live.client import Client

app = typer.Typer(help="Create, change, inspect and delete boards.", no_args_is_help=True)


app.command("set")(rules.set_)


@app.command()
@with_client
async def show(client: "Client", board: Board, json: Json = False) -> None:
    """Show a board's fields."""
    from live.cli.remote.text import print_json

    (print_json if json else rules.describe)(await rules.fields_of(client, board))


@app.command("list")
@with_client
async def list_(client: "Client", json: Json = False) -> None:
    """List the boards and the families."""
    from msgspec import to_builtins

    from live.cli.remote import display, text

    every = [*await rules.families(client), *to_builtins(await client.boards())]
    every.sort(key=lambda board: board["board"])
    if json:
        return text.print_json(every)
    rows = [
        (
            b["board"],
            b["title"],
            b["keep"],
            b["order"],
            ",".join(b["windows"]),
            "yes" if b["public"] else "no",
        )
        for b in every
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
        run(url, data_dir, lambda client: rules.fields_of(client, board))
        what = "and keep its boards" if board.endswith("*") else "with all its scores, history and archives"
        typer.confirm(f"Delete {board} {what}?", abort=True)
    run(url, data_dir, lambda client: client.delete_board(board))
    print(f"Deleted the family {board}. Its boards stay." if board.endswith("*") else f"Deleted {board}.")


@app.command()
@with_client
async def periods(client: "Client", board: Board, json: Json = False) -> None:
    """List a board's periods and their states."""
    from live.cli.remote import display, text

    found = (await client.periods(board)).periods
    if json:
        return text.print_json(found)
    display.console().print(display.periods(await client.board(board), found))


@app.command()
@with_client
async def end_season(
    client: "Client",
    board: Board,
    season: Annotated[str, Argument(help="Such as S3. Ending it twice changes nothing.")],
) -> None:
    """End a season now."""
    ended = await client.end_season(board, season)
    print(f"{ended.period} is {ended.state}.")
