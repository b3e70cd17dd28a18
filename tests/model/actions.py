"""Everything that can happen in a game. Each action is done to the server and to the reference."""

from collections import Counter

from tests.api.agreement import plain, same
from tests.api.caller import eventually
from tests.api.games import GROUPS, NAMES
from tests.faults.probes import verify
from tests.model import checking
from tests.model.across import Across
from tests.model.changing import Changing
from tests.model.deriving import Deriving
from tests.model.drawing import EXACT_TOP, Settings
from tests.model.finale import Finale
from tests.model.scoring import Scoring, outcome
from tests.reference.board import Where
from tests.support.waiting import until


class Actions:
    def __init__(self, table):
        self.table, self.dice, self.world = table, table.dice, table.world
        self.settings, self.scoring = Settings(table.dice, table.now), Scoring(table)
        self.deriving = Deriving(table, self.settings)
        self.finale = Finale(table)
        self.crowded = None
        self.taken = Counter()
        self._rounds = 0
        scoring, across = self.scoring, Across(table)
        self._on_a_round = {
            **{scoring.single: 22, scoring.array: 12, scoring.bare_array: 6, scoring.set_results: 3},
            **{
                self.correct: 4,
                self.withdraw: 4,
                self.undo: 3,
                self.edit: 9,
                self.decide: 4,
                self.ban: 3,
                self.unban: 3,
            },
            **{self.remove: 4, self.rename: 2, self.enrol: 2, self.sign: 2, self.drop_round: 0.3},
            **Changing(table, self.settings).on_a_round,
        }
        self._on_any_board = {self.freeze: 4, self.reveal: 5, self.thaw: 2.5, self.change_rules: 1.5}
        self._on_all = {
            **{self.wait: 7, self.end_season: 3, self.erase: 3, self.rename_everywhere: 2},
            **{self.add_round: 0.5, self.wipe_redis: 0.3, self.save_redis: 3, self.roll_back_redis: 4},
            **{across.ban: 1.5, across.unban: 3, across.remove: 1.5, across.rename: 1.5, across.enrol: 1.5},
            **{across.sign: 2, across.merge: 4},
            **self.deriving.actions,
            **self.finale.actions,
        }

    async def set_up(self, with_a_crowd):
        dice, table = self.dice, self.table
        for node in self._nodes():
            node.call("SAVE")
        for _ in range(dice.pick(2, 2, 3)):
            await self.add_round()
        await self.deriving.set_up()
        if with_a_crowd:
            self.crowded = await table.create("crowd", self.settings.crowded())
            await self.scoring.crowd(self.crowded)
            sql = "SELECT 1 FROM surveys WHERE board = ? AND length(cut) > 0"
            await until(lambda: table.recorded(sql, self.crowded.id), 60)
        await table.settle()

    async def take_one(self):
        """An action that does not apply to the board drawn gives False, and another is drawn."""
        weights = self._on_a_round | self._on_any_board | self._on_all
        await self.table.tick()
        while True:
            (action,) = self.dice.choices([*weights], [*weights.values()])
            boards = self.world.scored if action in self._on_a_round else [*self.world.boards.values()]
            on = [] if action in self._on_all else [self.dice.choice(boards)]
            print(f"{self.table.now:%a %H:%M:%S}", action.__name__, *(model.name for model in on))
            if await action(*on) is not False:
                self.taken[action.__name__] += 1
                await self.table.settle()
                return await self.finale.check()

    def _player(self):
        return self.dice.choice(self.table.players)

    def _own_ranking(self, model, player):
        where = self.table.any_ranking(model, player)
        return Where(where.period) if (where.group or "").startswith("league/") else where

    async def correct(self, model):
        player, score = self._player(), self.dice.number(model.rules["decimals"])
        where = self._own_ranking(model, player)
        if model.is_final(where.period) and self.table.may_be_in_an_archived_cohort(model, player):
            return False
        request = self.table.board(model).post(
            "corrections", {"player": player, "score": score}, **where._asdict()
        )
        assert (await outcome(request))[1] == model.correct(player, where, score, self.table.now)

    async def withdraw(self, model):
        player = self._player()
        where = self._own_ranking(model, player)
        request = self.table.board(model).post(
            "corrections", {"player": player, "withdraw": True}, **where._asdict()
        )
        assert (await outcome(request))[1] == model.withdraw(player, where)

    def _any_attempt(self, model, among=None):
        """With its player, or None."""
        found = [
            (p, a) for p, own in model.ledgers.items() for a in own.listed if among is None or a in among
        ]
        return self.dice.choice([(p, a) for p, a in found if p in self.table.players] or [(None, None)])

    async def undo(self, model):
        player, attempt = self._any_attempt(model, self.scoring.log_ids)
        if not attempt:
            return False
        request = self.table.board(model).post(f"log/{self.scoring.log_ids[attempt]}/undo")
        assert (await outcome(request))[1] == model.undo(player, attempt)

    async def edit(self, model):
        (player, attempt), dice, board = self._any_attempt(model), self.dice, self.table.board(model)
        if not attempt:
            return False
        listed = (await checking.check_attempts(board, model, player))[
            model.ledgers[player].listed.index(attempt)
        ]
        state, score = "counted" if attempt.withdrawn else "withdrawn", dice.number(model.rules["decimals"])
        change = dice.pick(
            {"state": state}, {"state": state}, {"score": score}, {"state": state, "score": score}, {}
        )
        change |= {"final": [period for period in listed.get("final", ()) if dice.chance(0.8)]}
        for _ in range(dice.pick(1, 1, 2)):
            assert (await outcome(board.put(f"attempts/{listed['id']}", change)))[1] == model.edit(
                player, attempt, **change
            )

    async def decide(self, model):
        if not model.held:
            return False
        board, index, decision = self.table.board(model), self.dice.randrange(len(model.held)), "approve"
        decision = self.dice.pick("approve", "approve", "reject")
        held = (await board.get("held", limit=1000))["held"][index]
        request = board.post(f"held/{held['id']}", {"decision": decision})
        assert (await outcome(request))[1] == getattr(model, decision)(index)

    async def ban(self, model):
        player = self._player()
        await self.table.board(model).post("bans", {"player": player})
        model.ban(player)

    async def unban(self, model):
        if not (banned := [*filter(model.is_banned, self.table.players)]):
            return False
        player = self.dice.choice(banned)
        request = self.table.board(model).delete("bans", player=player)
        assert (await outcome(request))[1] == model.unban(player)

    async def remove(self, model):
        player, dice = self._player(), self.dice
        where = self._own_ranking(model, player)
        if self.table.may_be_in_an_archived_cohort(model, player):
            return False
        scope = dice.pick(
            {}, {"roster": True}, {"period": where.period}, {"group": where.group}, where._asdict()
        )
        answer = await self.table.board(model).delete("players", player=player, **scope)
        assert answer["removed"] == model.remove(player, **scope)

    async def rename(self, model):
        player, name = self._player(), self.dice.pick(None, *NAMES)
        await self.table.board(model).post("players", [{"player": player, "name": name}])
        model.rename(player, name)

    async def enrol(self, model):
        lasting = {self._player(): self.dice.sample(GROUPS, self.dice.pick(0, 1, 2)) for _ in range(3)}
        body = [{"player": player, "groups": groups} for player, groups in lasting.items()]
        await self.table.admin.call("PUT", f"/v1/boards/{model.name}/members", body)
        for player, groups in lasting.items():
            model.enrol(player, groups)

    async def sign(self, model):
        if model.league:
            return False
        player, team = self._player(), self.dice.pick(None, *GROUPS)
        await self.table.admin.call(
            "PUT", f"/v1/boards/{model.name}/teams", [{"player": player, "team": team}]
        )
        model.sign(player, team)

    async def add_round(self):
        self._rounds += 1
        await self.table.create(f"round{self._rounds + 7}", self.settings.round())

    async def drop_round(self, model):
        if model is self.crowded or len({*self.world.scored} - {self.crowded}) < 2:
            return False
        await self.table.board(model).delete()
        del self.world.boards[model.name]

    async def freeze(self, model):
        assert (await self.table.board(model).post("freeze"))["frozen"]
        model.freeze()

    async def thaw(self, model):
        if not model.public:
            return False
        await self.table.board(model).post("thaw")
        model.thaw()

    async def reveal(self, model):
        if not model.public:
            return False
        where, count = self.table.any_ranking(model), self.dice.pick(1, 1, 3, 100)
        if self.finale.running_in(model, where):
            return False
        hidden = model.hidden(where)
        for _ in hidden[:count] or [None]:
            before = model.standings(*where, public=True)
            answer = await self.table.board(model).post("reveal", {"steps": 1}, **where._asdict())
            if not hidden:
                assert answer == {"revealed": [], "remaining": 0}
                return
            player = hidden.pop(0)
            was = before.entry(player)
            model.reveal(player)
            (step,), entry = answer["revealed"], model.standings(*where, public=True).entry(player)
            same((step["player"], answer["remaining"]), (player, len(hidden)))
            if model is not self.crowded:
                same((step["from"], step["entry"]), (was and was["rank"], entry))
            await self.table.settle()

    async def change_rules(self, model):
        dice, rule = self.dice, model.rules.get("from")
        choices = [{"notify": {"top": dice.randint(1, 3)}}] if not rule else []
        choices += [] if model.league else [{"shards": dice.pick(1, 2, 5)}]
        if rule:
            choices += [self.deriving.changed_rules(model)] * 3
        elif model is not self.crowded:
            choices += [{"exact_top": None if model.rules.get("exact_top") else EXACT_TOP}]
        change, board = dice.choice(choices), self.table.board(model)
        await board.update(**change)
        model.rules |= change

        async def is_resharding():
            return (await board.get())["resharding"]

        await eventually(is_resharding, False)

    async def wait(self):
        self.table.pass_hours(self.dice.pick(1, 2, 7, 12, 24, 24, 30, 50, 7 * 24))

    async def end_season(self):
        seasonal = [model for model in self.world.scored if "season" in model.rules["windows"]]
        if any(model.calendar.closes <= self.table.now for model in seasonal):
            return False
        for model in seasonal:
            await self.table.board(model).post(
                "seasons", {"end": model.calendar.at("season", self.table.now).name}
            )
            model.calendar.season_ends.append(self.table.now)
        return bool(seasonal)

    async def rename_everywhere(self):
        player, name, own = self._player(), self.dice.choice(NAMES), self.dice.chance(0.5)
        board = await self.table.board_for(self.world.scored[0], *(("player", player) if own else ("host",)))
        await board.caller.call("PUT", "/v1/players", {"player": player, "name": name})
        self.world.rename(player, name, own)

    async def erase(self):
        """The stand-in's id is random, and decides ties, so the reference is told it."""
        table, player = self.table, self._player()
        await table.admin.delete("/v1/players", player=player)
        sql = """SELECT DISTINCT e.player FROM boards b JOIN entries e ON abs(e.board) = b.id
            WHERE b.name BETWEEN ? AND ? AND e.player BETWEEN 'erased-' AND 'erased.'"""
        found = {
            plain(row[0]) for row in table.recorded(sql, table.prefix, table.prefix + "~")
        } - table.stand_ins
        assert len(found) <= 1
        table.stand_ins |= found
        self.world.erase(player, next(iter(found), None))
        self.finale.erase(player)

    def _nodes(self):
        redis = self.table.stage.redis
        return getattr(redis, "nodes", [redis])

    async def wipe_redis(self):
        for node in self._nodes():
            node.call("FLUSHALL")
        await verify(self.table.stage)

    async def save_redis(self):
        self.dice.choice(self._nodes()).call("SAVE")

    async def roll_back_redis(self):
        self.dice.choice(self._nodes()).roll_back()
        await verify(self.table.stage)
