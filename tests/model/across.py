"""The actions that reach across boards: those on a family, and merging two players."""

from tests.api.games import GROUPS, NAMES
from tests.model.scoring import outcome
from tests.reference import merging


class Across:
    def __init__(self, table):
        self.table, self.dice, self.world = table, table.dice, table.world

    def _draw(self):
        """A family in the reference, the same on the server, and a player."""
        (family,) = self.dice.choices(self.world.families, [3, 1])
        return family, self.table.board(family.roster), self.dice.choice(self.table.players)

    def _may_meet_an_archived_cohort(self, *players):
        return any(
            self.table.may_be_in_an_archived_cohort(model, p) for model in self.world.scored for p in players
        )

    async def ban(self):
        family, prefix, player = self._draw()
        await prefix.post("bans", {"player": player})
        family.ban(player)

    async def unban(self):
        family, prefix, _ = self._draw()
        if not (banned := [p for p in self.table.players if any(b.is_banned(p) for b in family.boards)]):
            return False
        player = self.dice.choice(banned)
        assert (await outcome(prefix.delete("bans", player=player)))[1] == family.unban(player)

    async def remove(self):
        family, prefix, player = self._draw()
        if self._may_meet_an_archived_cohort(player):
            return False
        period = self.dice.choice(self.table.periods(self.dice.choice(self.world.scored)))
        scope = self.dice.pick({}, {"roster": True}, {"period": period}, {"group": self.dice.choice(GROUPS)})
        assert await prefix.delete("players", player=player, **scope) == {
            "removed": family.remove(player, **scope)
        }

    async def rename(self):
        (family, prefix, player), name = self._draw(), self.dice.pick(None, *NAMES)
        await prefix.post("players", [{"player": player, "name": name}])
        family.rename(player, name)

    async def enrol(self):
        (family, prefix, player), groups = self._draw(), self.dice.sample(GROUPS, self.dice.pick(0, 1, 2))
        await prefix.put("members", [{"player": player, "groups": groups}])
        family.enrol(player, groups)

    async def sign(self):
        (family, prefix, player), team = self._draw(), self.dice.pick(None, *GROUPS)
        since = self.dice.pick(None, *family.boards) if family is self.world.families[0] else None
        await prefix.put("teams", [{"player": player, "team": team}], **{"from": since and since.name})
        family.sign(player, team, since)

    async def merge(self):
        giver, taker = self.dice.sample(self.table.players, 2)
        boards = [model for model in self.world.scored if model.rules["history"]]
        if not boards or self._may_meet_an_archived_cohort(giver, taker):
            return False
        # A derived board hears of two sources' names in any order.
        known_as = merging.name_elsewhere(boards, taker)
        namings = {
            (
                model.name_of(taker) or (known_as if known_as and given else given),
                giver in model.pinned,
            )
            for model, given in ((model, model.true.names.get(giver)) for model in boards)
            if not model.true.names.get(taker)
        }
        boards = boards if len(namings) < 2 else [self.dice.choice(boards)]
        body = {"from": giver, "into": taker}
        if boards == self.world.scored:
            boards += self.world.rosters
        else:
            body["boards"] = [model.name for model in boards]
        host = await self.table.board_for(boards[0], "host")
        answer, code = await outcome(host.caller.post("/v1/players/merge", body))
        moved = merging.merge(boards, giver, taker)
        if not (code or "boards" in body):
            moved += self.world.merge_adjustments(giver, taker)
        assert (code or answer["boards"]) == moved
        self.table.merged_away.add(giver)
        self.table.replays.merge(giver, taker)
