"""The commands about one player: their ranks, parts, penalties, league, groups and name."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from live.cli.remote.options import Board, Group, Json, Period, Player, Window, with_client

if TYPE_CHECKING:
    from live.client import Client


@with_client
async def rank(
    client: "Client",
    boards: Annotated[str, Argument(help="A board, several with commas, or a prefix such as 'level-*'.")],
    player: Player,
    window: Window = None,
    period: Period = None,
    group: Group = None,
    json: Json = False,
) -> None:
    """Show a player's rank on one board or many."""
    from live.cli.remote import display, text

    found = await client.standings(player, boards, window=window, period=period, group=group)
    if json:
        return text.print_json(found)
    listed = {board.board: board for board in await client.boards()} if len(found) > 10 else {}
    rows = []
    for name, own in found.items():
        if own is None:
            rows.append([name, "", "no score", "", ""])
            continue
        place = text.rank(own.rank, own.estimated, own.total) if own.rank else ""
        score = text.score(own.score, listed.get(name) or await client.board(name))
        rows.append([name, own.period, "≈" * own.overflow + score, place, f"{own.total:,}"])
    display.console().print(display.table(["Board", "Period", "Score", "Rank", "Of"], rows, [2, 3, 4]))


@with_client
async def parts(
    client: "Client",
    board: Board,
    player: Player,
    window: Window = None,
    period: Period = None,
    group: Group = None,
    json: Json = False,
) -> None:
    """Show what each source of a board gave a player."""
    from live.cli.remote import display, text
    from live.wire import MAX_PAGE

    page = await client.parts(board, player, MAX_PAGE, window=window, period=period, group=group)
    found = [*page.parts]
    while page.next:
        page = await client.parts(board, player, MAX_PAGE, after=page.next, period=page.period, group=group)
        found += page.parts
    if json:
        return text.print_json(found)
    rules = await client.board(board)
    details = {
        "Period": [part.period for part in found],
        "Member": [part.player for part in found],
        "Note": ["missed" if part.missed else part.reason for part in found],
        "Id": [part.id for part in found],
    }
    columns = {
        "Board": [part.board for part in found],
        "Part": [display.part(part.value, part.dropped, rules) for part in found],
        **{heading: [cell or "" for cell in cells] for heading, cells in details.items() if any(cells)},
    }
    uncut = [1, len(columns) - 1] if "Id" in columns else [1]
    display.console().print(display.table([*columns], [*zip(*columns.values())], uncut))


@with_client
async def adjust(
    client: "Client",
    board: Board,
    player: Annotated[str | None, Argument(help="The id of the player or the team.")] = None,
    amount: Annotated[str | None, Argument(help="What is added, such as -5 or 0:30.")] = None,
    reason: Annotated[str | None, Argument(help="Whoever may watch can read it.")] = None,
    window: Window = None,
    period: Period = None,
    withdraw: Annotated[str | None, Option(help="The id of one to take back, as `parts` lists it.")] = None,
) -> None:
    """Give a penalty or a bonus on a board that is made from others, or withdraw one."""
    from live.cli.remote import text
    from live.importing.numerals import typed

    rules = await client.board(board)
    if player and amount and reason and not withdraw:
        number = typed(amount, rules, "amount")
        given = await client.adjust(board, player, number, reason, window=window, period=period)
    elif withdraw and not player:
        given = await client.withdraw_adjustment(board, withdraw)
    else:
        raise BadParameter("expected either a player, an amount and a reason, or --withdraw")
    what = f"{text.score(given.amount, rules)} for {given.player} in {given.period}"
    text.say(f"Withdrew {what}." if given.withdrawn else f"Added {what}, with the id {given.id}")


@with_client
async def league(
    client: "Client",
    board: Board,
    player: Player,
    period: Period = None,
    set_tier: Annotated[
        str | None, Option(help="The tier of their next seat. '' leaves it to their results again.")
    ] = None,
    json: Json = False,
) -> None:
    """Show a player's tier, cohort, rank there and zone."""
    from msgspec import convert

    from live.cli.remote import text
    from live.client.transport import board_path
    from live.wire import League

    path = board_path(board, "/league")
    if set_tier is not None:
        await client.request("PUT", path, {"player": player, "tier": set_tier})
    found = await client.request("GET", path, player=player, period=period)
    if json:
        return text.print_json(found.get("league"))
    if seat := found.get("league"):
        text.say(text.seat(convert(seat, League)))
    else:
        text.say(
            f"{player} is in no cohort." + (f" Their tier is {found['tier']}." if found.get("tier") else "")
        )
    if found.get("next_tier"):
        text.say(f"A host has put their next seat in {found['next_tier']}.")


@with_client
async def members(
    client: "Client",
    board: Board,
    players: Annotated[list[str], Argument(help="The players' ids.")],
    group: Annotated[list[str] | None, Option(help="Once for each group.")] = None,
    leave: Annotated[bool, Option("--leave", help="Leave every group, which keeps what was earned.")] = False,
) -> None:
    """Set the groups in which players' later scores count."""
    from live.cli.remote.text import say
    from live.importing.choices import count

    if bool(group) == leave:
        raise BadParameter("expected either --group or --leave")
    groups = dict.fromkeys(players, group or [])
    await client.set_members(board, groups)
    say(f"{count(len(groups), 'player')} now in {', '.join(group or ['no group'])}.")


@with_client
async def rename(
    client: "Client", player: Player, name: Annotated[str, Argument(help="The name to show.")]
) -> None:
    """Rename a player on every board that they are on."""
    from live.cli.remote.text import say

    await client.rename(name, player=player)
    say(f"Renamed {player} to {name}.")
