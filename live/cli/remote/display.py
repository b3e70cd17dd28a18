"""Tables and progress bars."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from live.cli.remote.text import printable, rank, score
from live.importing.choices import count
from live.wire import BoardInfo, Entry, Number, PeriodInfo


def console(stderr: bool = False) -> Console:
    plain = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = 4000  # A pipe has no edge to cut names at.
    return plain


def progress() -> Progress:
    screen = console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    return Progress(*columns, console=screen, disable=not screen.is_terminal, redirect_stdout=False)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], numbers: Sequence[int] = ()) -> Table:
    """`numbers` are the indexes of the columns that align right and are never cut short."""
    columns = [
        Column(
            Text(printable(heading)),
            justify="right" if index in numbers else "left",
            no_wrap=index in numbers,
        )
        for index, heading in enumerate(headings)
    ]
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(printable(str(cell)), no_wrap=True) for cell in row))
    return grid


def ranking(board: BoardInfo, entries: Sequence[Entry], total: int, marked: str | None = None) -> Table:
    zone = ZoneInfo(board.timezone)
    named = any(entry.name for entry in entries)
    played = dict.fromkeys(source for entry in entries for source in entry.parts or ())
    titles = {source.board: source.title for source in board.sources if source.board in played}
    parts = {source: titles.get(source) or source for source in (*titles, *played)}
    parts |= {board.board: "Adjusted"} if board.board in played else {}
    has_reasons = any(entry.ahead_by for entry in entries)
    subscores = [column.name for column in board.subscores]
    headings = ["#", "Player", *["Name"] * named, "Score", *subscores, *parts.values()]
    rows = [
        [
            rank(entry.rank or 0, entry.estimated, total),
            entry.player,
            *[entry.name or ""] * named,
            "≈" * entry.overflow + score(entry.score, board),
            *("–" if n is None else score(n, c) for n, c in zip(entry.subscores or (), board.subscores)),
            *(part((entry.parts or {}).get(name), name in (entry.dropped or ()), board) for name in parts),
            _local(entry.at, zone),
            *[entry.ahead_by or ""] * has_reasons,
        ]
        for entry in entries
    ]
    grid = table(
        [*headings, f"At ({zone})", *["Ahead by"] * has_reasons], rows, [0, *range(2 + named, len(headings))]
    )
    for row, entry in zip(grid.rows, entries):
        if entry.player == marked:
            row.style = "reverse"
    return grid


def part(value: Number | None, dropped: bool, board: BoardInfo) -> str:
    """One that does not count stands in brackets."""
    if value is None:
        return ""
    return f"({score(value, board)})" if dropped else score(value, board)


def periods(board: BoardInfo, listed: Sequence[PeriodInfo]) -> Table:
    zone = ZoneInfo(board.timezone)
    rows = [(p.window, p.period, p.state, _local(p.starts_at, zone), _local(p.ends_at, zone)) for p in listed]
    return table(["Window", "Period", "State", f"Starts ({zone})", "Ends"], rows)


def _local(time: datetime | None, zone: ZoneInfo) -> str:
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S}" if time else ""


def heading(board: BoardInfo, period: str, total: int, *notes: str | None) -> Text:
    parts = [board.title or board.board, period, count(total, "player"), *filter(None, notes)]
    return Text(printable(", ".join(parts)), style="bold")
