"""Views that stay open through a game: on a bare socket, in each client, and on the page."""

from decimal import Decimal

from tests.api.agreement import any_view, plain
from tests.api.caller import eventually
from tests.api.games import GROUPS
from tests.model.checking import check_reasons
from tests.reference.board import Where

_SEEN_IN_A_CLIENT = ("rank", "player", "score", "name", "zone", "subscores", "parts", "dropped")


class Socket:
    """The protocol itself, behind the interface of the clients' spectators."""

    def __init__(self, watcher, dice):
        self._watcher, self._dice = watcher, dice

    async def watch(self, board, view, **options):
        handle = await self._watcher.subscribe(
            board=board, view=view, diffs=self._dice.chance(0.8), **options
        )
        assert handle.error is None
        return handle

    async def rows(self, handle):
        return handle.entries

    @staticmethod
    def of(entry):
        return entry


def as_in_a_client(entry):
    return {
        field: _floats(entry[field]) for field in _SEEN_IN_A_CLIENT if entry.get(field) not in (None, [], {})
    }


def as_on_the_page(entry):
    name = entry.get("name") or entry["player"]
    zone = {"zone": entry["zone"]} if entry.get("zone", "stay") != "stay" else {}
    return {
        "rank": entry["rank"],
        "name": "(erased)" if name.startswith(("erased-", "(erased")) else name,
        **zone,
    }


def _floats(value):
    if isinstance(value, list):
        return [*map(_floats, value)]
    if isinstance(value, dict):
        return {key: _floats(own) for key, own in value.items()}
    return float(value) if isinstance(value, Decimal) else value


class Views:
    """`shown` gives what the spectator has of an entry. With `public`, they see a frozen board's copy."""

    def __init__(self, table, spectator, shown, public):
        self.table, self.spectator, self.shown, self.public = table, spectator, shown, public
        self._open = []

    def _any_scope(self, model):
        dice, table = self.table.dice, self.table
        if model.league and dice.chance(0.6):
            played = [
                p for p in table.periods(model) if model.calendar.named(p).window == model.league.window
            ]
            return {"cohort_of": dice.choice(table.players)} | dice.pick({}, {"period": dice.choice(played)})
        scope = dice.pick(
            {"window": dice.choice(model.rules["windows"])}, {"period": dice.choice(table.periods(model))}
        )
        return scope | ({"group": dice.choice(GROUPS[:2])} if model.has_groups and dice.chance(0.3) else {})

    async def open(self, count):
        for model in self.table.dice.choices([*self.table.world.boards.values()], k=count):
            fields, shows = any_view(self.table.dice, self.table.players)
            if self.shown is as_on_the_page:
                fields, shows = {"view": "top"}, lambda standings, _: standings.entries[:100]
            scope = self._any_scope(model)
            self._open.append(
                (await self.spectator.watch(model.name, **fields, **scope), model, fields, scope, shows)
            )

    def _where(self, model, scope):
        window = model.league.window if "cohort_of" in scope else scope.get("window")
        period = scope.get("period") or model.calendar.at(window, self.table.now).name
        if "cohort_of" not in scope:
            return Where(period, scope.get("group"))
        standing = model.league.standing(scope["cohort_of"], period, self.public)
        return Where(period, standing["cohort"] if standing else "league/")

    async def check(self, finale):
        for handle, model, fields, scope, shows in self._open:
            if self.table.world.boards.get(model.name) is not model:
                continue
            where = self._where(model, scope)
            standings = model.standings(*where, self.public)
            exact_top = None if where.group else model.rules.get("exact_top")
            if exact_top and fields["view"] == "around" and len(standings.entries) > exact_top:
                continue  # Its rank may be an estimate.

            async def seen(handle=handle):
                return plain([*map(self.shown, await self.spectator.rows(handle))])

            print("view", model.name, fields, scope)
            entries = shows(standings, exact_top)
            follows_reveals = self.shown is as_on_the_page and not scope.keys() & {"period", "cohort_of"}
            if follows_reveals and (countdown := finale.running_in(model, where)):
                covered = [{"rank": rank + 1, "name": "?"} for rank in range(countdown.covered)]
                entries = covered[-3:] + countdown.seen()["entries"]
            await eventually(seen, plain([*map(self.shown, entries)]))
            if isinstance(self.spectator, Socket):
                check_reasons(model, where, await self.spectator.rows(handle), self.public)
