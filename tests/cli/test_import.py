import os
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from tests.cli.test_docs import examples
from tests.support.proxy import Proxy
from tests.support.server import LIVE, environment

CLEAN = [("a", "Zoë", Decimal("1234.5"), "2024-03-25T14:30:00Z"), ("b", "Bo", -7, "2024-02-01T09:05:00Z")]
SAVED = {
    "Excel's CSV UTF-8": "\ufeffplayer,name,score,at\r\n"
    "a,Zoë,1234.5,2024-03-25 14:30\r\nb,Bo,-7,2024-02-01 9:05\r\n",
    "German Excel": "sep=;\nPlayer;Name;Score;At\na;Zoë;1.234,50;25.03.2024 14:30\nb;Bo;-7;01.02.2024 09:05",
    "American Excel": "Player ID,Display Name,Points,Timestamp\n"
    'a,Zoë,"1,234.50",3/25/24 2:30 PM\nb,Bo,(7.00),2/1/24 9:05 AM\n',
    "British, with the telling date first": "player,name,score,date,time\n"
    "a,Zoë,1234.5,25/03/2024,14:30\nb,Bo,-7,01/02/2024,09:05\n",
    "pasted with tabs": "PLAYER\tNAME\tSCORE\tAT\r"
    "a\tZoë\t1\u202f234,5\t25 March 2024 14:30\rb\tBo\t−7\tFeb 1, 2024 9:05\r",
    "titles, gaps and empty columns": "Spring Cup,,,,,\n,,,,,\n,player,name,score,at,\n"
    ",a,Zoë,1234.5,1711377000,\n,,,,,\n\n,b,Bo,-7,1706778300000,\n,,,,,\n",
    "typed with spaces": "#, Score (pts) , Name, Player, At\n"
    '1, +1234.5 , "Zoë", a , 2024-03-25T15:30:00+01:00\n2, -7, Bo , b, 2024/02/01 09:05\n',
}


@pytest.fixture
def load(live, board):
    """Imports `content` into `board`, and returns what the command said on standard error."""

    def load(content, options="", rules="", status=0, name="in.csv"):
        live(f"board set {board} {rules}")
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return live.run(f"import {board} {name} {options}", status).stderr

    return load


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_really_saved_gives_the_same_board(live, board, load, content):
    load(content, rules="--decimals 2")
    assert [(e["player"], e["name"], e["score"], e["at"]) for e in live.entries(board)] == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_named(live, board, load, encoding):
    content = "player\tscore\nZoë\t1\n".encode(encoding)
    assert "--encoding" in load(content, status=1)
    load(content, f"--encoding {encoding}")
    assert live.scores(board) == [("Zoë", 1)]


def test_lap_times_are_read_however_they_are_typed(live, board, load):
    spellings = ["1:23.456", "01:23,456", "0:01:23.456", "83.456", "1'23\"456", "1m 23.456s"]
    rows = "".join(f"{index};{time}\n" for index, time in enumerate(spellings))
    load(f"Driver;Best lap\n{rows}", rules="--order asc --format time --decimals 3")
    assert [score for _, score in live.scores(board)] == [Decimal("83.456")] * len(spellings)


def test_a_time_is_read_however_it_is_typed(live, board, load):
    spellings = ["25-Sept-24 14:00", "9/25/2024 2 PM", "Wed 25th September 2024 at 2pm", "45560.583333"]
    load("player;score;at\n" + "".join(f"{index};1;{at}\n" for index, at in enumerate(spellings)))
    assert [entry["at"] for entry in live.entries(board)] == ["2024-09-25T14:00:00Z"] * len(spellings)


def test_summary_rows_are_skipped_with_the_bad(live, board, load):
    load("player,score\na,1\nb,3\nTotal,4\nAverage,2\n", "--skip-bad")
    assert live.scores(board) == [("b", 3), ("a", 1)]


def test_every_bad_row_is_named_by_line_and_nothing_is_written(live, board, load):
    content = (
        'Title\nplayer,score,name,at\nok,1,"two\nlines",\n\nb,lots,,\n,3,,\nd,1.5,,\ne,5,Doe, Jane,x\n'
        "f,,,\ng,1,,2999-01-01\nh,9007199254740992,,\n7.65612E+16,1,,\ni,1,,31/31/2024\nj,1.23457E+12,,\n"
    )
    said = load(content, status=1)
    causes = ["'lots'", "player is empty", "decimals", "more cells", "score is empty", "minutes from now"]
    causes += ["at most", "cut off this id", "expected a time", "cut off its last digits"]
    named = [line for line in said.splitlines() if line.startswith("line ")]
    assert len(named) == len(causes)
    for number, (line, cause) in enumerate(zip(named, causes), 6):
        assert line.startswith(f"line {number}: ") and cause in line
    assert live.scores(board) == []
    assert "Skipped 10 bad rows" in load(content, "--skip-bad")
    assert live.scores(board) == [("ok", 1)]


def test_a_bad_row_far_down_still_stops_all_of_it(live, board, load):
    rows = "".join(f"p{n},{n}\n" for n in range(12_000))
    assert "line 12002: score is 'x'" in load(f"player,score\n{rows}last,x\n", status=1)
    assert live.scores(board) == []


def test_a_bad_line_of_json_is_named(live, board, load):
    said = load('{"player": "a", "score": 1}\n\n{"player": "b"\n{"score": 1}\n', status=1, name="in.jsonl")
    assert "line 3: Expected JSON" in said and "line 4: player is empty" in said
    assert live.scores(board) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,1\nb,2\n", "--column score='Column 2'"),
        ("player,score\na,0.000965926x\n", "expected a number"),
        ('player,score\n"a,1\nb,2\n', "line 2: a quote is not closed"),
        ("player,points,total\na,1,2\n", "--column score=points or --column score=total"),
        ("player,score\na,1\nb,2\nTotal,3\n", "line 4: 'Total' looks like a summary"),
        ("player,score,at\na,1,2024-10-27 02:30\n", "showed twice in Europe/Berlin"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(live, board, load, content, cause):
    assert cause in load(content, rules="--timezone Europe/Berlin", status=1)
    assert live.scores(board) == []


@pytest.mark.parametrize(("mark", "score"), [("point", Decimal("1.234")), ("comma", 1234)])
def test_an_ambiguous_number_is_settled_by_an_option_or_by_another_row(live, board, load, mark, score):
    content = "player;score\na;1.234\n"
    assert "--decimal-mark point or" in load(content, rules="--decimals 3", status=1)
    load(content, f"--decimal-mark {mark}")
    load(f"player;score\nb;1.234\nc;0{'.' if mark == 'point' else ','}5\n")
    assert dict(live.scores(board)) == {"a": score, "b": score, "c": Decimal("0.5")}


def test_an_ambiguous_date_is_settled_by_an_option_or_by_a_later_row(live, board, load):
    content = "player,score,at\na,2,01/02/2024\n"
    assert "--dates" in load(content, status=1)
    load(content, "--dates day-first --timezone Asia/Tokyo")
    assert live.entries(board)[0]["at"] == "2024-01-31T15:00:00Z"
    load(content + "b,1,01/13/2024\n")
    assert live.entries(board)[0]["at"] == "2024-01-02T00:00:00Z"


@pytest.mark.parametrize(("which", "score"), [("first", 5), ("best", 1), ("last", 7)])
def test_a_player_listed_twice_needs_a_choice(live, board, load, which, score):
    content = "player,score\na,5\na,1\nb,9\na,7\n"
    assert "line 3: player 'a' is also on line 2" in load(content, rules="--order asc", status=1)
    load(content, f"--duplicates {which}")
    assert live.scores(board) == [("a", score), ("b", 9)]


def test_columns_are_named_by_options(live, board, load):
    rules = """--rules '{"subscores": [{"name": "deaths"}]}'"""
    said = load(
        "Who,Kills,Died,Notes\na,5,2,x\n", "--column player=Who --column score=Kills", rules, status=1
    )
    assert "--column deaths=Died" in said
    said = load("a,5,2,x\n", "--header player,Kills,Died,Notes --column score=Kills --column deaths=Died")
    assert "Ignored 'Notes'" in said
    assert [(entry["score"], entry["subscores"]) for entry in live.entries(board)] == [(5, [2])]


def test_results_are_set_outright_with_ties_in_the_files_order(live, board, load):
    live(f"board set {board} --keep sum")
    live(f"submit {board} a 100")
    load("player,score,groups\nc,5,eu;pro\na,5,\nb,5,eu\n")
    first = live.entries(board)
    live(f"import {board} in.csv")
    assert live.entries(board) == first
    assert live.scores(board) == [("c", 5), ("a", 5), ("b", 5)]
    assert live.scores(board, "--group eu") == [("c", 5), ("b", 5)]


def test_check_writes_nothing(live, board, load):
    load("player,score\na,1\n", "--check")
    assert live.scores(board) == []


def test_what_the_server_would_refuse_is_found_before_any_write(live, http, board, load):
    live(f"board set {board} --windows daily")
    http.post(f"/v1/boards/{board}/bans", json={"player": "cheat"}).raise_for_status()
    assert "line 3: player 'cheat' is banned" in load("player,score\na,1\ncheat,2\n", status=1)
    assert "final" in load("player,score\na,1\n", "--period 2024-01-02", status=1)
    assert live.scores(board) == []


def test_a_token_that_may_not_import_fails_the_check(live, http, board, load):
    token = http.post("/v1/tokens", json={"role": "submitter", "boards": [board]}).json()["token"]
    load("player,score\na,1\n", "--check")
    assert "host" in live.fails(f"import {board} in.csv --check", LIVE_API_KEY=token)


def test_an_import_outlasts_a_lost_answer(server, live, board, load):
    with Proxy(server.port) as proxy:
        proxy.drop_reply(b'"player":"a"')
        load("player,score\na,1\n", f"--url http://127.0.0.1:{proxy.port}", "--keep sum")
    assert (proxy.dropped, live.scores(board)) == (1, [("a", 1)])


def test_the_columns_and_the_unranked_are_reported(live, board):
    live(f"board set {board} --order asc --format time")
    Path("in.csv").write_text("Place,Name,Time\n1,Ann,2:58:10\n,Ben,DNF\nDNS,Cat,\n,Dan,dnf\n")
    result = live.run(f"import {board} in.csv", 0)
    assert "Columns: Name → name, Time → score, Place → place." in result.stderr
    assert result.stdout == f"Imported 1 result into {board} (all).\nNot ranked: 2 DNF, 1 DNS.\n"


@pytest.mark.parametrize(
    "content",
    [
        "Who's who;Kills made\nAnn;7\nBen;5\n",
        "Ann,7\nBen,5\n",
        "Name,Score\nPar,6\nAnn,7\nBen,5\n",
        "Name,Score\nAnn,7%\nBen,5%\n",
        "Name,Score\nAnn,7\nBen,5\nJuniors\nName,Score\nCy,3\n",
        "Name,Score,Status\nAnn,7,\nBen,5,\nCy,9,MP\n",
        "name,score,score\nAnn,7,1\nBen,5,2\n",
        '{"table": [{"who": "Ann", "kills": 7}, {"who": "Ben", "kills": 5}]}',
        "Name,Score (thousands)\nAnn,7\nBen,5\n",
        "Name,Score\nAnn,7\nBen,5\nAnn,1\n",
    ],
)
def test_advice_works_when_pasted(live, board, load, content):
    said = load(content, status=1)
    advice = [re.split(" or (?=--)", line[6:]) for line in said.splitlines() if line.startswith("  Add ")]
    load(content, " ".join(options[n] for n, options in enumerate(advice)))
    assert live.scores(board) == [("Ann", 7), ("Ben", 5)]


def test_a_file_corrects_its_own_names_but_not_a_hosts(live, http, board, load):
    load("player,name,score\na,Rude,2\nb,Bne,1\n")
    http.post(f"/v1/boards/{board}/players", json=[{"player": "a", "name": "Ann"}]).raise_for_status()
    load("player,name,score\na,Rude,3\nb,Ben,1\n")
    assert [(entry["name"], entry["score"]) for entry in live.entries(board)] == [("Ann", 3), ("Ben", 1)]


def test_a_corrected_file_replaces_the_first_and_can_be_undone(live, board, load):
    load("Pos,Driver,Time\n1,Ann,20:01\n2,Bne,20:05\n3,Cy,20:09\n", rules="--order asc --format time")
    before = live.entries(board)
    said = load("Pos,Driver,Time\n1,Ben,20:05\n2,Cy,20:10\nDSQ,Ann,DSQ\n", "--replace")
    assert "Added: 'Ben'.\nChanged: 'Cy' 20:09 → 20:10.\nRemoved: 'Ann', 'Bne'.\nNew players: 'Ben'." in said
    assert live.scores(board) == [("Ben", 1205), ("Cy", 1210)]
    assert "put back 4 players" in live(f"import {board} --undo")
    assert live.entries(board) == before
    live(f"import {board} --undo")
    assert "no import to undo" in live.fails(f"import {board} --undo")


def test_a_withdrawal_outlasts_a_lost_answer(server, live, board, load):
    load("player,score\na,1\nb,2\n")
    with Proxy(server.port) as proxy:
        proxy.drop_reply(b'"replaced":["a"],"more":true')
        load("player,score\nb,3\n", f"--url http://127.0.0.1:{proxy.port} --replace")
    assert (proxy.dropped, live.scores(board)) == (1, [("b", 3)])
    live(f"import {board} --undo")
    assert live.scores(board) == [("b", 2), ("a", 1)]


def test_the_manuals_examples_correct_a_file_and_undo_that(live):
    env = environment(live.env | {"PATH": f"{LIVE.parent}{os.pathsep}{os.environ['PATH']}"})
    script = examples("importing.md", "sh")
    done = subprocess.run(
        ["bash", "-ec", script], env=env, check=True, timeout=180, capture_output=True, text=True
    )
    for line in examples("importing.md", "text").replace("…", "").splitlines():
        assert line in done.stdout + done.stderr
    assert live.scores("sprint") == [("Ann", 1201), ("Bne", 1205), ("Cy", 1209)]
