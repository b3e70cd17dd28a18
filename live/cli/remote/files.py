"""`live import` and `live export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import convert
from typer import Argument, BadParameter, Context, Option

from live.cli.remote.options import (
    DATA_DIR,
    URL,
    Board,
    CohortOf,
    DataDir,
    Group,
    Period,
    Url,
    Window,
    with_client,
)

if TYPE_CHECKING:
    from live.client import Client

ExportFormat = Literal["csv", "jsonl", "xlsx"]
_READING = "Reading the file"


def import_(
    context: Context,
    board: Board,
    file: Annotated[
        Path | None, Argument(help="CSV, a workbook or JSON; - for standard input.", allow_dash=True)
    ] = None,
    window: Window = None,
    period: Period = None,
    group: Group = None,
    check: Annotated[bool, Option("--check", help="Check the file and write nothing.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Withdraw what earlier imports gave players who are not in this file.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the latest import. Give no file.")] = False,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Import the good rows and list the bad.")] = False,
    duplicates: Annotated[
        Literal["best", "first", "last", "sum"] | None, Option(help="What counts for a player listed twice.")
    ] = None,
    rank_by: Annotated[
        Literal["places", "score"] | None, Option(help="The file's places as scores, or its scores alone.")
    ] = None,
    codes: Annotated[
        Literal["ranked", "unranked"] | None, Option(help="Rows with a score and a status such as DSQ.")
    ] = None,
    summaries: Annotated[
        Literal["leave-out", "players"] | None, Option(help="First or last rows named Total or Par.")
    ] = None,
    format: Annotated[Literal["csv", "jsonl"] | None, Option(show_default="by the content")] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook.", rich_help_panel=_READING)] = None,
    hidden: Annotated[
        Literal["include", "leave-out"] | None,
        Option(help="A sheet's hidden rows.", rich_help_panel=_READING),
    ] = None,
    table: Annotated[
        str | None, Option(help="Of several: its number, groups or together.", rich_help_panel=_READING)
    ] = None,
    encoding: Annotated[
        str, Option(help="Such as cp1252 or utf-16.", show_default="UTF-8", rich_help_panel=_READING)
    ] = "utf-8-sig",
    column: Annotated[
        list[str] | None,
        Option(help="FIELD=HEADING, such as score=Kills. FIELD= ignores a field.", rich_help_panel=_READING),
    ] = None,
    header: Annotated[
        str | None, Option(help="Headings for a file with none: player,score.", rich_help_panel=_READING)
    ] = None,
    header_line: Annotated[
        int | None, Option(min=0, help="The line with the headings; 0 for none.", rich_help_panel=_READING)
    ] = None,
    percent: Annotated[
        Literal["as-shown", "fraction"] | None, Option(help="85% as 85 or 0.85.", rich_help_panel=_READING)
    ] = None,
    decimal_mark: Annotated[
        Literal["point", "comma"] | None, Option(help="Settles 1.234 and 1,234.", rich_help_panel=_READING)
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        Option(help="Settles 01/02/2024.", rich_help_panel=_READING),
    ] = None,
    clock: Annotated[
        Literal["h:mm", "m:ss"] | None,
        Option(help="Settles a workbook's 18:02:00.", rich_help_panel=_READING),
    ] = None,
    timezone: Annotated[
        str | None,
        Option(help="Of times with no offset.", show_default="the board's", rich_help_panel=_READING),
    ] = None,
    url: Url = URL,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Set results from a file. Checks all of it first, and is safe to run again."""
    from live.cli.remote.importing import import_file, undo_import
    from live.importing.driver import Options

    if undo and (file or check or window or period or group):
        raise BadParameter(
            "it takes back the board's latest import, so give only the board", param_hint="--undo"
        )
    if undo:
        return undo_import(url, data_dir, board)
    if not file:
        raise BadParameter("expected a file, or --undo", param_hint="FILE")
    if not all("=" in choice for choice in column or ()):
        raise BadParameter("expected FIELD=HEADING, such as score=Kills", param_hint="--column")
    chosen = dict(choice.split("=", 1) for choice in column or ())
    # Each field of Options is the command's option of that name.
    options = convert(context.params | {"preview": check}, Options)
    import_file(url, data_dir, board, file, chosen, options)


@with_client
async def export(
    client: "Client",
    board: Board,
    file: Annotated[Path, Argument(help="The file to write; - for standard output.", allow_dash=True)] = Path(
        "-"
    ),
    window: Window = None,
    period: Period = None,
    group: Group = None,
    cohort_of: CohortOf = None,
    groups: Annotated[
        Literal["all"] | None, Option(help="Every group and cohort, one after another.")
    ] = None,
    format: Annotated[ExportFormat | None, Option(show_default="by the file's name, or else csv")] = None,
) -> None:
    """Write one snapshot of a ranking as CSV, JSON Lines or a workbook."""
    from live.cli.remote.exporting import export_file
    from live.client.reads import Scope

    scope = Scope(window=window, period=period, group=group, cohort_of=cohort_of)
    await export_file(client, board, scope, groups, file, format or _format_of(file))


def _format_of(file: Path) -> ExportFormat:
    suffix = file.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise BadParameter(f"{file.name} names a kind of workbook that cannot be written: use .xlsx")
    return "xlsx" if suffix == ".xlsx" else "jsonl" if suffix in (".jsonl", ".ndjson", ".json") else "csv"
