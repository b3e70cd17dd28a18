"""Making the changes of a plan."""

from live.cli.remote.applying import planning, server, tables
from live.cli.remote.applying.planning import Plan
from live.cli.remote.applying.problems import Problems
from live.cli.remote.applying.settings import Change
from live.cli.remote.applying.webhooks import WebhookChange
from live.cli.remote.events import webhook_path
from live.client import Client, LiveError
from live.ranking import patterns

_BROKE_OFF = "Some of the changes may have been made. Apply the file again for the rest."


async def carry_out(client: Client, plan: Plan) -> None:
    problems = Problems(plan.file.path)

    async def set_webhook(change: WebhookChange) -> None:
        with problems.noting("webhooks", change.name):
            await client.request("PUT", webhook_path(change.name), change.new)

    async def set_board(change: Change) -> None:
        with problems.noting("boards", change.name, change.follows):
            await server.put(client, change, plan.partial)

    try:
        # Webhooks go first, so that they miss no event of the new boards.
        await server.for_each(plan.webhooks, set_webhook)
        for step in plan.steps:
            problems.stop_if_any(_BROKE_OFF)
            await server.for_each(step, set_board)
        problems.stop_if_any(_BROKE_OFF)
        await server.for_each(await _latecomers(client, plan, problems), set_board)
        problems.stop_if_any("These boards were made meanwhile. All else was applied.")
    except LiveError as error:
        error.message += f"\n{_BROKE_OFF}"
        raise


async def _latecomers(client: Client, plan: Plan, problems: Problems) -> list[Change]:
    """For the boards that a family made under its old rules, after the plan was drawn up."""
    if not (plan.carry and any(patterns.is_prefix(name) and each.old for name, each in plan.changes.items())):
        return []
    present = await server.boards(client, planning.with_logos(plan.file))
    late = {name: present[name] for name in present.keys() - plan.present.keys() - plan.changes.keys()}
    return [*tables.carried(plan.changes, late, present, problems)]
