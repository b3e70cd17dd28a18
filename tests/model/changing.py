"""The changes of mind that a studio or a host has while a game runs."""

from datetime import timedelta

from tests.model.scoring import outcome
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

    async def _put(self, model, change):
        """Gives the code of its refusal, if any."""
        board = self.table.board(model)
        refusal = (await outcome(board.update(**change)))[1]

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
        if not changing.holds_scores(model):
            return False
        change = self.dice.choice(changes)
        assert await self._put(model, change) == changing.change_scoring(model, change)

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
        request = self.table.admin.call("PUT", f"/v1/boards/{totals[0].name}", {"order": order}, carry=True)
        assert (await outcome(request))[1] == ("conflict" if is_refused else None)
        if not is_refused:
            for total in totals:
                total.change({"order": order})
            for source in rounds:
                changing.change_scoring(source, {"order": order})
            self.settings.order = order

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
        assert await self._put(model, {"closes_at": closes_at}) == changing.move_closing(
            model, closes_at, self.table.now
        )
