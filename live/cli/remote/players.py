"""The commands about one player: their ranks, parts, league, groups and name."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from live.cli.remote.options import DATA_DIR, URL, Board, DataDir, Group, Json, Period, Player, Url, Window

if TYPE_CHECKING:
    from live.client import Client


def rank(
    boards: Annotated[str, Argument(help="A board, several with commas, or a prefix such as 'level-*'.")],
    player: Player,
    window: Window = None,
    period: Period = None,
    group: Group = None,
    json: Json = False,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Show a player's rank on one board or many."""
    from live.cli.remote import display, text
    from live.cli.remote.connection import run

    async def work(client: "Client") -> None:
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
            rows.append([name, own.period, score, place, f"{own.total:,}"])
        display.console().print(display.table(["Board", "Period", "Score", "Rank", "Of"], rows, [2, 3, 4]))

    run(url, data_dir, work)


def parts(
    board: Board,
    player: Player,
    window: Window = None,
    period: Period = None,
    json: Json = False,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Show what each source of a board gave a player."""
    from live.cli.remote import display, text
    from live.cli.remote.connection import run
    from live.wire import MAX_PAGE

    async def work(client: "Client") -> None:
        page = await client.parts(board, player, MAX_PAGE, window=window, period=period)
        found = [*page.parts]
        while page.next:
            page = await client.parts(board, player, MAX_PAGE, after=page.next, period=page.period)
            found += page.parts
        if json:
            return text.print_json(found)
        rules = await client.board(board)
        rows = [(part.board, display.part(part.value, part.dropped, rules)) for part in found]
        display.console().print(display.table(["Board", "Part"], rows, [1]))

    run(url, data_dir, work)


def league(
    board: Board,
    player: Player,
    period: Period = None,
    json: Json = False,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Show a player's tier, cohort, rank there and zone."""
    from live.cli.remote import text
    from live.cli.remote.connection import run

    seat = run(url, data_dir, lambda client: client.league(board, player, period=period))
    if json:
        return text.print_json(seat)
    text.say(text.seat(seat) if seat else f"{player} is in no cohort.")


def members(
    board: Board,
    players: Annotated[list[str], Argument(help="The players' ids.")],
    group: Annotated[list[str] | None, Option(help="Once for each group.")] = None,
    leave: Annotated[bool, Option("--leave", help="Leave every group, which keeps what was earned.")] = False,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Set the groups in which players' later scores count."""
    from live.cli.remote.connection import run
    from live.cli.remote.text import say
    from live.importing.choices import count

    if bool(group) == leave:
        raise BadParameter("expected either --group or --leave")
    groups = dict.fromkeys(players, group or [])
    run(url, data_dir, lambda client: client.set_members(board, groups))
    say(f"{count(len(groups), 'player')} now in {', '.join(group or ['no group'])}.")


def rename(
    player: Player,
    name: Annotated[str, Argument(help="The name to show.")],
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Rename a player on every board that they are on."""
    from live.cli.remote.connection import run
    from live.cli.remote.text import say

    run(url, data_dir, lambda client: client.rename(name, player=player))
    say(f"Renamed {player} to {name}.")
