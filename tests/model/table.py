"""A server and the reference side by side, on one clock."""

from contextlib import closing, suppress
from datetime import timedelta

from live.record.sql.database import Record
from tests.api.agreement import TICK
from tests.api.caller import Board, Refused, eventually, unique
from tests.api.games import GROUPS, PLAYERS, Dice
from tests.model.replays import Replays
from tests.reference.board import Where
from tests.reference.world import World
from tests.support.waiting import until

ARCHIVE_AFTER = timedelta(hours=20)
_UNFINISHED = """SELECT (SELECT count(*) FROM derived_work) + (SELECT count(*) FROM open_lists)
    + (SELECT count(*) FROM derived_boards WHERE review_at <= ?)
    + (SELECT count(*) FROM events WHERE position IS NULL AND frozen_since = 0
        AND board IN (SELECT id FROM boards)), (SELECT sum(count) FROM partitions)"""


class Table:
    def __init__(self, seed, stage, admin):
        self.dice, self.stage, self.admin = Dice(seed), stage, admin
        self.world, self.prefix = World(), unique("game")
        # A group has the id of a player, who must never be taken for it.
        self.players = [*self.dice.sample(PLAYERS, self.dice.pick(4, 7, 12)), GROUPS[0]]
        self.stand_ins, self.merged_away = set(), set()
        self.replays = Replays(self)
        self.record = Record(stage.env["DATABASE_URL"])
        self._final_until = {}
        stage.clock.next_wednesday()  # So that a seed plays on the same days of the week after any other.
        self.pass_hours(self.dice.randint(1, 7 * 24))
        self.world.begin_families([f"{self.prefix}.round*", f"{self.prefix}*"], self.now)

    async def __aenter__(self):
        self._tokens = {}
        self.first_event = await self._last_event()
        return self

    async def __aexit__(self, *_):
        with closing(self.record):
            for model in reversed(self.world.boards.values()):
                await self.board(model).delete()

    async def _last_event(self):
        page = await self.admin.get("/v1/events", boards="no-such-board")
        return page["next"]

    def board(self, model):
        return Board(self.admin, model.name)

    async def board_for(self, model, role, player=None):
        if role != "admin" and (role, player) not in self._tokens:
            claims = {"ttl": "P300D", **({"player": player} if player else {})}
            self._tokens[role, player] = await self.admin.grant(role, self.prefix + "*", **claims)
        return Board(self._tokens.get((role, player), self.admin), model.name)

    async def create(self, name, rules):
        board = await self.admin.create(f"{self.prefix}.{name}", **rules)
        model = self.world.create(board.name, rules, self.now)
        model.id = self.recorded("SELECT id FROM boards WHERE name = ? AND deleted = 0", board.name)[0][0]
        return model

    def recorded(self, sql, *parameters):
        with self.record.transaction(write=False) as db:
            return db.rows(sql, *parameters)

    def pass_hours(self, hours):
        self._move_to(
            self.stage.clock.time.replace(minute=30, second=0, microsecond=0) + timedelta(hours=hours)
        )

    async def tick(self):
        """Gives the next action a time of its own."""
        time = self.stage.clock.time.replace(microsecond=0)
        if time.minute < 43:
            self._move_to(time + timedelta(seconds=2 * TICK - (time.second + 1) % TICK + 1 - TICK))
        else:
            self.pass_hours(1)
            await self.settle()

    def _move_to(self, moment):
        self.stage.clock.move_to(moment)
        self.now = moment

    def may_be_in_an_archived_cohort(self, model, player):
        """Whoever next needs it closes it, and the server decides when it leaves Redis."""
        seats = model.league.seats[player] if model.league else ()
        ends = [model.calendar.named(period).end for period in seats]
        return bool(ends) and max(ends) + ARCHIVE_AFTER < self.now

    def periods(self, model):
        """Those that are running, and those that have had scores."""
        running = [model.calendar.at(window, self.now).name for window in model.rules["windows"]]
        scored = sorted(where.period for where, own in model.true.rankings.items() if own)
        return [*dict.fromkeys([*running, *scored])]

    def any_ranking(self, model, player=None):
        """Mostly one that has entries, and one of the player's if they are given."""
        rankings = model.true.rankings.items()
        held = sorted((w for w, own in rankings if own and (not player or player in own)), key=str)
        if held and self.dice.chance(0.8):
            return self.dice.choice(held)
        groups = GROUPS[:2] if model.has_groups else ()
        return Where(self.dice.choice(self.periods(model)), self.dice.pick(None, None, *groups))

    async def settle(self):
        """Waits until the server has done all that follows by itself, as the reference does at once."""
        self.world.settle(self.now)
        self.replays.settle()
        await self._idle()
        for model in (*self.world.scored, *self.world.derived):
            progress = [*model.final_until.values(), *model.calendar.season_ends, model.calendar.closes]
            if self._final_until.setdefault(model, progress) != progress:
                self._final_until[model] = progress
                await self.check_periods(model)
                await self._idle()

    async def check_periods(self, model):
        async def wrong_states():
            listed = (await self.board(model).get("periods"))["periods"]
            missing = {*self.periods(model)} - {period["period"] for period in listed}
            return missing or [
                (model.name, period["period"], period["state"])
                for period in listed
                if period["state"] != model.state(model.calendar.named(period["period"]), self.now)
            ]

        await eventually(wrong_states, [])

    async def _idle(self):
        """No work is waiting, twice over with nothing recorded in between."""
        last = None

        async def is_idle():
            nonlocal last
            for _ in range(2):
                with suppress(Refused):  # Redis is being rebuilt.
                    await self.admin.get("/v1/players/export", player="nobody")  # This waits for the tables.
                    before, last = last, self.recorded(_UNFINISHED, self.stage.clock.now())[0]
                    if before == last and not last[0]:
                        return True

        await until(is_idle)
