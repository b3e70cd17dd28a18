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
_TIME = "Time and attempts"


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
    points: Annotated[str | None, _in(_DERIVED, "For each rank, such as 25,18,15; or place.")] = None,
    best: Annotated[int | None, _in(_DERIVED, "Count only so many parts.")] = None,
    drop: Annotated[int | None, _in(_DERIVED, "Leave out so many of the worst parts.")] = None,
    missing: Annotated[str | None, _in(_DERIVED, "For a round that was missed: a number, or last.")] = None,
    split: Annotated[bool | None, _in(_DERIVED, "A shared rank shares its places' points.")] = None,
    tiebreak: Annotated[str | None, _in(_DERIVED, "Any of countback,latest; or none.")] = None,
    from_groups: Annotated[str | None, _in(_DERIVED, "Names and prefixes, such as 'class-*'.")] = None,
    last: Annotated[int | None, _in(_DERIVED, "Add up so many of the sources' last periods.")] = None,
    by: Annotated[Literal["player", "group"] | None, _in(_DERIVED, "What the entries are.")] = None,
    current: Annotated[str | None, _in(_DERIVED, "The source that is being played now.")] = None,
    tiers: Annotated[str | None, _in(_LEAGUE, "Lowest first, such as bronze,silver,gold.")] = None,
    cohort_size: Annotated[int | None, _in(_LEAGUE, "Players in a cohort.")] = None,
    promote: Annotated[str | None, _in(_LEAGUE, "How many go up: 5, or 10,5,0 for each tier.")] = None,
    relegate: Annotated[str | None, _in(_LEAGUE, "How many go down, in the same way.")] = None,
    min_score: Annotated[float | None, _in(_LEAGUE, "The worst score that goes up.")] = None,
    merge_tier: Annotated[
        list[str] | None, _in(_LEAGUE, "Where a dropped tier's players go, such as wood=bronze.")
    ] = None,
    opens_at: Annotated[str | None, _in(_TIME, "Such as 2027-03-01T18:00:00Z.")] = None,
    closes_at: Annotated[str | None, _in(_TIME, "Ends every running period.")] = None,
    grace: Annotated[str | None, _in(_TIME, "How long late scores count, such as PT5M.")] = None,
    max_attempts: Annotated[
        int | None, _in(_TIME, "For a player in each period of the first window.")
    ] = None,
    open_groups: Annotated[str | None, _in(_PLAYERS, "Groups that a guest may name, such as de,fr.")] = None,
    guest_limit: Annotated[int | None, _in(_PLAYERS, "Take no new guest past so many entries.")] = None,
    name_max: Annotated[int | None, _in(_PLAYERS, "The longest name that they may give themselves.")] = None,
    name_deny: Annotated[str | None, _in(_PLAYERS, "Words that it may not hold, with commas.")] = None,
    carry: Annotated[
        bool, Option("--carry", help="Change a family's boards, or a total's sources, too.")
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="Change order or keep although some attempts were not kept.")
    ] = False,
    unset: Annotated[list[str] | None, Option(help="A field to reset, such as exact_top.")] = None,
    rules: Annotated[str, Option(help="Any of the board's fields, as a JSON object.")] = "{}",
) -> None:
    """Create a board, or change the given fields of one."""
    if most is not None and not board.endswith("*"):
        raise BadParameter("it needs the name of a family, such as 'level-*'", param_hint="--most")
    plain = _given(
        title=title,
        logo=logo and _logo(logo),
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
        opens_at=opens_at,
        closes_at=closes_at,
        grace=grace,
        max_attempts=max_attempts,
    )
    nested = {
        "from": _given(
            boards=_listed(from_),
            points=points if points == "place" else _numbers(points, "--points"),
            best=best,
            drop=drop,
            missing=missing if missing == "last" else _one_or_each(missing, "--missing"),
            split=split,
            tiebreak=[] if tiebreak == "none" else _listed(tiebreak),
            groups=_listed(from_groups),
            last=last,
            by=by,
        ),
        "league": _given(
            tiers=_listed(tiers),
            size=cohort_size,
            promote=_one_or_each(promote, "--promote"),
            relegate=_one_or_each(relegate, "--relegate"),
            min_score=min_score,
            merged=_merged(merge_tier),
        ),
        "names": _given(max=name_max, deny=_listed(name_deny)),
        "notify": _given(top=notify_top),
        "replays": _given(top=replays_top),
    }
    fields: dict[str, Any] = _settable(json_object(rules, "--rules")) | _defaults(unset or []) | plain

    # The server replaces an object whole, so what the options leave out is filled in here.
    if changed := {name: given for name, given in nested.items() if given}:
        before: dict[str, Any] = await _fields_if_any(client, board) | fields
        fields.update({name: (before.get(name) or {}) | given for name, given in changed.items()})
    for name, part, option in _REQUIRED_PARTS:
        if name in changed and part not in fields[name]:
            raise BadParameter(f"this board has no `{name}` yet, so {option} is needed too")
    if carry or partial:
        return await _put_with(client, board, fields, carry=carry, partial=partial)
    await client.put_board(board, **fields)
    describe(await fields_of(client, board))


async def _put_with(client: "Client", board: str, fields: dict[str, Any], **query: bool) -> None:
    from live.client.transport import family_path
    from live.errors import Refusal

    answer = await client.request("PUT", family_path(board), fields, **query)
    unfit = answer.pop("unfit", ())
    describe(answer)
    if unfit:
        lines = (f"  {each['board']}: {each['message']}" for each in unfit)
        raise Refusal("conflict", "\n".join(["These boards stay as they were:", *lines]))


async def fields_of(client: "Client", board: str) -> dict[str, Any]:
    """Of a board, or of a family, which has one more."""
    from live.client.transport import family_path

    return dict(await client.request("GET", family_path(board)))


async def families(client: "Client") -> list[dict[str, Any]]:
    return list((await client.request("GET", "/v1/families"))["families"])


def _settable(fields: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what `show` adds to the rules, such as the board's name and whether it is frozen."""
    from live.wire import BoardInfo, Rules

    shown_only = {*BoardInfo.__struct_encode_fields__} - {*Rules.__struct_encode_fields__}
    return {name: value for name, value in fields.items() if name not in shown_only}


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


def _numbers(text: str | None, option: str) -> list[object] | None:
    try:
        return None if text is None else list(json.loads(f"[{text}]"))
    except ValueError:
        raise BadParameter("expected numbers such as 25,18,15", param_hint=option) from None


def _one_or_each(text: str | None, option: str) -> object:
    numbers = _numbers(text, option)
    return numbers[0] if numbers and len(numbers) == 1 else numbers


def _merged(pairs: list[str] | None) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs or ()):
        raise BadParameter("expected two tiers such as wood=bronze", param_hint="--merge-tier")
    return dict(pair.split("=", 1) for pair in pairs) if pairs else None


def _logo(image: Path) -> str:
    try:
        return logo_url(image)
    except ValueError as error:
        raise BadParameter(str(error), param_hint="--logo") from None


def logo_url(image: Path) -> str:
    kind = _IMAGES.get(image.suffix.lower())
    if not kind or image.stat().st_size > _LARGEST_LOGO:
        raise ValueError(
            f"expected a file of at most {_LARGEST_LOGO // 2**10} KiB that ends in {', '.join(_IMAGES)}"
        )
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
