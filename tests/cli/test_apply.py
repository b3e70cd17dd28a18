"""`live apply` and `live rules`. In the files of these tests, `@` stands for a name of the test's own."""

import json
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from subprocess import PIPE

import pytest

from live.cli.remote.applying import writing
from tests.cli.conftest import Cli
from tests.support.server import Server
from tests.support.waiting import wait_until

NOTHING = "Nothing to change.\n"
DAILY = 'windows = ["all", "daily"]'
GAME = """
[boards."@.season"]
from = { boards = ["@.stars", "@.xp"] }
windows = ["weekly"]

[boards."@.stars"]
from = { boards = ["@.level-*"] }
windows = ["all", "weekly"]

[boards."@.level-*"]
most = 50
windows = ["all", "weekly"]
limits = { max = 3 }

[boards."@.xp"]
title = "Expérience \\"1\\""
keep = "sum"
windows = ["weekly", "season"]
season = { every = "P28D" }
league = { size = 30, tiers = ["bronze", "gold"], promote = 5 }
subscores = [{ name = "time", order = "asc" }]
closes_at = 2100-01-01T18:00:00+01:00
"""


def made_from(board, source):
    return f'[boards."{board}"]\nfrom.boards = ["{source}"]\n'


class Studio:
    """Someone who keeps a file of rules."""

    def __init__(self, live, http, name):
        self.live, self.http, self.name = live, http, name

    def own(self, text):
        return text.replace("@", self.name)

    def run(self, text, options="", status=0, file="boards.toml", **env):
        Path(file).write_text(self.own(text))
        return self.live.run(f"apply {file} {options}", status, **env).output.replace(self.name, "@")

    def applies(self, text, options="", **env):
        printed = self.run(text, options, **env)
        assert self.run(text, f"--check {options}", **env).endswith(NOTHING)
        return printed

    def is_refused(self, text, **more):
        before = self.rules()
        printed = self.run(text, status=1, **more)
        assert self.rules() == before
        return printed

    def rules(self):
        printed = json.loads(self.live("rules --json").replace(self.name, "@"))
        return {kind: {n: t for n, t in printed[kind].items() if "@" in n} for kind in printed}

    def call(self, method, path, body=None):
        body = body and json.loads(self.own(json.dumps(body)))
        return self.http.request(method, self.own(f"/v1/{path}"), json=body).raise_for_status().json()

    def board(self, name):
        return self.call("GET", f"boards/{name}")

    def score(self, *boards):
        scores = [{"board": board, "player": "ada", "score": 1} for board in boards]
        assert self.call("POST", "scores", scores)["accepted"] == len(boards)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Every run reads all the boards of its server."""
    with Server(tmp_path_factory.mktemp("apply")) as server:
        yield server


@pytest.fixture
def studio(live, http, board):
    return Studio(live, http, board)


def test_a_file_is_checked_applied_and_applied_again(studio):
    checked = studio.run(GAME, "--check", status=1)
    assert checked.endswith("Would make 4 and change 0.\n") and studio.rules()["boards"] == {}
    assert studio.applies(GAME) == checked.replace("Would make 4 and change 0", "Made 4 and changed 0")
    assert '+ [boards."@.level-*"]\n    most = 50\n' in checked
    studio.score("@.level-1")
    wait_until(lambda: studio.live.scores(studio.own("@.season")) == [("ada", 1)])
    assert studio.run(GAME) == NOTHING


def test_a_field_that_is_left_out_gets_its_default_and_a_table_that_is_left_out_stays(studio):
    studio.applies(
        '[boards.@]\npublic = true\nlimits = { min = 1, max = 9 }\nmax_attempts = 3\n[boards."@.2"]'
    )
    assert studio.applies("[boards.@]\nlimits = { max = 8 }").splitlines() == [
        "~ [boards.@]",
        "    public: true → false",
        "    limits.min: 1 → none",
        "    limits.max: 9 → 8",
        "    max_attempts: 3 → none",
        "Made 0 and changed 1.",
    ]
    assert studio.rules()["boards"] == {"@": {"limits": {"max": 8}}, "@.2": {}}


@pytest.mark.parametrize("option, file", [("", "all.toml"), ("--json", "all.json")])
def test_printed_rules_change_nothing_here_and_make_the_same_elsewhere(live, studio, tmp_path, option, file):
    studio.applies(GAME)
    studio.score("@.level-1", "@.level-2")
    studio.call("PUT", "boards/@.level-2", {"title": "\x1b[2J\u202e\\", "limits": None})
    studio.call("PUT", "boards/@.level-3*", {"most": 5, "max_attempts": 2, "windows": ["all", "weekly"]})
    studio.call("PUT", "boards/@.level-30", {"windows": ["all", "weekly"]})
    studio.score("@.level-4")
    studio.call("PUT", "boards/@.stars", {"current": "@.level-4"})
    printed = live(f"rules {option}")
    assert "\x1b" not in printed and "\u202e" not in printed
    Path(file).write_text(printed)
    assert live(f"apply {file}") == NOTHING
    with Server(tmp_path / "other") as other:
        Cli(other)(f"apply {file}")
        assert Cli(other)(f"rules {option}") == printed
    tables = studio.rules()["boards"]
    assert "@.level-1" not in tables and tables["@.level-30"] == {"max_attempts": None}


def test_what_hosts_and_the_server_have_set_is_no_difference(studio):
    soon = datetime.now(UTC) + timedelta(hours=1)
    text = f"""
        [boards.@]
        from = {{ boards = ["@.round-1", "@.round-2"] }}
        current = "@.round-1"
        [boards."@.round-1"]
        freeze_at = 2020-01-01T00:00:00Z
        [boards."@.round-2"]
        freeze_at = {soon.isoformat()}
    """
    studio.applies(text)
    assert studio.board("@")["current"] == studio.own("@.round-1")
    assert not studio.board("@.round-1")["frozen"] and studio.board("@.round-2")["freeze_at"]
    studio.call("PUT", "boards/@", {"current": "@.round-2", "logo": "data:image/png;base64,AAAA"})
    studio.call("PUT", "boards/@.round-1", {"concealed": True, "freeze_at": "2020-01-01T00:00:00Z"})
    assert studio.run(text) == NOTHING
    assert studio.rules()["boards"]["@.round-1"] == {}
    studio.applies(text.replace(', "@.round-2"', ""))
    assert studio.board("@")["current"] == studio.own("@.round-1") and studio.board("@")["logo"]


def test_a_logo_is_a_file_beside_the_rules(studio):
    Path("game").mkdir()
    Path("game/logo.svg").write_text("<svg/>")
    printed = studio.applies('[boards.@]\nlogo = "logo.svg"', file="game/boards.toml")
    assert "logo = (an image)" in printed
    assert studio.board("@")["logo"] == "data:image/svg+xml;base64,PHN2Zy8+"
    assert "No such file" in studio.is_refused('[boards.@]\nlogo = "logo.svg"')
    studio.applies('[boards.@]\nlogo = ""')
    assert studio.board("@")["logo"] is None


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ('[boards."@.a"]\ndecimals = 7', '[boards."@.a"]: decimals is 7'),
        ('[boards."@.a"]\ntimezone = "Berlin"', "an IANA name"),
        ('[boards."@.a"]\npubic = true', "pubic"),
        ('[boards."@.a"]\ncloses_at = 2100-01-01T18:00:00', "closes_at is"),
        ('[boards."@.a"]\nmost = 3', "only a family has it"),
        ('[boards."@.a*"]', "most is missing"),
        ('[boards."@.a*"]\nmost = 0', "most is 0"),
        ('[boards."@ a"]', "expected 1 to 64 of"),
        ("[boards.@.round-1]", 'write [boards."@.round-1"]'),
        ("[boards.@.*]", "needs quotes"),
        ("[board.@]", "it has 'board'"),
        (made_from("@.a", "@.b*") + 'current = "@.b1"', "no such board yet"),
        (made_from("@.a", "@.typo"), "neither the file nor the server has"),
        (made_from("@.a", "@.b") + made_from("@.b", "@.a"), "a cycle"),
        (made_from("@.a", "@.b*") + '[boards."@.b*"]\nmost = 1\norder = "asc"', "its order is"),
        ("".join(map(made_from, ["@1", "@2", "@3", "@4"], ["@2", "@3", "@4", "@"])), "at most 3 deep"),
        (
            '[boards."@.a"]\nfrom = { boards = ["@.b"] }\nwindows = ["season"]\nseason = { every = "P2D" }\n'
            '[boards."@.b"]\nwindows = ["season"]\nseason = { every = "P3D" }',
            "its season ends at another time",
        ),
        ('[webhooks.@]\nurl = "ftp://127.0.0.1/hook"', "url cannot be read"),
        ('[webhooks.@]\nurl_env = "NOT_SET_ANYWHERE"', "needs that variable"),
        ('[webhooks.@]\nurl = "http://127.0.0.1"\nsecret = "whsec_1"', "the server makes it"),
    ],
)
def test_one_fault_stops_the_whole_file(studio, tables, cause):
    assert cause in studio.is_refused(f"[boards.@]\n{tables}")


def test_every_change_that_a_board_with_scores_refuses_is_told_before_any_is_made(studio):
    text = '[boards.@]\ndecimals = 2\n[boards."@.2"]\ndecimals = 2\n[boards."@.3"]\ndecimals = 2'
    studio.applies(text)
    studio.score("@.2", "@.3")
    printed = studio.is_refused(text.replace("= 2", "= 1"))
    assert [line.split(": ")[0].strip() for line in printed.splitlines()[1:]] == [
        '[boards."@.2"]',
        '[boards."@.3"]',
        "Nothing was changed.",
    ]


def test_a_file_is_utf_8_whatever_the_locale(live, studio):
    Path("boards.toml").write_bytes(studio.own('\ufeff[boards.@]\r\ntitle = "Zoë"\r\n').encode())
    live.env["PYTHONIOENCODING"] = "ascii"
    for command, expected in ("apply boards.toml", rb'"Zo\xeb"'), ("rules", '"Zoë"'.encode()):
        with live.start(command, stdout=PIPE) as process:
            assert expected in process.stdout.read()
        assert process.returncode == 0


def test_json_may_not_give_a_board_twice(studio):
    assert "given twice" in studio.is_refused('{"boards": {"@": {}, "@": {"public": true}}}', file="a.json")


def test_a_prefix_that_matches_nothing_is_allowed_with_a_note(studio):
    assert "no board or family matches '@.x*'" in studio.applies('[boards.@]\nfrom = { boards = ["@.x*"] }')


@pytest.mark.parametrize(
    "change",
    ["decimals = 1", DAILY, f"decimals = 1\n{DAILY}", 'order = "asc"\ndecimals = 3'],
    ids=["the total first", "the sources first", "some of each", "all at once"],
)
def test_a_total_and_its_sources_change_in_an_order_that_the_server_takes(studio, change):
    totals = made_from("@", "@-sum"), made_from("@-sum", "@.*"), made_from("@-first", "@.1")
    text = "{0}\n".join([*totals, '[boards."@.*"]\nmost = 9\n{0}'])
    studio.applies(text.format(""))
    studio.score("@.1", "@.2")
    wait_until(lambda: studio.live.scores(studio.name) == [("ada", 2)])
    studio.applies(text.format(change))
    for name in "@", "@-sum", "@-first", "@.*", "@.1", "@.2":
        assert tomllib.loads(change).items() <= studio.board(name).items()


def test_a_total_has_the_seasons_of_its_sources(studio):
    source = '[boards."@.{}"]\nwindows = ["season"]\nseason = {{ every = "{}" }}\n'
    total = '[boards.@]\nwindows = ["season"]\nfrom = { boards = ["@.*"] }\n'
    studio.applies(total + source.format(1, "P7D") + source.format(2, "P7D"))
    studio.applies(total + source.format(1, "P9D") + source.format(2, "P9D"))
    assert studio.board("@")["season"] == studio.board("@.2")["season"]
    assert studio.board("@")["season"]["every"] == "P9D"


def test_a_new_source_joins_the_season_that_an_old_one_is_in(studio):
    studio.applies('[boards."@.1"]\nwindows = ["season"]')
    studio.call("POST", "boards/@.1/seasons", {"end": "S1"})
    studio.applies(made_from("@", "@.*") + 'windows = ["season"]\n[boards."@.2"]\nwindows = ["season"]')
    assert studio.call("GET", "boards/@.2/top")["period"] == "S2"


def test_a_familys_boards_follow_it_but_keep_what_is_their_own(studio):
    text = '[boards."@.*"]\nmost = 9\nmax_attempts = {}\n{}\n[boards."@.boss"]\nmax_attempts = 1'
    studio.applies(text.format(3, 'order = "asc"'))
    studio.score("@.1", "@.2")
    studio.call("PUT", "boards/@.2", {"title": "Two", "max_attempts": 9})
    assert "carried to 2 boards" in studio.applies(text.format(5, 'order = "asc"\npublic = true'))
    studio.applies(text.format(6, 'order = "asc"\npublic = true'), "--no-carry")
    assert studio.rules()["boards"] == {
        "@.*": {"most": 9, "public": True, "order": "asc", "max_attempts": 6},
        "@.1": {"max_attempts": 5},
        "@.2": {"title": "Two", "max_attempts": 9},
        "@.boss": {"max_attempts": 1},
    }


def test_lap_times_and_their_total_get_another_order_and_timezone_under_scores(studio):
    text = '[boards."@.lap-*"]\nmost = 9\n{0}\n[boards."@.total"]\nfrom.boards = ["@.lap-*"]\n{0}'
    studio.applies(text.format(DAILY))
    for score in 89, 62:
        studio.call("POST", "boards/@.lap-1/scores", {"player": "ada", "score": score})
    changed = text.format(f'{DAILY}\norder = "asc"\ntimezone = "Asia/Tokyo"')
    assert "--partial" in studio.is_refused(changed)
    studio.applies(changed, "--partial")
    assert [studio.board("@.lap-1")[field] for field in ("order", "timezone")] == ["asc", "Asia/Tokyo"]


def test_a_board_that_cannot_follow_its_family_is_named(studio):
    studio.applies('[boards."@.*"]\nmost = 9\ndecimals = 2')
    studio.score("@.1")
    printed = studio.is_refused('[boards."@.*"]\nmost = 9')
    assert "carried to @.1: decimals" in printed and "--no-carry" in printed


def test_a_board_that_is_made_during_a_run_follows_its_family_too(studio, monkeypatch):
    async def after_a_score(client, plan):
        studio.score("@.1")
        await carry_out(client, plan)

    studio.applies('[boards."@.*"]\nmost = 9')
    carry_out = writing.carry_out
    monkeypatch.setattr(writing, "carry_out", after_a_score)
    studio.applies('[boards."@.*"]\nmost = 9\npublic = true')
    assert studio.board("@.1")["public"]


def test_a_webhooks_address_and_secret_are_never_printed(studio, server):
    text = '[webhooks.@]\nurl_env = "HOOK"\ntypes = ["score.held"]\nboards = ["@"]'
    printed = studio.applies(text, HOOK=f"{server.url}/first-password")
    secret = studio.live(studio.own("webhook secret @")).strip()
    printed += studio.applies(text, HOOK=f"{server.url}/second-password")
    printed += studio.applies(text.replace("score.held", "board.frozen"))
    assert "url: (hidden) → (hidden)" in printed and "HOOK is not set, so it keeps its address" in printed
    Path("all.toml").write_text(studio.live("rules"))
    assert studio.live("apply all.toml --check").endswith(NOTHING)
    printed += Path("all.toml").read_text()
    assert "password" not in printed and secret not in printed
    (hook,) = studio.call("GET", "webhooks")["webhooks"]
    assert (hook["url"], hook["types"]) == (f"{server.url}/second-password", ["board.frozen"])
    assert studio.live(studio.own(f"webhook set @ {server.url}")).strip() == secret
    studio.call("DELETE", "webhooks/@")


def test_a_hosts_token_prints_and_applies_what_it_reaches(studio):
    studio.applies('[boards.@]\npublic = true\n[boards."@.own"]')
    token = studio.call("POST", "tokens", {"role": "host", "boards": ["@.*"], "ttl": 600})["token"]
    assert studio.live("rules", LIVE_API_KEY=token) == studio.own('[boards."@.own"]\n')
    assert "does not reach" in studio.is_refused('[boards."@.new"]\n[boards.@]', LIVE_API_KEY=token)
    studio.applies('[boards."@.new"]', LIVE_API_KEY=token)


def test_what_show_prints_is_taken_by_set_and_families_are_listed(live, studio):
    studio.applies(GAME)
    before = studio.rules()
    for name in map(studio.own, before["boards"]):
        live(f"board set '{name}' --rules '{live(f'board show {name} --json')}'")
    assert studio.rules() == before
    assert studio.own("@.level-*") in live("board list")
    listed = {board["board"]: board for board in json.loads(live("board list --json"))}
    assert listed[studio.own("@.level-*")]["most"] == 50
