"""The two commands and their options."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from live.cli.remote.options import Json, with_client

if TYPE_CHECKING:
    from live.client import Client


@with_client
async def apply(
    client: "Client",
    file: Annotated[Path, Argument(help="TOML, or JSON if its name ends in .json.")],
    check: Annotated[
        bool, Option("--check", help="Change nothing, and exit with 1 if anything would change.")
    ] = False,
    carry: Annotated[bool, Option(help="Have a family's boards follow its changes.")] = True,
    partial: Annotated[
        bool, Option("--partial", help="Change order or keep although some attempts were not kept.")
    ] = False,
) -> None:
    """Make the server's boards, families and webhooks match a file. Deletes nothing."""
    from live.cli.remote.applying import planning, printing, writing
    from live.cli.remote.applying.file import read

    plan = await planning.checked_plan(client, read(file), carry, partial)
    printing.print_plan(plan)
    if not check:
        await writing.carry_out(client, plan)
    printing.print_summary(plan, done=not check)
    if check and (plan.changes or plan.webhooks):
        raise Exit(1)


@with_client
async def rules(client: "Client", json: Json = False) -> None:
    """Print the server's boards, families and webhooks as a file for `live apply`."""
    from live.cli.remote.applying import file, server, tables, webhooks

    hooks = {name: webhooks.table_of(hook) for name, hook in (await server.webhooks(client)).items()}
    reach = (await client.request("GET", "/v1/session"))["boards"]
    boards = tables.of_server(await server.boards(client), reach)
    file.write(boards, hooks, json)
