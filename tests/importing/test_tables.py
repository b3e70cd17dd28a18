"""Finding the table in a file."""

import json

import pytest

from live.errors import Invalid
from live.wire import Rules
from tests.importing.files import TIME, asked, checked, rows, scores, sheet

LOWEST = Rules(order="asc")
FLEETS = "Gold\nRank,Name,R1,Total\n1st,Eva,1,4\n2nd,Gus,2,6\nSilver,,,\n{}1st,Ida,1,1\n2nd,Max,2,3\n"
HEADER = "Rank,Name,R1,Total\n"


@pytest.mark.parametrize(
    ("content", "heading"),
    [
        ("Rank,Sail,Skipper,01/06/2024,08/06/2024,15/06/2024,Total\n1st,4,Eva,1,(9 DNC),1,2", "Skipper"),
        (",Entry,Total,TB\n0,Eva,2,x\n1,Gus,3,y", "Entry"),
        ("Autumn cup;2024\n\nWer;1;2;Total\nEva;1;1;2\nGus;1;2;3", "Wer"),
    ],
)
def test_an_unknown_heading_gives_a_question_with_the_real_headings(content, heading):
    assert heading in asked(content, LOWEST)["name"]
    assert scores(content, LOWEST, {"name": heading}, roster={"7": "Eva"})["7"] == 2


def test_a_first_row_with_a_code_is_no_header():
    assert asked("Eva,DNF\nGus,3\nIda,4")["score"] == ["Column 1", "Column 2"]


def test_the_line_of_the_headings_can_be_given():
    content = "Name,Score\nWho,Kills\nEva,3"
    assert scores(content, columns={"player": "Who", "score": "Kills"}, header_line=2) == {"Eva": 3}
    check = checked("Name,7\nEva,3", columns={"name": "Column 1", "score": "Column 2"}, header_line=0)
    assert (check.cells, len(check.rows)) == ([["Name", "7"], ["Eva", "3"]], 2)


def test_the_only_column_of_times_is_the_score_of_a_time_board():
    assert scores("Pos,No,Team,Class,Total\n1,4,Bats,Open,01:00:10", TIME) == {"Bats": 3610}
    assert asked("Team,Swim,Run\nBats,20:00,40:00", TIME) == {"score": ["Swim", "Run"]}


BESIDE = [
    ["Pos", "Name", "Points", "", "Place", "Score"],
    [1, "Eva", 9, "", 1, 25],
    [2, "Gus", 8, "", 2, 18],
    ["", "", "", "", 3, 15],
]
NOTE = [["Pos", "Name", "Points"], [1, "Eva", 9, "", "Limit", 5], [2, "Gus", 8]]


@pytest.mark.parametrize("cells", [BESIDE, NOTE], ids=["a legend", "a note"])
@pytest.mark.parametrize("saved", [sheet, lambda cells: "\n".join(",".join(map(str, row)) for row in cells)])
def test_cells_beside_the_table_are_left_out(cells, saved):
    assert scores(saved(cells)) == {"Eva": 9, "Gus": 8}


def test_an_empty_column_within_the_table_cuts_nothing_off():
    assert scores("Name,,Points,,Status\nEva,,9,,\nGus,,8,,DSQ\nIda,,7,,") == {"Eva": 9, "Ida": 7}


@pytest.mark.parametrize("header", [HEADER, ""], ids=["with its own header", "with only a title"])
def test_stacked_tables_are_asked_about(header):
    content = FLEETS.format(header)
    (question,) = checked(content, LOWEST).questions
    assert question.values == ["1", "2", "groups", "together"] and "2: 'Silver'" in question.message
    assert scores(content, LOWEST, table="1") == {"Eva": 4, "Gus": 6}
    assert scores(content, LOWEST, table="2") == {"Ida": 1, "Max": 3}
    assert [row["groups"] for row in rows(content, LOWEST, table="groups")] == [["Gold"]] * 2 + [
        ["Silver"]
    ] * 2
    assert "rank_by" in asked(content, LOWEST, table="together")


def test_a_table_with_other_headings_is_read_by_its_own():
    content = "Name,Points\nEva,9\n\nTeams\nScore,Team\n20,Bats"
    assert asked(content) == {"table": ["1", "2"]}
    assert scores(content, table="2") == {"Bats": 20}


def test_headings_may_take_two_lines():
    def merge(book, written):
        written.merge_range("A1:A2", "Name")
        written.merge_range("B1:C1", "Round")
        written.merge_range("D1:D2", "Total")

    assert scores(sheet([[], ["", "R1", "R2"], ["Eva", 4, 5, 9]], merge)) == {"Eva": 9}


@pytest.mark.parametrize("gap", ["\n", "\t", " \r\n "])
@pytest.mark.parametrize("heading", ["Id,Name", "Bib,Name", "Bib,Player"])
def test_a_line_break_or_a_tab_in_a_name_is_a_space(heading, gap):
    (row,) = rows(f'{heading},Team,Points\n7,"Eva{gap}Lind","Red{gap}Bats",3')
    assert (row["name"], row["groups"]) == ("Eva Lind", ["Red Bats"])


MEMBERS = {"5": {"name": "Eva", "stars": 12, "days": {"1": {"at": 3}}}, "6": {"name": "Gus", "stars": 7}}


@pytest.mark.parametrize(
    ("document", "columns"),
    [
        ({"year": "2027", "members": MEMBERS}, {"score": "stars"}),
        ({"data": {"season": 3, "rows": [*MEMBERS.values()]}}, {"score": "stars"}),
        ({"Eva": {"points": 12}, "Gus": {"points": 7}}, {"player": "key"}),
        ({"Eva": 12, "Gus": 7}, {"player": "Column 1", "score": "Column 2"}),
        ([["Name", "Points"], ["Eva", 12], ["Gus", 7]], {}),
        ([{"player": {"name": "Eva"}, "score": 12}, {"player": {"name": "Gus"}, "score": 7}], {}),
    ],
)
def test_rows_are_found_wherever_they_stand_in_json(document, columns):
    assert scores(json.dumps(document), columns=columns) == {"Eva": 12, "Gus": 7}


def test_one_of_several_lists_in_json_must_be_chosen():
    content = json.dumps({"men": [{"name": "Gus", "score": 1}], "women": [{"name": "Eva", "score": 2}]})
    assert asked(content) == {"table": ["men", "women"]}
    assert scores(content, table="women") == {"Eva": 2}


def test_a_roster_with_unknown_headings_is_asked_about():
    content = "Startnummer;Teilnehmer\n1;Eva\n2;Gus"
    assert asked(content, as_roster=True) == {"name": ["Startnummer", "Teilnehmer"]}
    added = rows(content, columns={"bib": "Startnummer", "name": "Teilnehmer"}, as_roster=True)
    assert added == [{"player": "1", "name": "Eva"}, {"player": "2", "name": "Gus"}]


def test_a_late_row_full_of_marks_is_not_the_header():
    content = "Place,Athlete,1,2,3,Mark\n1,Eva,6.5,X,6.7,6.7\n2,Gus,6.4,6.6,6.1,6.6\n,Ida,X,X,X,NM"
    assert "Mark" in asked(content)["score"]
    assert scores(content, columns={"score": "Mark"}) == {"Eva": 6.7, "Gus": 6.6}


def test_a_short_first_line_does_not_hide_the_columns_below_it():
    content = "results\t1\n870\t1\tGold\t9\t995\n871\t2\tGold\t8\t1068"
    assert len(asked(content)["score"]) == 5


def test_lines_with_no_separator_are_refused_with_the_cause():
    with pytest.raises(Invalid, match="only one column"):
        checked("Eva 9\nGus 8")


def test_objects_under_keys_need_not_all_have_the_same_fields():
    content = json.dumps({"Eva": {"a": 3, "b": 1}, "Gus": {"a": 2}, "Ida": {}})
    assert asked(content) == {"name": ["key", "a", "b"], "score": ["key", "a", "b"]}
