import json
import os
import pty
import select
import signal
from decimal import Decimal
from pathlib import Path
from subprocess import PIPE

import pytest

from live import __version__
from live.cli.remote.connection import find_key
from tests.support.process import free_port


def words(output):
    return [line.split() for line in output.splitlines()]


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 30)[0], seen
        more = os.read(descriptor, 1 << 16)
        assert more, seen
        seen += more
    return seen


def test_a_board_is_created_changed_listed_and_deleted(live, board):
    live(f"board set {board} --title Arena --keep sum --windows all,weekly --public")
    changed = live(f"""board set {board} --private --rules '{{"max_attempts": 3}}'""")
    assert ["max_attempts", "3"] in words(changed)
    shown = json.loads(live(f"board show {board} --json"))
    assert (shown["title"], shown["public"], shown["windows"]) == ("Arena", False, ["all", "weekly"])
    assert [board, "Arena", "sum", "desc", "all,weekly", "no"] in words(live("board list"))
    live(f"board delete {board} --yes")
    assert board not in live("board list")


def test_deleting_asks_first(live, board):
    live(f"board set {board}")
    live.fails(f"board delete {board}", input="n\n")
    assert board in live("board list")
    live(f"board delete {board}", input="y\n")
    assert board not in live("board list")


def test_the_version_is_shown(live):
    assert live("--version") == f"live {__version__}\n"


def test_deleting_a_family_says_that_its_boards_stay(live, board):
    live(f"board set '{board}-*' --most 2")
    assert "Its boards stay" in live(f"board delete '{board}-*' --yes")


@pytest.mark.parametrize(
    ("options", "hint"),
    [("--points 3,2", "--from"), ("--promote 2", "--cohort-size"), ("--most 4", "family")],
)
def test_an_option_that_cannot_stand_alone_says_what_it_needs(live, board, options, hint):
    assert hint in live.run(f"board set {board} {options}", 2).stderr


def test_a_season_is_ended_and_listed(live, board):
    live(f"board set {board} --windows season")
    assert live(f"board end-season {board} S1") == "S1 is closing.\n"
    listed = [row[:3] for row in words(live(f"board periods {board}"))[2:]]
    assert listed == [["season", "S2", "open"], ["season", "S1", "closing"]]


def test_submit_takes_every_field_and_negative_scores(live, board):
    live(f"""board set {board} --keep sum --rules '{{"subscores": [{{"name": "kills"}}]}}'""")
    command = f"""submit {board} p1 -1200 --name Ada --subscore 3 --group eu --meta '{{"car": 1}}' --id m1"""
    assert live(f"{command} --at 2024-01-02T10:00:00Z") == "applied: Ada has -1,200, rank 1\n"
    assert json.loads(live(f"{command} --json"))["status"] == "duplicate"
    (entry,) = live.entries(board, "--group eu")
    assert (entry["subscores"], entry["meta"], entry["at"]) == ([3], {"car": 1}, "2024-01-02T10:00:00Z")


def test_lap_times_are_typed_and_shown_as_times(live, board):
    live(f"board set {board} --order asc --format time --decimals 3")
    live(f"submit {board} slow 1:02:03.5")
    live(f"submit {board} fast 1:23.456")
    shown = [row[:3] for row in words(live(f"top {board}"))[3:]]
    assert shown == [["1", "fast", "1:23.456"], ["2", "slow", "1:02:03.500"]]


def test_a_score_keeps_every_digit(live, board):
    live(f"board set {board} --decimals 6")
    assert "9,007,199,254.740991" in live(f"submit {board} a 9007199254.740991")
    assert live.scores(board) == [("a", Decimal("9007199254.740991"))]


def test_top_starts_at_a_place_or_around_a_player(live, http, board):
    live(f"board set {board}")
    http.post(f"/v1/boards/{board}/scores", json=[{"player": n, "score": -n} for n in range(1, 21)])
    assert words(live(f"top {board}"))[0] == [f"{board},", "all,", "20", "players"]
    assert [row[0] for row in words(live(f"top {board} -n 2 --start 19"))[3:]] == ["19", "20"]
    assert [row[0] for row in words(live(f"top {board} -n 3 --around 7"))[3:]] == ["6", "7", "8"]
    assert "nobody has no score" in live(f"top {board} --around nobody")


def test_a_name_cannot_command_the_terminal(live, http, board):
    name = "\x1b[2J[red]:smile:\u202e\x9b\n"
    live(f"board set {board}")
    http.post(f"/v1/boards/{board}/scores", json={"player": name, "score": 1, "name": name})
    assert r"\u001b[2J[red]:smile:\u202e\u009b\n" in live(f"top {board}")
    assert live(f"top {board} --json").rstrip().isprintable()
    assert live.entries(board)[0]["player"] == name


@pytest.mark.parametrize("terminal", [True, False])
def test_top_follows_the_board_until_interrupted(live, board, terminal):
    live(f"board set {board}")
    live.env["TERM"] = "xterm"
    screen, output = pty.openpty() if terminal else os.pipe()
    with live.start(f"top {board} --watch", stdout=output, stderr=PIPE) as top:
        try:
            read_until(screen, b"0 players, live")
            live(f"submit {board} newcomer 5")
            redrawn = b"\x1b[2K" in read_until(screen, b"newcomer")
        finally:
            top.send_signal(signal.SIGINT)
        assert (top.wait(30), top.stderr.read(), redrawn) == (130, b"", terminal)
    os.close(screen)
    os.close(output)


def test_import_and_export_show_progress_on_a_terminal(live, board):
    live(f"board set {board}")
    Path("in.csv").write_text("player,score\na,1\n")
    live.env["TERM"] = "xterm"
    for command, bar in ((f"import {board} in.csv", b"Importing"), (f"export {board} out.csv", b"Exporting")):
        screen, output = pty.openpty()
        with live.start(command, stderr=output) as process:
            read_until(screen, bar)
            assert process.wait(30) == 0
        os.close(screen)
        os.close(output)


def test_a_mistake_gets_one_line_that_names_it(live, board):
    live(f"board set {board}")
    assert "decimals" in live.fails(f"submit {board} a 1.5")
    assert live.fails(f"submit {board} a lots") == "Error: score is 'lots': expected a number\n"
    assert "0 subscores, got 1" in live.fails(f"submit {board} a 1 --subscore 2")
    assert "Mars/Olympus" in live.fails(f"board set {board} --timezone Mars/Olympus")
    assert live.fails(f"import {board} gone.csv") == "Error: gone.csv: No such file or directory\n"
    assert "workbook" in live.run(f"export {board} scores.ods", 2).stderr
    assert "no-such-board" in live.fails("top no-such-board")
    assert "http://" in live.fails(f"top {board} --url 127.0.0.1")


def test_a_missing_key_and_a_missing_server_are_explained(live, board):
    assert "set LIVE_API_KEY" in live.fails(f"board set {board}", LIVE_DATA_DIR="elsewhere")
    url = f"http://127.0.0.1:{free_port()}"
    assert f"no answer from {url}" in live.fails("board list", LIVE_URL=url)


def test_the_key_in_the_data_dir_is_only_for_this_machine(server, monkeypatch):
    monkeypatch.delenv("LIVE_API_KEY", raising=False)
    assert find_key("http://localhost:8000", server.data_dir) == server.key
    assert find_key("https://scores.example", server.data_dir) is None
