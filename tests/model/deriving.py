"""Draws up to three levels of boards that are made from a game's rounds, and what happens to those alone."""


class Deriving:
    def __init__(self, table, settings):
        self.table, self.dice, self.world, self.settings = table, table.dice, table.world, settings
        self.actions = {}
        """Each with its weight. One that does not apply gives False."""

    async def set_up(self):
        dice, table = self.dice, self.table
        patterns, sources = [f"{table.prefix}.round*"], self.world.scored
        for level in range(1, 1 + dice.pick(0, 1, 2, 3, 3)):
            made = [
                await table.create(f"level{level}{side}", self.derived(patterns, [s.rules for s in sources]))
                for side in "ab"[: dice.pick(1, 1, 2)]
            ]
            sources = made[:1]
            if made[1:] and {*made[0].rules["windows"]} & {*made[1].rules["windows"]}:
                sources = made if made[0].ranks_groups == made[1].ranks_groups else sources
            patterns = [source.name for source in sources]

    def derived(self, patterns, sources):
        """The rules of a board made from these `sources`, which are the rules of what `patterns` match."""
        dice, common = (
            self.dice,
            [w for w in self.settings.windows if all(w in source["windows"] for source in sources)],
        )
        rules = self.settings.any_board(dice.sample(common, dice.randint(1, len(common))))
        rule = {"boards": patterns, **self.formula(len({source["order"] for source in sources}) > 1)}
        if not any("from" in source for source in sources) and dice.chance(0.35):
            rule["by"] = "group"
        return rules | {
            "from": rule,
            "decimals": 2,
            "order": "desc" if "points" in rule else sources[0]["order"],
        }

    def formula(self, needs_points):
        rule = {"best": self.dice.randint(1, 3)} if self.dice.chance(0.4) else {}
        if needs_points or self.dice.chance(0.5):
            rule["points"] = self.dice.pick([5, 3, 3, 1], [4, 2.5, 1], [3, 2, 1, 1, 1])
        return rule

    def changed_rules(self, model):
        rule, formula = model.rules["from"], self.formula(True)
        kept = {field: rule[field] for field in ("boards", "by") if field in rule}
        return {"from": kept | {f: formula[f] for f in formula if f != "points" or f in rule}}
