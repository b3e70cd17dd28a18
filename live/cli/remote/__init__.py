"""The commands that talk to a running server. Each imports what it needs when it runs."""

import typer

from live.cli.remote import boards, events, files, players, scores
from live.cli.remote.applying import commands

PANEL = "Use a server"


def register(app: typer.Typer) -> None:
    app.add_typer(boards.app, name="board", rich_help_panel=PANEL)
    for of_a_file in (commands.apply, commands.rules):
        app.command(rich_help_panel=PANEL)(of_a_file)
    # Otherwise a negative score would be taken for an option.
    for with_a_number in (scores.submit, players.adjust):
        app.command(rich_help_panel=PANEL, context_settings={"ignore_unknown_options": True})(with_a_number)
    for command in (scores.top, players.rank, players.parts, players.league, players.members, players.rename):
        app.command(rich_help_panel=PANEL)(command)
    app.command("import", rich_help_panel=PANEL)(files.import_)
    app.command(rich_help_panel=PANEL)(files.export)
    app.command(rich_help_panel=PANEL)(events.events)
    app.add_typer(events.webhook, name="webhook", rich_help_panel=PANEL)
