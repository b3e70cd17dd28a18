"""`live events` and `live webhook`."""

from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import quote

from typer import Argument, Exit, Option, Typer

from live.cli.remote.options import DATA_DIR, URL, DataDir, Url, with_client

if TYPE_CHECKING:
    from live.client import Client

Name = Annotated[str, Argument(help="The webhook's name.")]
Boards = Annotated[str, Option(help="Names, or prefixes such as 'level-*', with commas. By default, all.")]
Types = Annotated[str, Option(help="Such as period.final, with commas. By default, all.")]

webhook = Typer(help="Send events to a URL.", no_args_is_help=True)


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def events(
    boards: Boards = "",
    types: Types = "",
    follow: Annotated[bool, Option("--follow", help="Go on until Ctrl-C.")] = False,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Print the feed of events, oldest first, as JSON Lines."""
    from live.cli.remote.connection import run
    from live.cli.remote.text import print_json
    from live.wire import MAX_PAGE

    async def work(client: "Client") -> None:
        after, wait = None, 30 if follow else 0
        while True:
            page = await client.events(
                after, boards=_items(boards), types=_items(types), limit=MAX_PAGE, wait=wait
            )
            for event in page.events:
                print_json(event)
            if not (follow or page.events):
                return
            after = page.next

    run(url, data_dir, work, retry_for=60 if follow else 3)


def webhook_path(name: str) -> str:
    return f"/v1/webhooks/{quote(name, safe='')}"


@webhook.command("set")
@with_client
async def set_(
    client: "Client",
    name: Name,
    to: Annotated[str, Argument(metavar="URL", help="Where the events go.")],
    boards: Boards = "",
    types: Types = "",
    format: Annotated[Literal["json", "discord", "slack"], Option(help="What the receiver takes.")] = "json",
) -> None:
    """Make or replace a webhook, and print the secret that signs its events."""
    body = {"url": to, "boards": _items(boards), "types": _items(types), "format": format}
    print((await client.request("PUT", webhook_path(name), body))["secret"])


@webhook.command()
@with_client
async def secret(client: "Client", name: Name) -> None:
    """Print the secret that signs a webhook's events."""
    print((await client.request("GET", f"{webhook_path(name)}/secret"))["secret"])


@webhook.command("list")
@with_client
async def list_(client: "Client") -> None:
    """Show each webhook's state, and how many events wait for it."""
    from live.cli.remote import display

    rows = [
        [one["name"], ", ".join(one["boards"]), one["format"], one["state"], f"{one['waiting']:,}"]
        for one in (await client.request("GET", "/v1/webhooks"))["webhooks"]
    ]
    display.console().print(display.table(["Webhook", "Boards", "Format", "State", "Waiting"], rows, [4]))


@webhook.command()
@with_client
async def test(client: "Client", name: Name) -> None:
    """Send a test event, and say how it went."""
    delivery = await client.request("POST", f"{webhook_path(name)}/test")
    print(f"{delivery['error'] or 'It arrived'}.")
    raise Exit(0 if delivery["ok"] else 1)


@webhook.command()
@with_client
async def delete(client: "Client", name: Name) -> None:
    """Delete a webhook, and what it had yet to be sent."""
    await client.request("DELETE", webhook_path(name))
    print(f"Deleted {name}.")
