import csv
import json
import random
from pathlib import Path
from subprocess import PIPE, run

import pytest

from live.cli.remote import importing
from tests.support.waiting import wait_until

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
AWKWARD = [
    *FORMULAS,
    "'",
    "'=1",
    "'t Hooft",
    " a ",
    'say "hi", x;y',
    "two\r\nlines",
    "a\u2028b",
    "007",
    "مرحبا",
]
AWKWARD += ["7.65612E+16", "```", "Total"]
RULES = {"decimals": 3, "subscores": [{"name": "groups", "order": "asc"}, {"name": "=laps", "decimals": 6}]}


def fill(http, board, rules, items):
    http.put(f"/v1/boards/{board}", json=rules).raise_for_status()
    assert http.post(f"/v1/boards/{board}/scores", json=items).json()["accepted"] == len(items)


@pytest.mark.parametrize("file", ["board.csv", "board.jsonl", "board.xlsx"])
def test_export_then_import_gives_the_same_board(live, http, board, file, monkeypatch):
    monkeypatch.setattr(importing.RemoteServer, "array_size", 40)
    chance = random.Random(1)
    tied = [
        {"player": f"p{chance.random()}", "score": chance.choice([1.234, -0.5, 1000])} for _ in range(300)
    ]
    awkward = [
        {"player": text, "name": text, "score": -7, "subscores": [0, 0.000001], "meta": {text: [1.5, None]}}
        for text in AWKWARD
    ]
    fill(http, board, RULES, tied + awkward)
    live(f"submit {board} most 9007199254740.991")
    http.put(f"/v1/boards/{board}-copy", json=RULES)
    live(f"export {board} {file}")
    for _ in range(2):
        assert live(f"import {board}-copy {file}") == f"Imported 320 results into {board}-copy (all).\n"
        assert live.entries(f"{board}-copy") == live.entries(board)


def test_no_exported_cell_is_a_formula(live, http, board):
    fill(http, board, {}, [{"player": text, "name": text, "score": -1} for text in FORMULAS])
    live(f"export {board} board.csv")
    with open("board.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["player"], row["name"], row["score"]) for row in csv.DictReader(file)]
    assert rows == [(f"'{text}", "'" + text.lstrip("\t\r\n"), "-1") for text in FORMULAS]


def test_an_export_is_piped_into_an_import(live, http, board):
    fill(http, board, {}, [{"player": player, "score": 1} for player in "cab"])
    live(f"board set {board}-copy")
    with (
        live.start(f"export {board}", stdout=PIPE) as export,
        live.start(f"import {board}-copy -", stdin=export.stdout) as import_,
    ):
        assert (import_.wait(60), export.wait(60)) == (0, 0)
    assert live.entries(f"{board}-copy") == live.entries(board)


def test_one_window_and_group_is_exported_and_imported_alone(live, http, board):
    items = [{"player": "a", "score": 1, "groups": ["eu"]}, {"player": "b", "score": 2}]
    fill(http, board, {"windows": ["all", "season"]}, items)
    live(f"export {board} eu.jsonl --window season --group eu")
    assert json.loads(Path("eu.jsonl").read_text())["player"] == "a"
    live(f"import {board} eu.jsonl --window season --group cup")
    assert live.scores(board, "--window season --group cup") == [("a", 1)]
    assert live.scores(board, "--group cup") == []


def test_a_failed_export_spares_the_earlier_file(live, board):
    live(f"board set {board} --public")
    Path("board.csv").write_text("earlier")
    assert "LIVE_API_KEY" in live.fails(f"export {board} board.csv", LIVE_DATA_DIR="elsewhere")
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"board.csv": "earlier"}


@pytest.mark.outside
@pytest.mark.parametrize("saved_as", ["xlsx", "ods"])
def test_a_download_opens_in_a_spreadsheet_and_comes_back(live, http, board, saved_as):
    names = ["=1+1", "+1+2", "-1+3", "@SUM(1,3)", "Zoë, 李"]
    rules = {"order": "asc", "format": "time", "decimals": 3}
    items = [{"player": f"p{n}", "name": name, "score": 81.5 + n} for n, name in enumerate(names)]
    fill(http, board, rules, items)
    Path("board.csv").write_bytes(http.get(f"/v1/boards/{board}/export").content)
    for target in ("shown.csv", f"saved.{saved_as}"):
        run(["ssconvert", "--recalc", "board.csv", target], check=True, timeout=120)
    with open("shown.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["name"].removeprefix("'") for row in csv.DictReader(file)] == names
    http.put(f"/v1/boards/{board}-copy", json=rules)
    live(f"import {board}-copy saved.{saved_as}")
    back = [(entry["player"], entry["name"], entry["score"]) for entry in live.entries(f"{board}-copy")]
    assert back == [tuple(item.values()) for item in items]


@pytest.mark.outside
def test_a_spreadsheet_shows_a_workbooks_times_to_the_millisecond(live, http, board):
    rules = {"order": "asc", "format": "time", "decimals": 3}
    fill(http, board, rules, [{"player": "=1+1", "score": 83.456}, {"player": "b", "score": 3683.457}])
    live(f"export {board} board.xlsx")
    run(["ssconvert", "-O", "format=preserve", "board.xlsx", "shown.txt"], check=True, timeout=120)
    with open("shown.txt", newline="") as file:
        shown = [(row["player"], row["score"]) for row in csv.DictReader(file)]
    assert shown == [("=1+1", "1:23.456"), ("b", "1:01:23.457")]


def test_a_total_and_a_download_as_shown_can_both_be_imported(live, http, board):
    rules = {"order": "asc", "format": "time", "decimals": 3}
    fill(http, f"{board}-1", rules, [{"player": "Ada", "score": 81.5}, {"player": "Bo", "score": 3600}])
    http.put(f"/v1/boards/{board}", json=rules | {"from": {"boards": [f"{board}-1"]}}).raise_for_status()
    wait_until(lambda: len(live.scores(board)) == 2)
    live(f"export {board} exact.csv")
    Path("shown.csv").write_bytes(http.get(f"/v1/boards/{board}/export?shown=true").content)
    for form in "exact", "shown":
        http.put(f"/v1/boards/{board}-{form}", json=rules)
        live(f"import {board}-{form} {form}.csv")
        assert live.scores(f"{board}-{form}") == [("Ada", 81.5), ("Bo", 3600)]
