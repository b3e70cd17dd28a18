"""Files of results, which may replace earlier ones, and undoing them."""

import json
from collections import defaultdict

from tests.api.games import GROUPS
from tests.model.scoring import outcome
from tests.reference import importing
from tests.reference.board import Where


class Importing:
    def __init__(self, table, scoring):
        self.table, self.dice, self.scoring = table, table.dice, scoring
        self.on_a_round = {self.import_file: 6, self.undo_import: 3}
        self._ids = defaultdict(dict)
        """By board, the server's id for each import."""
        self._last_results = {}

    def _takes_a_file(self, model, where):
        """Whoever waits for an archived cohort is seated out of turn."""
        waits = any(self.table.may_be_in_an_archived_cohort(model, player) for player in self.table.players)
        return model.rules["history"] and not (waits or model.is_final(where.period))

    def _row(self, model, player):
        """Often the same score as in the last file."""
        score = self.dice.number(model.rules["decimals"])
        if self.dice.chance(0.5):
            score = self._last_results.get((model, model.rules["decimals"], player), score)
        self._last_results[model, model.rules["decimals"], player] = score
        return {"player": player, "score": score, "at": self.scoring.past_time()}

    async def import_file(self, model):
        dice, earlier = self.dice, [*self._ids[model]]
        where = earlier[-1].where if earlier and dice.chance(0.7) else self.table.any_ranking(model)
        where = Where(where.period) if (where.group or "").startswith("league/") else where
        if not self._takes_a_file(model, where):
            return False
        players = dice.some([p for p in self.table.players if not model.is_banned(p)], 5)
        unranked = [player for player in players if dice.chance(0.25)]
        results, replaces = [self._row(model, p) for p in players if p not in unranked], dice.chance(0.6)
        if not players:
            return False
        for row in results if model.has_groups and not where.group else ():
            row["groups"] = dice.some(GROUPS[:2], dice.pick(0, 0, 1))
        rows = [*results, *({"player": player, "score": "DNF"} for player in unranked)]
        columns = {column["name"]: "" for column in model.rules["subscores"]}
        query = {"replace": replaces, "id": dice.randrange(1, 2**48), "columns": json.dumps(columns)}
        query |= {name: value for name, value in where._asdict().items() if value}
        board, logged = self.table.board(model), len(model.log)
        answer = await board.caller.request("POST", f"{board.path}/import", json=rows, params=query)
        made, removed = importing.run(model, where, results, unranked, replaces, earlier, self.table.now)
        self._ids[model][made] = query["id"]
        assert {each["player"] for each in answer.json()["changes"]["removed"]["first"]} == {*removed}
        await self._adopt_order(model, logged)

    async def undo_import(self, model):
        if not self._ids[model]:
            return False
        made, logged = self.dice.choice([*self._ids[model]][-3:]), len(model.log)
        if not (self._takes_a_file(model, made.where) or model.is_final(made.where.period)):
            return False
        request = self.table.board(model).post(f"imports/{self._ids[model][made]}/undo")
        assert (await outcome(request))[1] == importing.undo(model, made)
        await self._adopt_order(model, logged)

    async def _adopt_order(self, model, logged):
        """Several players are edited at once, so the server decides the order of their lines."""
        if lines := model.log[logged:]:
            log = (await self.table.board(model).get("log", limit=len(lines)))["log"]
            told = [(line["action"], line["player"]) for line in reversed(log)]
            assert sorted(told) == sorted(lines)
            model.log[logged:] = sorted(lines, key=told.index)
