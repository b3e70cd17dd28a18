"""Draws up to three levels of boards that are made from a game's rounds, and what happens to those alone."""

from decimal import Decimal

from tests.api.games import GROUPS
from tests.model.changing import Changing
from tests.model.scoring import outcome
from tests.reference.board import Where
from tests.reference.derived import Adjustment

_POINTS = [[5, 3, 3, 1], [4, 2.5, 1], [3, 2, 1, 1, 1]]
_TIEBREAKS = [["countback"], ["latest"], ["countback", "latest"], ["latest", "countback"]]
_GROUPS = [GROUPS[:2], ["*"], ["a:*", "e*"]]


def _fits(source, model):
    """A round goes its own way while it is no source."""
    seasons = {len(each.calendar.season_ends) for each in (source, model)}
    is_in_step = source in model.sources or len(seasons) == 1 or "season" not in model.rules["windows"]
    return is_in_step and ("points" in model.rule or source.rules["order"] == model.rules["order"])


class Deriving:
    def __init__(self, table, settings):
        self.table, self.dice, self.world, self.settings = table, table.dice, table.world, settings
        changing = Changing(table, settings)
        self.actions = {self.adjust: 6, self.withdraw_adjustment: 2, self.change_sources: 2}
        self.actions |= {changing.change_derived: 3, changing.carry_order: 2, changing.carry_timezone: 2}
        """Each with its weight. One that does not apply gives False."""

    async def set_up(self):
        dice, table = self.dice, self.table
        patterns, sources = [f"{table.prefix}.round*"], self.world.scored
        for level in range(1, 1 + dice.pick(0, 1, 2, 3, 3)):
            made = [
                await table.create(f"level{level}{side}", self.derived(patterns, [s.rules for s in sources]))
                for side in "ab"[: dice.pick(1, 2, 2)]
            ]
            sources = made[:1]
            if made[1:] and {*made[0].rules["windows"]} & {*made[1].rules["windows"]}:
                sources = made if made[0].ranks_groups == made[1].ranks_groups else sources
            patterns = [source.name for source in sources]

    def derived(self, patterns, sources):
        """The rules of a board made from these `sources`, which are the rules of what `patterns` match."""
        dice, rule = self.dice, {"boards": patterns}
        common = [w for w in sources[0]["windows"] if all(w in source["windows"] for source in sources)]
        if all(source["windows"][0] != "all" for source in sources) and dice.chance(0.4):
            rule["last"], common = 1, ["all"]
        if not any("from" in source for source in sources) and dice.chance(0.3):
            rule["by"] = "group"
        if len({source["order"] for source in sources}) > 1 or dice.chance(0.6):
            rule["points"] = dice.pick("place", _POINTS[0])
        elif dice.chance(0.5):
            rule["tiebreak"] = _TIEBREAKS[0]
        order = (
            "asc" if rule.get("points") == "place" else "desc" if "points" in rule else sources[0]["order"]
        )
        rules = self.settings.any_board(dice.sample(common, dice.randint(1, len(common))))
        return rules | {"from": self.formula(rule), "decimals": 2, "order": order}

    def formula(self, like):
        """Draws all that can change on a board that has entries."""
        dice, is_place = self.dice, like.get("points") == "place"
        rule = {field: like[field] for field in ("boards", "by", "points") if field in like}
        sometimes = {
            "best": dice.randint(1, 3),
            "drop": dice.randint(1, 2),
            "missing": dice.pick("last", "last", 4) if is_place else dice.pick(0, -1, 2.5),
            "groups": dice.choice(_GROUPS),
        }
        if "points" in like:
            rule["points"] = "place" if is_place else dice.choice(_POINTS)
            sometimes |= {"split": True, "tiebreak": dice.pick([], *_TIEBREAKS)}
        elif "tiebreak" in like:
            rule["tiebreak"] = dice.choice(_TIEBREAKS)
        if "last" in like:
            rule["last"] = dice.pick(1, 2, 3, 7)
        return rule | {field: value for field, value in sometimes.items() if dice.chance(0.4)}

    def changed_rules(self, model):
        rule = self.formula(model.rule)
        # A view of a group would end if the board had none any more.
        return {"from": {"groups": model.rule["groups"]} | rule if "groups" in model.rule else rule}

    async def change_sources(self):
        """One round leaves a board that is made from the rounds, or all that fit it come back."""
        prefix = f"{self.table.prefix}.round"
        if not (made := [each for each in self.world.derived if each.rule["boards"][0].startswith(prefix)]):
            return False
        model = self.dice.choice(made)
        rounds = [each for each in self.world.scored if each.name.startswith(prefix) and _fits(each, model)]
        if len(rounds) < 2:
            return False
        staying = self.dice.sample(rounds, len(rounds) - 1) if rounds == model.sources else rounds
        change = {"from": model.rule | {"boards": [each.name for each in staying]}}
        await self.table.board(model).update(**change)
        model.rules |= change

    async def adjust(self):
        table, dice = self.table, self.dice
        if not self.world.derived:
            return False
        model = dice.choice(self.world.derived)
        period = table.any_ranking(model).period
        ranked = sorted(p for p in model.true.rankings[Where(period)] if not p.startswith("erased-"))
        player, amount = dice.choice(ranked or table.players), dice.pick(-2, -1, 1, 0.5)
        body = {"player": player, "amount": amount, "reason": f"At {table.now:%c}", "id": str(table.now)}
        for _ in range(dice.pick(1, 2)):
            _, refusal = await outcome(table.board(model).post("adjustments", body, period=period))
            assert refusal == (None if ranked else "unranked")
        if ranked:
            model.adjust(Adjustment(player, period, Decimal(str(amount)), body["reason"]))

    async def withdraw_adjustment(self):
        given = [(model, each) for model in self.world.derived for each in model.adjustments if each.reason]
        if not given:
            return False
        model, adjustment = self.dice.choice(given)
        board = self.table.board(model)
        log = (await board.get("log", actions="adjust", player=adjustment.entrant, limit=1000))["log"]
        (line,) = [line for line in log if line["reason"] == adjustment.reason and not line["undone"]]
        for _ in range(self.dice.pick(1, 2)):
            assert (await board.delete(f"adjustments/{line['id']}"))["withdrawn"]
        model.withdraw(adjustment)
