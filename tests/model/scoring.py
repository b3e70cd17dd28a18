"""Submissions, in each way that they can be sent, and their answers."""

from contextlib import ExitStack
from datetime import timedelta

from tests.api.agreement import same
from tests.api.caller import Refused
from tests.model.table import ARCHIVE_AFTER
from tests.reference.board import Where
from tests.reference.scored import time_of

CROWD = 10_400
_COUNTED = ("applied", "unchanged")
_ACCEPTED = (*_COUNTED, "duplicate", "held")


async def outcome(request):
    """The answer, and the code if it is a refusal."""
    try:
        return await request, None
    except Refused as refusal:
        return None, refusal.code


class Scoring:
    def __init__(self, table):
        self.table, self.dice = table, table.dice
        self.log_ids = {}
        """By the attempt in the reference."""

    def past_time(self):
        """On the hour or a microsecond off, so that ties and the edges of periods are common."""
        hour = self.table.now.replace(minute=0, second=0, microsecond=0)
        back = self.dice.pick(
            0, 0, 1, 2, 26, *(hour.hour + offset for offset in (0, 1, 2, -4, -5) if hour.hour > 5)
        )
        return (hour - timedelta(hours=back, microseconds=self.dice.pick(-1, 0, 0, 1))).isoformat()

    def players_of_an_array(self, model):
        """One who waits for an archived cohort is seated after the others, so they go alone."""
        waiting = [p for p in self.table.players if self.table.may_be_in_an_archived_cohort(model, p)]
        others = [player for player in self.table.players if player not in waiting]
        return [self.dice.choice(waiting)] if waiting and (not others or self.dice.chance(0.5)) else others

    def submission(self, model, players):
        item = self.dice.submission(model.rules, self.dice.choice(players))
        if self.dice.chance(0.3):
            item["at"] = self.past_time()
        if self.dice.chance(0.15):
            item |= {"source": "arcade", "sequence": self.dice.randrange(5)}
        return item

    async def single(self, model):
        table, role = self.table, self.dice.pick("admin", "admin", "submitter", "player")
        item = self.submission(model, table.players)
        player, logged = item["player"], role == "admin" and self.dice.chance(0.6)
        if role == "player":
            item.pop("at", None)
            item["groups"] = [
                group for group in item.get("groups", ()) if group in model.rules["open_groups"]
            ]
            item = item | {"source": "phone"} if "source" in item else item
        at = time_of(item, table.now)
        period, taking = model.answered_from(at, table.now), model.taking(at, table.now)
        before = model.standings(period).entry(player)
        status = model.submit(item, table.now, role, logged)

        board = await table.board_for(model, role, player if role == "player" else None)
        answer, code = await outcome(board.post("scores", item, log=logged or None))
        assert code == (None if status in _ACCEPTED else status)
        if code:
            return
        if (log_id := answer.pop("log_id", None)) and status in _COUNTED:
            self.log_ids[model.ledgers[player].listed[-1]] = log_id
        if "replays" in model.rules and status in ("applied", "held"):
            await table.replays.upload(board, model, player, answer["replay_key"], at)
        answer.pop("held", None)

        expected = {"status": status, "player": player} | (model.standings(period).entry(player) or {})
        if "score" not in answer and model.calendar.closes + ARCHIVE_AFTER < table.now:
            expected = {"status": "duplicate", "player": player}  # Its entry has left Redis.
        if before and status in _COUNTED:
            expected["previous"] = {"score": before["score"], "rank": before["rank"]}
        for name in taking if model.league else ():
            expected |= {"league": league} if (league := model.league.standing(player, name)) else {}
        if model.public and role == "submitter":
            expected = {"status": "applied" if status in _COUNTED else status, "player": player}
        elif model.public and role == "player":
            expected.pop("league", None)
            _without_ranks(expected)
        if "estimated" in answer or "estimated" in answer.get("previous", {}):
            assert max(expected["rank"], before["rank"] if before else 0) > model.rules["exact_top"]
            _without_ranks(answer, expected)
        same(answer, expected)

    async def array(self, model):
        """To this board and perhaps others, over HTTP or a socket."""
        table, dice = self.table, self.dice
        others = [other for other in table.world.scored if dice.chance(0.3)]
        models, array = [model, *others], ExitStack()
        items, statuses, players = [], [], {model: self.players_of_an_array(model) for model in models}
        for model in players:
            array.enter_context(model.array())
        for index in range(dice.pick(2, 6, 20)):
            model = dice.choice(models)
            items.append(self.submission(model, players[model]) | {"board": model.name})
            # A derived board hears of two sources' names in any order, and the reference of only the last.
            is_named = any("name" in item and item["player"] == items[-1]["player"] for item in items[:-1])
            is_named |= any(roster.true.names.get(items[-1]["player"]) for roster in table.world.rosters)
            if model is not models[0] or is_named:
                items[-1].pop("name", None)
            statuses.append(model.submit(items[-1], table.now + timedelta(microseconds=index)))
        array.close()
        if dice.chance(0.3):
            async with table.admin.socket(msgpack=dice.chance(0.5)) as socket:
                answer = await socket.request(op="submit", scores=items, results=True)
        else:
            answer = await table.admin.post("/v1/scores", items, results=True)
        assert "results" in answer, answer
        assert [result.get("code", result["status"]) for result in answer["results"]] == statuses

    async def bare_array(self, model):
        """These take a shorter path through the server, on which a player's submissions may merge."""
        # A shard that has to be sent its scores again, since they were wrongly thought beaten, is told apart.
        if model.rules.get("notify") and model.rules["keep"] == "best" and model.rules["shards"] > 1:
            return await self.single(model)
        players = self.dice.choices(self.players_of_an_array(model), k=self.dice.pick(2, 10, 40))
        await self._send_bare(model, [{"player": player, "score": self.dice.number(0)} for player in players])

    async def crowd(self, model):
        sign = 1 if model.rules["order"] == "desc" else -1
        items = [{"player": f"c{n}", "score": sign * self.dice.randint(-4, 2)} for n in range(CROWD)]
        for start in range(0, CROWD, 2600):
            await self.table.tick()
            await self._send_bare(model, items[start : start + 2600])

    async def _send_bare(self, model, items):
        with model.array():
            statuses = model.submit_bare(items, self.table.now)
        answer = await self.table.board(model).post("scores", items)
        rejected = [(index, status) for index, status in enumerate(statuses) if status not in _ACCEPTED]
        assert [(each["index"], each["code"]) for each in answer["rejected"]] == rejected

    async def set_results(self, model):
        where = self.table.any_ranking(model)
        where = Where(where.period) if (where.group or "").startswith("league/") else where
        players = self.players_of_an_array(model)
        drawn = [self.submission(model, players) for _ in range(self.dice.pick(1, 4))]
        items = [
            {f: item[f] for f in ("player", "score", "subscores", "at", "meta") if f in item}
            for item in drawn
        ]
        with model.array():
            codes = [
                model.set_result(item, where, self.table.now + timedelta(microseconds=index))
                for index, item in enumerate(items)
            ]
        answer = await self.table.board(model).post("results", items, results=True, **where._asdict())
        assert [result.get("code") for result in answer["results"]] == codes


def _without_ranks(*answers):
    for answer in answers:
        for field in ("rank", "estimated", "rank_range"):
            answer.pop(field, None)
            answer.get("previous", {}).pop(field, None)
