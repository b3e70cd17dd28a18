"""Search, both where a ranking is read whole and where the record's index is asked."""

import sqlite3
from contextlib import closing

import pytest

from tests.api.caller import ladder
from tests.api.spellings import check_spellings, submit_spellings
from tests.support.waiting import until

NAMES = {"p1": "Adam Smith", "p2": "Lady Ada", "p3": "Nevada", "p4": "[EU] ÁDAMS", "p5": "Ada"}


async def found(board, q, **query):
    page = await board.get("search", q=q, **query)
    return page["total"], [(entry["rank"], entry["player"]) for entry in page["entries"]]


@pytest.fixture(params=[10, 600], ids=["read whole", "indexed"])
async def named(admin, request):
    board = await admin.create()
    await board.fill(ladder(request.param))
    await board.post("players", [{"player": player, "name": name} for player, name in NAMES.items()])
    return board


async def test_a_word_of_a_name_matches_and_exact_matches_come_first(named):
    assert await found(named, "ADA") == (4, [(5, "p5"), (1, "p1"), (2, "p2"), (4, "p4")])
    assert await found(named, "ada", start=2, limit=2) == (4, [(1, "p1"), (2, "p2")])
    assert await found(named, "ada", start=5) == (4, [])


async def test_the_words_of_an_old_name_no_longer_match(named):
    await named.post("players", [{"player": "p1", "name": "Adam Jones"}])
    assert [await found(named, word) for word in ("smith", "jones")] == [(0, []), (1, [(1, "p1")])]


async def test_a_small_group_is_searched_whole_however_many_names_the_board_has(admin):
    board = await admin.create()
    await board.fill(ladder(5100), name="Ada A")
    await board.submit("member", 0, name="Ada Z", groups=["club"])
    assert await found(board, "ada", group="club") == (1, [(1, "member")])


async def test_a_name_is_found_however_its_marks_and_spaces_are_typed_and_by_a_given_name(named):
    await submit_spellings(named)
    await check_spellings(named)
    assert await found(named, "  ") == (0, [])


async def test_an_id_that_is_a_name_is_found_after_a_rename_and_leaves_no_word_when_erased(
    admin, named, server
):
    def words():
        with closing(sqlite3.connect(f"file:{server.data_dir}/record.db?mode=ro", uri=True)) as record:
            return record.execute("SELECT count(*) FROM words WHERE player = ?", [player]).fetchone()[0]

    player = f"Ida Vane{named.name}"
    await named.submit(player, 0, name=player)
    await named.post("players", [{"player": player, "name": "Countess"}])
    assert (await found(named, "vane"))[0] == 1
    await until(words)
    await admin.delete("/v1/players", player=player)
    await until(lambda: not words())


@pytest.mark.parametrize("crowd", [1000, 1500, 5500], ids=["all counted", "all tried", "sampled"])
async def test_of_very_many_matches_the_best_placed_come_first_and_a_cut_is_told(anywhere, crowd):
    """The better a Sam is placed, the later his name comes in the alphabet."""
    board = await anywhere.create()
    sams = [{"player": f"p{n}", "name": f"Sam {9999 - n}", "score": -n} for n in range(2, crowd + 1)]
    last = {"player": "last", "name": "Sam", "score": -9999}
    await board.post("scores", [{"player": "p1", "score": 0}, *sams, last])
    page = await board.get("search", q="sam", limit=3)
    assert [entry["player"] for entry in page["entries"]] == ["last", "p2", "p3"]
    assert (page["total"], page["more"]) == (1000, crowd > 1000)
    assert await found(board, "sam", start=999) == (1000, [(999, "p999"), (1000, "p1000")])


async def test_a_search_among_estimated_ranks_starts_with_the_exact_top(admin):
    board = await admin.create(exact_top=500)
    await board.post("scores", [{"player": f"p{9999 - n}", "score": -n} for n in range(5500)])
    assert await found(board, "p", limit=2) == (1000, [(1, "p9999"), (2, "p9998")])
    assert (await board.get("search", q="p", start=600, limit=1))["entries"][0]["estimated"]
