"""`live board set`: a board's fields as options, and as lines of output."""

import json
from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from live.cli.remote.options import json_object, with_client

if TYPE_CHECKING:
    from live.client import Client

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp", ".svg": "svg+xml"}
_LARGEST_LOGO = 32 * 2**10
# The field, a part that it cannot do without, and the option that gives that part.
_REQUIRED_PARTS = [
    ("from", "boards", "--from"),
    ("league", "size", "--cohort-size"),
    ("league", "tiers", "--tiers"),
]


def _in(panel: str, help: str, *names: str) -> Any:
    return Option(*names, help=help, rich_help_panel=panel)


_SIZE, _DERIVED, _LEAGUE, _PLAYERS = "Large boards", "Made from other boards", "Leagues", "Players"


@with_client
async def set_(
    client: "Client",
    board: Annotated[str, Argument(help="The board's name, or a family such as 'level-*'.")],
    title: Annotated[str | None, Option(help="The name to show.")] = None,
    logo: Annotated[Path | None, Option(exists=True, dir_okay=False, help="PNG, JPEG, WebP or SVG.")] = None,
    public: Annotated[bool | None, Option("--public/--private", help="Readable with no key.")] = None,
    order: Annotated[Literal["desc", "asc"] | None, Option(help="asc puts the lowest first.")] = None,
    keep: Annotated[Literal["best", "latest", "sum"] | None, Option(help="Which result stands.")] = None,
    decimals: Annotated[int | None, Option(help="0 to 6.")] = None,
    format: Annotated[Literal["number", "time"] | None, Option(help="A time is in seconds.")] = None,
    ties: Annotated[Literal["earliest", "shared"] | None, Option(help="shared ranks 1, 2, 2, 4.")] = None,
    windows: Annotated[str | None, Option(help="Such as all,daily. Also weekly, monthly, season.")] = None,
    timezone: Annotated[str | None, Option(help="Such as Europe/Berlin.")] = None,
    notify_top: Annotated[int | None, Option(help="Send events for overtaking in so many places.")] = None,
    replays_top: Annotated[int | None, Option(help="Keep the replays of so many places.")] = None,
    most: Annotated[int | None, Option(help="How many boards a family may make.")] = None,
    shards: Annotated[int | None, _in(_SIZE, "1 to 256.")] = None,
    exact_top: Annotated[int | None, _in(_SIZE, "Ranks below so many places are estimated.")] = None,
    history: Annotated[bool | None, _in(_SIZE, "Keep each player's earlier results.")] = None,
    from_: Annotated[
        str | None, _in(_DERIVED, "Names and prefixes, such as 'round-*,final'.", "--from")
    ] = None,
    points: Annotated[str | None, _in(_DERIVED, "For each rank, such as 25,18,15.")] = None,
    best: Annotated[int | None, _in(_DERIVED, "Count only so many parts.")] = None,
    by: Annotated[Literal["player", "group"] | None, _in(_DERIVED, "What the entries are.")] = None,
    current: Annotated[str | None, _in(_DERIVED, "The source that is being played now.")] = None,
    tiers: Annotated[str | None, _in(_LEAGUE, "Lowest first, such as bronze,silver,gold.")] = None,
    cohort_size: Annotated[int | None, _in(_LEAGUE, "Players in a cohort.")] = None,
    promote: Annotated[int | None, _in(_LEAGUE, "How many of a cohort go up.")] = None,
    relegate: Annotated[int | None, _in(_LEAGUE, "How many go down.")] = None,
    open_groups: Annotated[str | None, _in(_PLAYERS, "Groups that a guest may name, such as de,fr.")] = None,
    guest_limit: Annotated[int | None, _in(_PLAYERS, "Take no new guest past so many entries.")] = None,
    name_max: Annotated[int | None, _in(_PLAYERS, "The longest name that they may give themselves.")] = None,
    name_deny: Annotated[str | None, _in(_PLAYERS, "Words that it may not hold, with commas.")] = None,
    unset: Annotated[list[str] | None, Option(help="A field to reset, such as exact_top.")] = None,
    rules: Annotated[str, Option(help="Any of the board's fields, as a JSON object.")] = "{}",
) -> None:
    """Create a board, or change the given fields of one."""
    if most is not None and not board.endswith("*"):
        raise BadParameter("it needs the name of a family, such as 'level-*'", param_hint="--most")
    plain = _given(
        title=title,
        logo=logo and _data_url(logo),
        public=public,
        order=order,
        keep=keep,
        decimals=decimals,
        format=format,
        ties=ties,
        windows=_listed(windows and windows.replace(" ", ",")),
        timezone=timezone,
        most=most,
        shards=shards,
        exact_top=exact_top,
        history=history,
        current=current,
        open_groups=_listed(open_groups),
        guest_limit=guest_limit,
    )
    nested = {
        "from": _given(boards=_listed(from_), points=_numbers(points), best=best, by=by),
        "league": _given(tiers=_listed(tiers), size=cohort_size, promote=promote, relegate=relegate),
        "names": _given(max=name_max, deny=_listed(name_deny)),
        "notify": _given(top=notify_top),
        "replays": _given(top=replays_top),
    }
    fields: dict[str, Any] = json_object(rules, "--rules") | _defaults(unset or []) | plain

    # The server replaces an object whole, so what the options leave out is filled in here.
    if changed := {name: given for name, given in nested.items() if given}:
        before: dict[str, Any] = await _fields_if_any(client, board) | fields
        fields.update({name: (before.get(name) or {}) | given for name, given in changed.items()})
    for name, part, option in _REQUIRED_PARTS:
        if name in changed and part not in fields[name]:
            raise BadParameter(f"this board has no `{name}` yet, so {option} is needed too")
    await client.put_board(board, **fields)
    describe(await fields_of(client, board))


async def fields_of(client: "Client", board: str) -> dict[str, Any]:
    """Of a board, or of a family, which has one more."""
    from live.client.transport import family_path

    return dict(await client.request("GET", family_path(board)))


async def _fields_if_any(client: "Client", board: str) -> dict[str, Any]:
    from live.client.errors import ignoring

    with ignoring("unknown_board"):
        return await fields_of(client, board)
    return {}


def _defaults(names: list[str]) -> dict[str, object]:
    """A name that is no field is left for the server to refuse."""
    from msgspec import to_builtins

    from live.wire import Rules

    defaults = to_builtins(Rules())
    return {field: defaults.get(field) for field in (name.replace("-", "_") for name in names)}


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def _listed(text: str | None) -> list[str] | None:
    return None if text is None else [*filter(None, map(str.strip, text.split(",")))]


def _numbers(text: str | None) -> object:
    try:
        return None if text is None else json.loads(f"[{text}]")
    except ValueError:
        raise BadParameter("expected numbers such as 25,18,15", param_hint="--points") from None


def _data_url(image: Path) -> str:
    kind = _IMAGES.get(image.suffix.lower())
    if not kind or image.stat().st_size > _LARGEST_LOGO:
        expected = (
            f"expected a file of at most {_LARGEST_LOGO // 2**10} KiB that ends in {', '.join(_IMAGES)}"
        )
        raise BadParameter(expected, param_hint="--logo")
    return f"data:image/{kind};base64,{b64encode(image.read_bytes()).decode()}"


def describe(fields: dict[str, Any]) -> None:
    """One line for each field that is set."""
    from live.cli.remote.text import printable
    from live.client.codec import encode

    if fields["logo"]:
        fields["logo"] = fields["logo"].removeprefix("data:").partition(";")[0]
    for field, value in {"board": fields["board"], **fields}.items():
        if value not in (None, "", [], {}) and (value is not False or field in ("public", "history")):
            print(f"{field:<14}{printable(value if isinstance(value, str) else encode(value).decode())}")
