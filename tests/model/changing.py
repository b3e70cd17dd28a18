"""The changes of mind that a studio or a host has while a game runs."""

from datetime import timedelta

from tests.model.drawing import TIMEZONES
from tests.model.scoring import outcome
from tests.model.table import ARCHIVE_AFTER
from tests.reference import changing
from tests.reference.league import Placement
from tests.reference.scored import Line
from tests.support.waiting import until


class Changing:
    def __init__(self, table, settings):
        self.table, self.dice, self.world, self.settings = table, table.dice, table.world, settings
        self.on_a_round = {
            self.change_scoring: 7,
            self.change_league: 3,
            self.set_tier: 3,
            self.move_closing: 2.5,
        }

    async def _put(self, model, change, **query):
        """Gives the code of its refusal, if any."""
        board = self.table.board(model)
        refusal = (await outcome(self.table.admin.call("PUT", board.path, change, **query)))[1]

        async def is_done():
            return not (await board.get())["resharding"]

        await until(is_done, 120)
        return refusal

    def _is_summed(self, model):
        """Whether a derived board adds up its scores, and so needs it to keep its order."""
        return any(
            other.matching([model]) and not other.rules["from"].get("points") for other in self.world.derived
        )

    async def change_scoring(self, model):
        """An empty board would start afresh instead."""
        rules = model.rules
        changes = [{"keep": keep} for keep in ("best", "latest", "sum") if keep != rules["keep"]]
        changes += [{"ties": "earliest" if model.shared else "shared"}]
        changes += (
            [] if self._is_summed(model) else [{"order": {"asc": "desc", "desc": "asc"}[rules["order"]]}] * 3
        )
        changes += [{"decimals": 2}] if rules["decimals"] < 2 else []
        if subscores := rules["subscores"]:
            last = subscores[-1] | {"order": "desc" if subscores[-1].get("order") == "asc" else "asc"}
            changes += [{"subscores": [*subscores[:-1], last]}] * 2
        if not changing.holds_scores(model):
            return False
        # Without history, results would become attempts, which the reference does not make of them.
        change, partial = self.dice.choice(changes), rules["history"] and self.dice.chance(0.7)
        assert await self._put(model, change, partial=partial) == changing.change_scoring(
            model, change, partial
        )

    async def change_derived(self):
        if not self.world.derived:
            return False
        model = self.dice.choice(self.world.derived)
        if self.dice.chance(0.4):
            return await self.move_closing(model)
        changes = (
            [{"ties": "earliest" if model.shared else "shared"}] if not changing.has_closed(model) else []
        )
        if not self._is_summed(model):
            changes += [{"decimals": 3}] * (model.rules["decimals"] < 3)
        if not (changes and any(model.true.rankings.values())):
            return False
        change = self.dice.choice(changes)
        assert await self._put(model, change) is None
        model.change(change)

    async def carry_order(self):
        """Of the rounds and all that adds them up. An empty board would start afresh instead."""
        totals = [each for each in self.world.derived if "points" not in each.rule]
        if not totals or not all({*total.sources} <= {*totals, *self.world.scored} for total in totals):
            return False
        if (
            len({frozenset(total.sources) for total in totals if {*total.sources} <= {*self.world.scored}})
            > 1
        ):
            return False
        rounds, order = totals[0].sources, {"asc": "desc", "desc": "asc"}[totals[0].rules["order"]]
        if not all(any(each.true.rankings.values()) for each in (*totals, *rounds)):
            return False
        is_refused = any(changing.refuses(each, {"order": order}) for each in (*totals, *rounds))
        fed = {*totals}
        for each in self.world.derived:
            fed |= {each} if fed & {*each.sources} else set()
        is_refused |= any(each.public for each in fed)
        request = self.table.admin.call("PUT", f"/v1/boards/{totals[0].name}", {"order": order}, carry=True)
        assert (await outcome(request))[1] == ("conflict" if is_refused else None)
        if not is_refused:
            for total in totals:
                total.change({"order": order})
            for source in rounds:
                changing.change_scoring(source, {"order": order})
            self.settings.order = order

    async def carry_timezone(self):
        """To every board of the game. An empty board would start afresh instead."""
        derived, zone = self.world.derived, self.dice.choice(TIMEZONES)
        rounds = [each for each in self.world.scored if ".round" in each.name]
        if zone == self.settings.timezone or not (derived and {*derived[0].sources} == {*rounds}):
            return False
        boards = [*derived, *rounds]
        if not all(any(board.true.rankings.values()) for board in boards):
            return False
        assert await self._put(derived[0], {"timezone": zone}, carry=True) is None
        for board in boards:
            board.rules["timezone"] = zone
            if {*board.rules["windows"]} - {"all", "season"}:
                board.calendar.move_to(zone, self.table.now)
        self.settings.timezone = zone

    async def change_league(self, model):
        if model.rules["windows"] == ["all"] or not changing.holds_scores(model):
            return False
        rules = None if model.rules.get("league") and self.dice.chance(0.15) else self.settings.league()
        assert await self._put(model, {"league": rules}) is None
        changing.change_league(model, rules, self.table.now)

    async def set_tier(self, model):
        player = self.dice.choice(self.table.players)
        since, rules = model.league.next_seat(player, self.table.now) if model.league else (None, None)
        if not rules:
            return False
        tier = self.dice.pick(None, *rules["tiers"], *rules["tiers"])
        answer = await self.table.board(model).put("league", {"player": player, "tier": tier})
        assert answer.get("next_tier") == tier
        model.league.placements.pop(player, None)
        model.league.placements |= {player: Placement(since, tier)} if tier else {}
        model.log.append(Line("tier", player))

    async def move_closing(self, model):
        """A board that has closed is mostly opened again, so that the game goes on."""
        hour = self.table.now.replace(minute=0, second=0, microsecond=0)
        hours = self.dice.pick(*((None, 30, 400, -1) if model.calendar.closes < hour else (-30, -2, 0, 1, 8)))
        closes_at = None if hours is None else (hour + timedelta(hours=hours)).isoformat()
        if closes_at == model.rules.get("closes_at") or (
            closes_at and closes_at <= model.rules.get("opens_at", "")
        ):
            return False
        if model.public and model.calendar.closes + ARCHIVE_AFTER < self.table.now:
            return (
                False  # It is refused if it was archived before the freeze, which the reference cannot tell.
            )
        assert await self._put(model, {"closes_at": closes_at}) is None
        changing.move_closing(model, closes_at, self.table.now)
