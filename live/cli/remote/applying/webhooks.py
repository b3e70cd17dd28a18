"""Tables under `[webhooks]`. An address is often a secret itself, so none is ever printed."""

import os
import re

from msgspec import Struct

from live.cli.remote.applying.settings import Table, differing
from live.cli.remote.events import webhook_path
from live.client import Client
from live.errors import Invalid, quoted

_SHOWN = "types", "boards", "format"
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class WebhookChange(Struct, frozen=True):
    name: str
    old: Table | None
    new: Table
    """The body of its PUT."""

    @property
    def patch(self) -> Table:
        return differing(self.new, self.old or {})


def table_of(webhook: Table) -> Table:
    variable = re.sub(r"\W", "_", f"WEBHOOK_{webhook['name']}_URL").upper()
    return {"url_env": variable} | {field: webhook[field] for field in _SHOWN if webhook[field]}


async def checked(client: Client, name: str, table: Table, old: Table | None) -> WebhookChange:
    """The dry run also fills in what the table leaves out."""
    if "secret" in table:
        raise Invalid(f"secret is given: the server makes it, and `live webhook secret {name}` prints it")
    body = {field: value for field, value in table.items() if field != "url_env"}
    body["url"] = _address(table, old)
    answer = await client.request("PUT", webhook_path(name), body, check=True)
    return WebhookChange(name, old, {field: answer[field] for field in ("url", *_SHOWN)})


def _address(table: Table, old: Table | None) -> object:
    if ("url" in table) == ("url_env" in table):
        raise Invalid("expected either url, or url_env with the name of a variable that holds it")
    if "url" in table:
        return table["url"]
    if not _VARIABLE.fullmatch(str(table["url_env"])):
        raise Invalid("url_env is not a name: expected that of a variable, such as REWARDS_URL")
    if url := _from_environment(table) or (old and old["url"]):
        return url
    raise Invalid(f"url_env is {quoted(table['url_env'])}: a new webhook needs that variable to be set")


def _from_environment(table: Table) -> str:
    return os.environ.get(str(table["url_env"]), "").strip()


def notes(change: WebhookChange, table: Table) -> list[str]:
    found = []
    if "url_env" in table and not _from_environment(table):
        found.append(f"{table['url_env']} is not set, so it keeps its address")
    if change.old and change.old["state"] in ("gone", "revoked") and not change.patch:
        found.append(f"it is {change.old['state']}, and is sent nothing until it is set again")
    return found
