"""What version 0.2 stored opens whole, and the migrations put right what it had left wrong."""

from contextlib import closing

import httpx

from live.record.sql.database import Record
from tests.api.caller import Board, Caller, eventually
from tests.faults.probes import verify
from tests.support.server import Server
from tests.support.waiting import until
from tests.upgrade.attempts import check_attempts, make_attempts, withdraw

BIG = 9 * 10**15


def recorded(server, sql):
    url = server.env.get("DATABASE_URL") or f"sqlite:///{server.data_dir}/record.db"
    with closing(Record(url)) as record, record.transaction(write=False) as db:
        return db.rows(sql)


def crowd(size):
    return [{"player": f"crowd.{place}.", "score": -place} for place in range(size)]


async def test_totals_clans_bands_and_archives(released, env, tmp_path):
    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with released("0.2") as old:
            admin = Caller(http, old.url, old.key)
            banded = await admin.create("banded", exact_top=100)
            for half in (crowd(10_500)[:5250], crowd(10_500)[5250:]):
                await banded.post("scores", half)
            past = await admin.create("past", windows=["season"], grace="PT0S")
            await past.post("scores", crowd(600))
            await past.post("seasons", {"end": "S1"})
            for level in ("level-1", "level-2"):
                await (await admin.create(level)).submit("ada", BIG, groups=["17"])
            total = await admin.create("total", **{"from": {"boards": ["level-*"]}})
            await admin.create("clans", **{"from": {"boards": ["level-1"], "by": "group"}})
            cup = await admin.create("cup", **{"from": {"boards": ["clans"], "points": [3]}})
            await eventually(total.scores, [("ada", 2**53 - 1)])
            await eventually(cup.scores, [("17", 3)])
            await until(lambda: "crowd" in str(recorded(old, "SELECT cut FROM surveys")))
            await until(lambda: "crowd.256." in str(recorded(old, "SELECT member FROM signposts")))
            await admin.delete("/v1/players", player="crowd.256.")
            before = await banded.entries(limit=100), await past.entries(period="S1")

        with Server(tmp_path, env=env) as new:
            admin.url = new.url
            assert (await banded.entries(limit=100), await past.entries(period="S1")) == before
            assert (await past.get("rank", player="crowd.300.", period="S1"))["rank"] == 301
            low, high = (await banded.get("rank", player="crowd.9000."))["rank_range"]
            assert low <= 9000 <= high
            assert "crowd" not in str(recorded(new, "SELECT cut FROM surveys"))
            assert "crowd.256." not in str(recorded(new, "SELECT member FROM signposts"))
            await eventually(total.scores, [("ada", 2 * BIG)])
            await until(lambda: not recorded(new, "SELECT 1 FROM derived_work"))
            assert (await admin.get("/v1/players/export", player="17"))["boards"] == {}
            await verify(new)


async def test_undo_withdraw_and_amendments_work_on_what_it_stored(released, env, tmp_path):
    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with released("0.2") as old:
            admin = Caller(http, old.url, old.key)
            await make_attempts(admin)
            board = await admin.create("withdrawn")
            for score in (50, 8000, 9000):
                await board.submit("A", score, meta={"score": score})
            await withdraw(board, "A")
            for keep in ("best", "sum"):
                logged = await admin.create(f"logged-{keep}", keep=keep)
                for score in (5, 70):
                    await logged.post("scores", {"player": "A", "score": score}, log=True)
                await withdraw(logged, "A")
            seasons = {"windows": ["season"], "grace": "PT0S"}
            xp = await admin.create("xp", **seasons)
            cup = await admin.create("cup", **seasons, **{"from": {"boards": ["xp"], "points": [10, 6, 3]}})
            await xp.fill({"cheat": 9000, "gone": 7, "ada": 5})
            await xp.post("seasons", {"end": "S1"})
            await cup.reaches("final", "season", "S1")
            await admin.delete("/v1/players", player="gone")

        with Server(tmp_path, env=env) as new:
            admin.url = new.url
            await check_attempts(admin)
            for keep in ("best", "sum"):
                assert "score" not in await withdraw(Board(admin, f"logged-{keep}"), "A")
            assert [*(await admin.get("/v1/players/export", player="ada"))["boards"]] == ["cup", "xp"]
            await board.post("bans", {"player": "A"})
            await board.delete("bans", player="A")
            assert (await withdraw(board, "A"))["meta"] == {"score": 50}
            await withdraw(board, "A")
            assert await board.scores() == []
            await xp.post("corrections", {"player": "cheat", "withdraw": True}, period="S1")

            async def points():
                return [
                    score for player, score in await cup.scores(period="S1") if player in ("ada", "cheat")
                ]

            await eventually(points, [6])
            await verify(new)


async def test_an_event_whose_rounds_each_had_their_own_roster_goes_on_as_a_family(released, env, tmp_path):
    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with released("0.2") as old:
            admin = Caller(http, old.url, old.key)
            first = await admin.create("cup.round-1")
            cup = await admin.create("cup", **{"from": {"boards": ["cup.round-*"]}}, current=first.name)
            await first.post("players", [{"player": "1", "name": "Ada"}, {"player": "2", "name": "Cheat"}])
            await first.put("teams", [{"player": "1", "team": "Red"}])
            await first.fill({"1": 5, "2": 9})
            await first.post("bans", {"player": "2"})
            second = Board(admin, (await cup.post("rounds", {"after": first.name}))["current"])
            await second.put("teams", [{"player": "1", "team": "Blue"}])
            roster = (await second.get("players"))["players"]

        with Server(tmp_path, env=env) as new:
            admin.url, rounds = new.url, Board(admin, "cup.round-*")
            third = Board(admin, (await cup.post("rounds", {"after": second.name}))["current"])
            assert (await third.get("players"))["players"] == roster
            await rounds.delete("bans", player="2")
            for board, team in (first, "Red"), (second, "Blue"), (third, "Blue"):
                await board.fill({"1": 6, "2": 1})
                assert [(e["name"], e["score"]) for e in await board.entries(group=team)] == [("Ada", 6)]
            await eventually(cup.scores, [("1", 18), ("2", 11)])
            await verify(new)
