import random
from bisect import bisect_left, insort
from contextlib import closing
from itertools import pairwise

import pytest

from live.ranking.addresses import Address
from live.ranking.effects import Amended, Origin
from live.ranking.pages import Count, Find, Groups, Near, ShardPage
from live.ranking.rungs import LAST
from live.record.migrate import migrate
from live.record.rankings import archive
from live.record.sql.database import Bulk, Record
from tests.unit.boards import NOON, YESTERDAY, board_with

BOARD = board_with(windows=["daily"], ties="shared")
LAYOUT = BOARD.layout
ENTRIES = Bulk("entries", "board, period, player, grp", "score, at, member, archived")


@pytest.fixture
def db(tmp_path):
    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record:
        migrate(record)
        with record.transaction(write=True) as db:
            yield db


def new_rung(rng, player):
    return LAYOUT.rung(player.encode(), LAYOUT.build([rng.randrange(40)], NOON + rng.randrange(3)))


def fill(db, rng, sizes):
    """Returns each group's rungs, sorted."""
    db.run("INSERT INTO periods (board, period) VALUES (?, ?)", BOARD.id, YESTERDAY)
    groups = {group: sorted(new_rung(rng, f"p{n}") for n in range(size)) for group, size in sizes.items()}
    for group, rungs in groups.items():
        rows = [(BOARD.id, YESTERDAY, LAYOUT.player(m).decode(), group, 0, 0, m, 1) for m in rungs]
        db.put(ENTRIES, rows)
    return groups


def put_signposts(db, group=""):
    while group is not None:
        group = archive.put_signposts(db, BOARD.id, YESTERDAY, group)


def check(db, rng, group, rungs):
    def ask(question):
        return archive.answer(db, BOARD, Address(YESTERDAY, group), question)

    def tie_of(rung):
        return bisect_left(rungs, rung[: LAYOUT.result])

    total = len(rungs)
    keys = (b"", LAST, *rungs, *(new_rung(rng, "stranger") for _ in range(20)))
    assert ask(Count(keys)) == (total, [bisect_left(rungs, key) for key in keys])
    for place in {0, 255, 256, 257, 512, total - 1, *rng.sample(range(total), 3)} & {*range(total)}:
        rung, player = rungs[place], LAYOUT.player(rungs[place])
        assert ask(Find((player, b"stranger"), True)) == (total, [rung, b""], (), [tie_of(rung), 0])
        above = rungs[place - 1][: LAYOUT.result] if place else b""
        page = total, place, place, rungs[place : place + 5], (), above, tie_of(above)
        assert ask(Near("place", place, 0, 5)) == ask(Near("key", rung, 0, 5)) == page
        start = max(0, min(place - 2, total - 5))
        assert ask(Near("player", player, 2, 3, True))[:4] == (
            total,
            place,
            start,
            rungs[start : start + 5],
        )
    assert ShardPage(*ask(Near("place", total + 9, 0, 5))).rungs == []
    assert ShardPage(*ask(Near("player", b"stranger", 2, 3))).anchor == -1


@pytest.mark.parametrize("signposted", [False, True])
def test_an_archived_ranking_reads_as_the_sorted_list_does(db, signposted):
    rng = random.Random(1)
    groups = fill(db, rng, {"": 700, "eu": 257, "us": 3})
    if signposted:
        put_signposts(db)
        assert db.value("SELECT count(*) FROM signposts") == 3
    for group, rungs in groups.items():
        check(db, rng, group, rungs)
    listed = archive.answer(db, BOARD, Address(YESTERDAY), Groups(b"", 5))
    assert listed == [(b"eu", 257), (b"us", 3)]


@pytest.mark.parametrize("times", [1, 2])
def test_signposts_follow_amendments_however_often_a_job_repeats_them(db, times):
    rng, origin = random.Random(times), Origin(BOARD.id, LAYOUT.columns, 0, True)
    groups = fill(db, rng, {"": 700, "eu": 300})
    put_signposts(db)
    rungs = groups[""]
    for number, old in enumerate(sorted({rungs[256], rungs[512], *rng.sample(rungs, 100)})):
        rungs.remove(old)
        player = LAYOUT.player(old).decode()
        amendments = [Amended(player, YESTERDAY, "", old, b"")]
        if number % 2:
            new = old if number % 4 == 1 else new_rung(rng, player)
            insort(rungs, new)
            amendments.append(Amended(player, YESTERDAY, "", b"", new))
        for amended in amendments * times:
            archive.amend(db, origin, amended)
    for group, own in groups.items():
        check(db, rng, group, own)


@pytest.mark.parametrize("starts_again", [False, True])
def test_signposts_are_put_up_in_steps_between_which_the_period_is_amended(db, monkeypatch, starts_again):
    monkeypatch.setattr(archive, "_ROWS_IN_A_STEP", 600)
    rng, origin = random.Random(2), Origin(BOARD.id, LAYOUT.columns, 0, True)
    groups = fill(db, rng, {"": 1500, "a": 3, "eu": 900, "us": 300})
    group, steps = "", 0
    while (group := archive.put_signposts(db, BOARD.id, YESTERDAY, group)) is not None:
        steps += 1
        group = "" if starts_again and steps == 3 else group
        for name in "", "eu":
            for old in rng.sample(groups[name], 5):
                groups[name].remove(old)
                archive.amend(db, origin, Amended(LAYOUT.player(old).decode(), YESTERDAY, name, old, b""))
    assert steps > 3
    for name, rungs in groups.items():
        check(db, rng, name, rungs)
        places = db.rows("SELECT place FROM signposts WHERE grp = ? ORDER BY place", name)
        marks = [0, *(place for (place,) in places), len(rungs)]
        assert all(after - before <= 256 for before, after in pairwise(marks))
