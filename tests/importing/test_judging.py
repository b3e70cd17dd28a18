"""Who a file ranks."""

import pytest

from live.errors import Invalid
from live.wire import Rules, Subscore
from tests.importing.files import TIME, asked, checked, rows, scores

LOWEST = Rules(order="asc")
LAPPED = "Pos,Driver,Time\n1,Eva,50:00.000\n2,Gus,+2.5s\n3,Ida,+1 lap\n"


@pytest.mark.parametrize(
    ("last_row", "why"),
    [
        ("-,Ida,10:00,", "with no place"),
        ("-,Ida,-,", "with no place"),
        ("0,Ida,10:00,OK", "with no place"),
        (",Ida,10:00,MP", "MP"),
        (",Ida,10:00,Fehlstempel", "FEHLSTEMPEL"),
        ("ocs,Ida,,", "OCS"),
        (",Ida,abd,", "ABD"),
    ],
)
def test_a_row_with_no_place_is_not_ranked_whatever_its_code(last_row, why):
    check = checked(f"Place,Name,Time,Status\n1,Eva,20:00,OK\n2,Gus,21:00,OK\n{last_row}", TIME)
    assert ([row["player"] for row in check.rows], check.left_out) == (["Eva", "Gus"], ["Ida"])
    assert (check.unranked, check.questions, check.bad.total) == ({why: 1}, [], 0)


@pytest.mark.parametrize("place", ["2*", "P2", "2e", "2/140", "(2)", "第2位", "T-2", "2.5", "1,002"])
def test_a_place_is_a_place_however_it_is_decorated(place):
    assert scores(f"Pos;Name;Points\n1;Eva;9\n{place};Gus;8") == {"Eva": 9, "Gus": 8}


def test_places_may_all_be_decorated():
    content = "順位,Name,Points\n1位,Eva,9\n2位,Gus,8\n棄権,Ida,12"
    assert scores(content, columns={"place": "順位"}) == {"Eva": 9, "Gus": 8}


@pytest.mark.parametrize(
    ("places", "in_doubt"),
    [("🥇,🥈,3,4", "Eva Gus"), ("Winner,2,3,4", "Eva"), ("1,,3,4", "Gus"), ("0,1,2,3", "Eva")],
)
def test_a_row_that_stands_where_a_place_is_missing_is_asked_about(places, in_doubt):
    names = ["Eva", "Gus", "Ida", "Max"]
    content = "Pos,Name,Points\n" + "\n".join(map(",".join, zip(places.split(","), names, "9876")))
    assert asked(content) == {"codes": ["unranked", "ranked"]}
    assert checked(content, codes="unranked").left_out == in_doubt.split()
    assert [*scores(content, codes="ranked")] == names
    assert scores(content, codes="ranked", rank_by="places") == dict(zip(names, [4, 3, 2, 1]))


@pytest.mark.parametrize("places", ["DSQ,2,3", "MP,1,2"])
def test_a_first_row_is_not_asked_about_if_it_is_disqualified_or_no_place_is_missing(places):
    content = "Pos,Name,Points\n{},Eva,9\n{},Gus,8\n{},Ida,7".format(*places.split(","))
    assert [*scores(content)] == ["Gus", "Ida"]


def test_without_places_a_code_among_the_remarks_is_asked_about():
    content = "Name,Lap,Time,Remarks\nEva,9:00,20:01,PB\nGus,DNF,18:00,DNF"
    assert asked(content, TIME) == {"status": ["Remarks", ""]}
    assert scores(content, TIME, {"status": "Remarks"}) == {"Eva": 1201}
    assert len(scores(content, TIME, {"status": ""})) == 2


def test_an_index_from_zero_is_not_a_column_of_places():
    assert len(scores(",name,score\n0,Eva,1\n1,Gus,4\n2,Ida,3\n3,Max,5")) == 4


def test_a_tie_may_give_its_place_only_once():
    assert [*scores("Pos,Name,Points\n1,Eva,9\n,Gus,9\n=,Ida,9\n,Max,8")] == ["Eva", "Gus", "Ida"]


def test_a_column_of_positions_on_the_field_is_not_one_of_places():
    assert scores("Name,Pos,Points\nEva,1B,3\nGus,SS,9") == {"Eva": 3, "Gus": 9}


def test_a_footnote_is_nobody():
    check = checked(f"Name,Pos,Points\nEva,1,9\n{'Provisional. ' * 50},,\n,Ties by lot,")
    assert (len(check.rows), check.left_out, check.bad.total, check.unranked) == (1, [], 0, {})


def test_a_row_with_a_place_and_no_score_is_asked_about():
    (question,) = checked(LAPPED, TIME, skip_bad=True).questions
    assert "line 4: 'Ida' is in place 3" in question.message
    assert (question.option, question.values) == ("rank_by", ["places", "score"])
    assert scores(LAPPED, TIME, rank_by="places") == {"Eva": 1, "Gus": 2, "Ida": 3}
    assert scores(LAPPED, TIME, rank_by="score") == {"Eva": 3000, "Gus": 3002.5}


def test_places_become_scores_in_the_boards_own_order():
    content = "Pos,Name\n1,Eva\n2,Gus\n2,Ida\n4,Max\nDNF,Ole"
    assert asked(content)["rank_by"] == ["places"]
    assert scores(content, rank_by="places") == {"Eva": 4, "Gus": 3, "Ida": 3, "Max": 1}
    with pytest.raises(Invalid, match="no places"):
        checked("Pos,Name,Score\nDNF,Eva,", rank_by="places")


def test_ranking_by_score_against_the_places_still_leaves_out_those_with_none():
    content = "Pos,Name,Points\n1,Eva,5\n2,Gus,7\n,Ida,9"
    assert asked(content) == {"rank_by": ["places", "score"]}
    assert scores(content, rank_by="score") == {"Eva": 5, "Gus": 7}


@pytest.mark.parametrize(
    "content",
    [
        "Pos,Name,Points,Status\n1,Eva,9,\n2,Gus,8,PB\n3,Ida,7,DSQ",
        "Name,Points,Status\nEva,9,FIN\nGus,8,FIN\nIda,7,MP",
    ],
)
def test_a_code_beside_a_score_is_asked_about(content):
    assert asked(content) == {"codes": ["unranked", "ranked"]}
    assert [*scores(content, codes="unranked")] == ["Eva", "Gus"]
    assert [*scores(content, codes="ranked")] == ["Eva", "Gus", "Ida"]


def test_without_places_any_code_for_a_score_is_no_result_but_a_word_is_a_bad_row():
    check = checked("Name,Points\nEva,9\nGus,OCS\nIda,-\nMax,lots")
    assert (check.left_out, check.bad.total) == (["Gus", "Ida"], 1)


@pytest.mark.parametrize(
    "content",
    [
        "#,Name,Total\n1,Eva,70\n2,Gus,72\n2,Ida,72\n4,Max,75",
        "No,Name,Total\n1,Eva,70\n2,Gus,72\n3,Max,75",
        "Name,Total,Sija\nEva,70,1.\nGus,72,2.\nMax,75,3.",
        "Name,Result\nEva,1\nGus,2\nMax,3",
    ],
)
def test_a_column_that_counts_against_the_boards_order_is_asked_about(content):
    assert asked(content) == {"rank_by": ["places", "score"]}
    by_places = scores(content, rank_by="places")
    assert by_places["Eva"] > by_places["Gus"] > by_places["Max"]
    assert scores(content, rank_by="score") == scores(content, LOWEST)


def test_bibs_and_rounds_that_count_are_not_places():
    assert len(scores("Bib,Round,Name,Total\n1,1,Eva,70\n2,1,Gus,72\n3,2,Ida,75\n4,3,Max,77")) == 4


def test_a_column_that_only_looks_like_places_drops_nobody_unasked():
    content = "#,Name,Total\n1,Eva,9\n2,Gus,8\n3,Ida,7\n,Max,10"
    assert asked(content) == {"place": ["#", ""]}
    assert [len(scores(content, columns={"place": label})) for label in ("#", "")] == [3, 4]


def test_a_row_for_par_or_a_total_is_asked_about():
    content = "PlayerName,Total,+/-\nPar,27,\nEva,29,2\nGus,33,6\nAverage,31,"
    assert asked(content, LOWEST) == {"summaries": ["leave-out", "players"]}
    assert [*scores(content, LOWEST, summaries="leave-out")] == ["Eva", "Gus"]
    assert len(scores(content, LOWEST, summaries="players")) == 4


def test_a_players_rows_can_be_added_up():
    content = "Team,Rank,Kills,Points\nBats,1,3,1.1\nCats,2,9,2\nBats,3,,2.2\nCats,2,1,0.5"
    rules = Rules(keep="sum", decimals=1, subscores=(Subscore("kills"),))
    added = [(r["player"], float(r["score"]), r["subscores"]) for r in rows(content, rules, duplicates="sum")]
    assert added == [("Bats", 3.3, [3]), ("Cats", 2.5, [10])]
    with pytest.raises(Invalid, match="line 3: the sum"):
        checked(f"Name,Points\nEva,{2**52}\nEva,{2**52}", Rules(), duplicates="sum")


def test_someone_with_a_result_in_another_row_is_not_left_out():
    assert checked("Name,Points\nEva,DNF\nEva,3\nGus,DNF\nGus,x").left_out == []
