"""`live submit` and `live top`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from live.cli.remote.options import (
    Board,
    CohortOf,
    Group,
    Json,
    Period,
    Player,
    Window,
    json_object,
    with_client,
)

if TYPE_CHECKING:
    from live.client import Client
    from live.wire import Rules


@with_client
async def submit(
    client: "Client",
    board: Board,
    player: Player,
    score: Annotated[str, Argument(help="A number such as 120 or -2.5, or a time such as 1:23.456.")],
    name: Annotated[str | None, Option(help="The name to show.")] = None,
    subscore: Annotated[list[str] | None, Option(help="Once for each of the board's subscores.")] = None,
    group: Annotated[list[str] | None, Option(help="Once for each group.")] = None,
    meta: Annotated[str | None, Option(help="A JSON object.")] = None,
    at: Annotated[str | None, Option(help="An RFC 3339 time.", show_default="now")] = None,
    id: Annotated[str | None, Option(help="Makes the command safe to repeat.")] = None,
    json: Json = False,
) -> None:
    """Submit one score."""
    from live.cli.remote import text
    from live.errors import Invalid
    from live.importing.choices import count
    from live.importing.numerals import typed

    extra = json_object(meta, "--meta") if meta else None

    rules = await _rules_for(client, board)
    if subscore and len(subscore) != len(rules.subscores):
        expected = count(len(rules.subscores), "subscore")
        raise Invalid(f"{board} has {expected}, got {len(subscore)}")
    subscores = [typed(spelt, column, column.name) for spelt, column in zip(subscore or (), rules.subscores)]
    outcome = await client.submit(
        board,
        player,
        typed(score, rules, "score"),
        name=name,
        subscores=subscores or None,
        groups=group,
        meta=extra,
        at=at,
        id=id,
    )
    if json:
        return text.print_json(outcome)
    if outcome.status == "held":
        return text.say("held: the score breaks one of the board's limits and waits for a host")
    line = f"{outcome.status}: {outcome.name or outcome.player}"
    if outcome.score is not None:
        line += f" has {text.score(outcome.score, rules)}"
    if outcome.rank:
        line += f", rank {text.rank(outcome.rank, outcome.estimated)}"
    text.say(f"{line}; {text.seat(outcome.league)}" if outcome.league else line)


async def _rules_for(client: "Client", board: str) -> "Rules":
    """The board's, or those of the family with the longest prefix, which will make it."""
    from live.client import LiveError
    from live.ranking.patterns import prefixes_of

    try:
        return await client.board(board)
    except LiveError as error:
        for family in prefixes_of(board) if error.code == "unknown_board" else ():
            with suppress(LiveError):
                return await client.board(family)
        raise


@with_client
async def top(
    client: "Client",
    board: Board,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=1000, help="How many rows.")] = 10,
    start: Annotated[int, Option(min=1, help="The first place to show.")] = 1,
    around: Annotated[str | None, Option(help="Show this player and their neighbours instead.")] = None,
    watch: Annotated[bool, Option("--watch", "-w", help="Keep it up to date until Ctrl-C.")] = False,
    window: Window = None,
    period: Period = None,
    group: Group = None,
    cohort_of: CohortOf = None,
    json: Json = False,
) -> None:
    """Show a board's ranking, once or live."""
    from rich.console import Group
    from rich.live import Live

    from live.cli.remote import display, text
    from live.client import View
    from live.client.reads import Scope
    from live.wire import MAX_RADIUS, BoardInfo, Page

    scope = Scope(window=window, period=period, group=group, cohort_of=cohort_of)
    radius = min(limit // 2, MAX_RADIUS)
    within = f"{cohort_of}'s cohort" if cohort_of else group and f"group {group}"
    screen = display.console()

    def draw(rules: BoardInfo, page: Page | View, *notes: str) -> Group:
        if around is not None and not page.entries:
            notes = (f"{around} has no score", *notes)
        heading = display.heading(rules, page.period, page.total, within, *notes)
        return Group(heading, display.ranking(rules, page.entries, page.total, around))

    async def once() -> None:
        if around is None:
            page = await client.top(board, limit, start=start, **scope)
        else:
            page = await client.around(board, around, radius, **scope)
        if json:
            return text.print_json(page)
        screen.print(draw(await client.board(board), page))

    async def follow() -> None:
        rules = await client.board(board)
        live = Live(console=screen, auto_refresh=False)
        try:
            async for view in client.watch(
                board, limit=limit, start=start, around=around, radius=radius, **scope
            ):
                state = "reconnecting" if not view.connected else "delayed" if view.stale else "live"
                notes = state, "frozen" * view.frozen
                if json:
                    text.print_json(view)
                elif screen.is_terminal:
                    live.start()
                    live.update(draw(rules, view, *notes), refresh=True)
                else:
                    screen.print(draw(rules, view, *notes), "")
        finally:
            live.stop()

    await (follow() if watch else once())
