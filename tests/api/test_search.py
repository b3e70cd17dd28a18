"""Search, both where a ranking is read whole and where the record's index is asked."""

import pytest

from tests.api.caller import ladder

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
