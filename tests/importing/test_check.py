"""Results files in the shapes that sports publish."""

import json

import pytest

from live.errors import Invalid
from live.wire import Rules, Subscore
from tests.importing.files import POINTS, TIME, checked, rows, scores

RACE = {"Ann Lee": 5462.5, "Ben Ito": 5469.25}
RACES = {
    "points beside the time": "Position,Driver,Time/Retired,Points\n"
    "1,Ann Lee,1:31:02.500,25\n2,Ben Ito,1:31:09.250,18\n",
    "gaps": "Pos,Driver,Time\n1,Ann Lee,1:31:02.500\n2,Ben Ito,+6.750s\nNC,Cat Roy,+9 laps\n",
    "only laps": "Driver,Time\nAnn Lee,1:31:02.500\nBen Ito,+6.750s\nCat Roy,+1 lap\nDan Fox,2 Laps\n",
    "two names and a club": "Place,Forename,Surname,Club,Time\n1st,Ann,Lee,AC,5462.5\n2nd,Ben,Ito,AC,5469.25",
    "name and surname": "Name,Surname,Time\nAnn,Lee,5462.5\nBen,Ito,5469.25",
    "milliseconds": 'Rank,Driver,Time (ms)\n1,Ann Lee,5462500\n2,Ben Ito,"5,469,250"\n',
    "a unit with no brackets": "RiderName,timeMs\nAnn Lee,5462500\nBen Ito,5469250\n",
    "units in capitals": "Athlete,Result\nAnn Lee,1H 31M 2.5S\nBen Ito,91 Min 9.25 Sec\n",
    "German": "Platz;Name;Verein;Laufzeit\n1.;Ann Lee;LG;1:31:02,5\n2.;Ben Ito;SV;1:31:09,25\n",
    "copied from a page": "Name\tTime\nAnn\u00a0Lee\t5462.5\nBen  Ito\u200b\t5469.25",
    "a status": "Name,Time,Status\nAnn Lee,5462.5,OK\nCat Roy,5000,DSQ\nBen Ito,5469.25,\n",
    "an array": '[\n{"name": "Ann Lee", "time": 5462.5},\n{"time": "1:31:09.25", "name": "Ben Ito"}\n]',
    "an indented array": json.dumps([{"name": name, "time": time} for name, time in RACE.items()], indent=2),
    "a word for no result": "Name,Time\nAnn Lee,5462.5\nBen Ito,5469.25\nCat Roy,Retired",
    "an array under a key": '{"year": 2027, "results": [{"TeamName": "Ann Lee", "time": 5462.5, "pos": 1},'
    '{"TeamName": "Ben Ito", "time": 5469.25, "pos": 2}]}',
}


@pytest.mark.parametrize("content", RACES.values(), ids=RACES)
def test_a_race_gives_the_same_times_however_it_is_published(content):
    assert scores(content, TIME) == RACE


def test_an_export_that_shows_times_is_read_exactly():
    times = {
        "-1:21.500": -81.5,
        "0:00.001": 0.001,
        "0:01.234": 1.234,
        "1:21.500": 81.5,
        "25:00:00.000": 90000,
    }
    lines = [f"{n},{time},,{time},2024-01-01T00:00:00Z,\n" for n, time in enumerate(times, 1)]
    assert scores("rank,player,name,score,at,meta\n" + "".join(lines), TIME) == times


@pytest.mark.parametrize(
    ("heading", "cell", "seconds"),
    [
        ("Time (min)", "1.5", 90),
        ("Time [MIN]", "1:30", 90),
        ("Time (h:mm)", "1:30", 5400),
        ("Time (s)", "9", 9),
        ("Time (mm:ss.00)", "1:30.50", 90.5),
    ],
)
def test_a_unit_in_a_heading_is_honoured(heading, cell, seconds):
    assert scores(f"Name,{heading}\nAnn,{cell}", TIME) == {"Ann": seconds}


@pytest.mark.parametrize("heading", ["Points", "Time (frames)", "Time (mm.ss)"])
def test_a_time_board_asks_before_it_takes_anything_else_for_seconds(heading):
    (question,) = checked(f"Name,{heading}\nAnn,25", TIME).questions
    assert (question.field, question.values) == ("score", [heading])


@pytest.mark.parametrize(("time", "cause"), [("+1.204", "gap to the leader"), ("0.000965926", "of a day")])
def test_what_only_looks_like_a_time_is_a_bad_row(time, cause):
    assert cause in checked(f"Driver,Time\na,{time}\n", TIME).bad.lines()[0]


def test_a_time_board_asks_whether_score_or_time_is_meant():
    assert checked("Name,Time,Score\nAnn,1:20,25", TIME).questions[0].values == ["Time", "Score"]


def test_a_gap_is_added_to_nobody_but_the_leader():
    check = checked("Pos,Name,Time\n1,Ann,1:2x\n2,Ben,1:25\n3,Cat,+7\n", TIME)
    assert [row["player"] for row in check.rows] == ["Ben"]


def test_headings_that_are_numbers_are_still_headings():
    assert checked("Name,1,2,Holes won\nAnn,4,3,2").questions[0].values == ["1", "2", "Holes won"]


def test_those_with_no_result_are_counted_and_not_ranked():
    content = (
        "Pos,Player,Score\n1,Ann,-2\nT2,Ben,E\nT2,Cat,e\n4,Dan,+3\nCUT,Eve,+9\n,Fay,WD\nDNS,Gus,\n,Hal,wd"
    )
    check = checked(content, Rules(order="asc"))
    assert ([row["score"] for row in check.rows], check.questions) == ([-2, 0, 0, 3], [])
    assert check.unranked == {"CUT": 1, "WD": 2, "DNS": 1}


def test_halves_are_read():
    assert scores("Name,Pts\na,3½\nb,2 1/2\nc,½\nd,-½") == {"a": 3.5, "b": 2.5, "c": 0.5, "d": -0.5}


def test_a_team_beside_a_player_is_the_group():
    (row,) = rows('Player,Team,R1,Total\nAnn,"Red, White",25,43')
    assert (row["player"], row.get("name"), row["groups"]) == ("Ann", None, ["Red, White"])


def test_a_team_is_not_taken_for_the_player_if_another_column_may_be():
    content = "Pos,Pilote,Team,Points\n1,Ann Lee,Red,25"
    assert checked(content).questions[0].values == ["Pilote", "Team"]
    assert scores(content, columns={"name": "Pilote"}) == {"Ann Lee": 25}
    assert scores(content, columns={"name": "Team"}) == {"Red": 25}


@pytest.mark.parametrize("time", ["1:31:02.500", "45000", "1711377000"])
def test_a_time_column_says_when_only_if_it_holds_dates(time):
    assert checked(f"Driver,Time,Points\nAnn,{time},25").fields["at"] is None
    assert rows("Driver,Time,Points\nAnn,2024-03-25 14:30,25")[0]["at"] == "2024-03-25T14:30:00Z"


def test_a_blank_tie_break_is_left_out_and_so_agrees_with_last_place():
    rules = Rules(subscores=(Subscore("penalty", "asc"),))
    content = "Pos,Team,Score,Penalty\n3,C,5,\n1,A,5,310\n2,B,5,420\n"
    assert not checked(content, rules).questions
    assert [row["subscores"] for row in rows(content, rules)] == [[None], [310], [420]]


def test_places_that_disagree_name_a_column_that_agrees():
    content = "Pos,No,Name,Total,Net\n1,7,Ann,50,48\n2,9,Ben,52,47\n3,2,Cat,40,40\n"
    question, otherwise = checked(content).questions
    assert (question.field, question.values, otherwise.values) == ("score", ["Net"], ["places", "score"])
    assert "'Ann' is in place 1 and 'Ben' in place 2" in question.message
    assert scores(content, POINTS, {"score": "Net"})["Ann"] == 48
    assert scores(content, POINTS, {"place": ""})["Ann"] == 50


def test_places_in_the_reverse_of_the_boards_order_are_refused():
    (question,) = checked("Place,Name,Time\n1,Ann,18:02\n2,Ben,18:40\n", Rules(format="time")).questions
    assert "reverse of the board's order" in question.message


def test_names_are_matched_to_the_roster():
    roster = {"7": "Ann Lee", "8": "Sam", "9": "Sam"}
    content = "Bib,Name,Points\n,ANN LEE,3\n9,Sam,2\n4,New,1\n"
    assert scores(content, roster=roster) == {"7": 3, "9": 2, "New": 1}
    assert "give their bibs" in checked("Name,Points\nSam,2", roster=roster).bad.lines()[0]


def test_messages_call_a_player_by_name():
    (question,) = checked("Pos,Name,Points\n1,Ann,1\n2,Ben,2", roster={"7": "Ann", "8": "Ben"}).questions
    assert "'Ann' is in place 1 and 'Ben' in place 2" in question.message
    assert "'Ann' is also on line 2" in checked("Id,Name,Points\n7,Ann,1\n7,Ann,2").questions[0].message


def test_a_player_column_of_full_names_is_matched_to_the_roster_and_one_of_ids_is_not():
    roster = {"7": "Sam Hill", "8": "ada"}
    assert scores("Player,Score\nSam Hill,3\nLi Na,2", roster=roster) == {"7": 3, "Li Na": 2}
    assert scores("Player,Score\nada,3", roster=roster) == {"ada": 3}


def test_an_id_in_the_column_of_names_renames_nobody():
    found = rows("Sail,Score\n7,3\nGus,2", columns={"name": "Sail"}, roster={"7": "Eva"})
    assert [(row["player"], row.get("name")) for row in found] == [("7", None), ("Gus", "Gus")]


def test_a_name_is_matched_however_a_keyboard_writes_it():
    roster = {"7": "Sam O'Brien", "8": "Bo Li Jr.", "9": "Ann"}
    content = "Name,Points\nSam O’Brien,3\nBo Li Jr,2\nＡｎｎ,1"
    assert scores(content, roster=roster) == {"7": 3, "8": 2, "9": 1}
    assert checked(content, roster=roster, as_roster=True).rows == []


def test_a_bib_that_has_another_name_on_the_roster_is_asked_about():
    content, roster = "Bib,Player,Points\n7,Anne,3", {"7": "Ann"}
    by_bib, by_name = checked(content, roster=roster).questions
    assert "'Anne' here, but 'Ann' on the roster" in by_bib.message
    (row,) = rows(content, columns={by_bib.field: by_bib.values[0]}, roster=roster)
    assert (row["player"], row["name"]) == ("7", "Anne")
    assert scores(content, columns={by_name.field: by_name.values[0]}, roster=roster) == {"Anne": 3}


@pytest.mark.parametrize("field", ["name", "team", "place"])
def test_a_chosen_column_must_exist(field):
    (question,) = checked("Player,Score\nAnn,3", columns={field: "Nope"}).questions
    assert "No column is headed 'Nope'" in question.message


@pytest.mark.parametrize("content", ["[]", '{"Ann": 3'])
def test_json_that_holds_no_rows_is_refused(content):
    with pytest.raises(Invalid, match="JSON"):
        checked(content)


@pytest.mark.parametrize(
    "at", ["25 March 2024 2:30:05.25 PM", "25.03.2024 15:30:05,25 GMT+1", "3/25/24 9:00:05.2500009 -0530"]
)
def test_a_time_of_day_is_read_with_its_fraction_and_offset(at):
    assert rows(f"Name;Points;Date\nAnn;1;{at}")[0]["at"] == "2024-03-25T14:30:05.250000Z"
