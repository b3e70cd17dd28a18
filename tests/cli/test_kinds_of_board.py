"""The command line on banded boards, boards made from boards, leagues and families."""

import csv
import json
from pathlib import Path

from tests.cli.test_commands import words
from tests.support.waiting import wait_until


def shown(live, board):
    return json.loads(live(f"board show {board} --json"))


def test_options_set_parts_of_a_field_and_keep_the_rest(live, board):
    Path("logo.svg").write_text("<svg/>")
    printed = live(
        f"board set {board} --logo logo.svg --no-history --open-groups 'de, fr' --guest-limit 50 "
        "--name-max 20 --notify-top 3"
    )
    assert ["logo", "image/svg+xml"] in words(printed) and ["history", "false"] in words(printed)
    live(f"board set {board} --name-deny 'admin,the host' --unset notify --unset history")
    expected = {
        "logo": "data:image/svg+xml;base64,PHN2Zy8+",
        "open_groups": ["de", "fr"],
        "guest_limit": 50,
        "names": {"max": 20, "deny": ["admin", "the host"]},
        "notify": None,
        "history": True,
    }
    assert expected.items() <= shown(live, board).items()
    Path("logo.bmp").write_text("BM")
    assert ".png" in live.run(f"board set {board} --logo logo.bmp", 2).stderr
    assert "25,18,15" in live.run(f"board set {board} --points many", 2).stderr


def test_an_estimated_rank_is_marked_and_has_its_percentile(live, http, board):
    live(f"board set {board} --exact-top 100")
    http.post(f"/v1/boards/{board}/scores", json=[{"player": f"p{n}", "score": -n} for n in range(1, 1001)])
    wait_until(lambda: "≈" in live(f"rank {board} p500"))
    for command in (f"rank {board} p500", f"top {board} --around p500"):
        row = words(live(command))[-1]
        assert any(cell.startswith("≈") for cell in row) and "(top" in row and "-500" in row
    assert words(live(f"rank {board} p7"))[-1] == [board, "all", "-7", "7", "1,000"]


def test_a_family_feeds_a_cup_with_a_column_for_each_round(live, board):
    live(f"board set '{board}.*' --order asc --format time --most 3")
    for round_, player, time in [
        (1, "ada", "1:01"),
        (1, "bo", "1:02"),
        (2, "ada", "2:02"),
        (2, "bo", "2:01"),
    ]:
        live(f"submit {board}.{round_} {player} {time}")
    live(f"submit {board}.3 ada 59")
    assert shown(live, f"{board}.*")["most"] == 3
    live(f"board set {board} --from '{board}.*' --points 25,18")
    live(f"board set {board} --best 2 --current {board}.3")
    wait_until(lambda: live.scores(board) == [("ada", 50), ("bo", 43)])

    table = words(live(f"top {board}"))
    assert table[1][3:6] == [f"{board}.1", f"{board}.2", f"{board}.3"]
    assert table[3][:6] == ["1", "ada", "50", "25", "(18)", "25"]
    assert [row[1] for row in words(live(f"parts {board} ada"))[2:]] == ["25", "(18)", "25"]
    ranks = words(live(f"rank '{board}.*' bo"))[2:]
    assert ranks[:2] == [[f"{board}.1", "all", "1:02", "2", "2"], [f"{board}.2", "all", "2:01", "1", "2"]]


def test_a_penalty_is_given_listed_among_the_parts_and_withdrawn(live, board):
    live(f"board set '{board}.*' --most 2")
    live(f"submit {board}.1 ada 10")
    live(f"submit {board}.2 bo 10")
    live(f"board set {board} --from '{board}.*' --missing 1")
    id = live(f"adjust {board} ada -5 Late").split()[-1]
    wait_until(lambda: live.scores(board) == [("bo", 11), ("ada", 6)])
    assert words(live(f"parts {board} ada"))[2:] == [
        [board, "-5", "Late", id],
        [f"{board}.1", "10"],
        [f"{board}.2", "1", "missed"],
    ]
    assert "reason" in live.run(f"adjust {board} ada -5", 2).stderr
    assert live(f"adjust {board} --withdraw {id}") == "Withdrew -5 for ada in all.\n"
    wait_until(lambda: live.scores(board) == [("ada", 11), ("bo", 11)])


def test_a_league_its_members_and_their_export(live, board):
    ada = f"{board}-ada"
    live(f"board set {board} --keep sum --windows season --tiers low,high --cohort-size 2 --promote 1")
    assert live(f"members {board} {ada} cy --group owls") == "2 players now in owls.\n"
    live(f"members {board} cy --leave")
    for player, amount in ((ada, 1), ("bo", 2), ("cy", 3)):
        answer = live(f"submit {board} {player} {amount}")
    assert answer.endswith("rank 1, promote\n")
    assert live.scores(board, "--group owls") == [(ada, 1)]
    assert live.scores(board, f"--cohort-of {ada}") == [("bo", 2), (ada, 1)]
    assert live(f"league {board} {ada}").endswith("rank 2, stay\n")
    assert live(f"league {board} nobody") == "nobody is in no cohort. Their tier is low.\n"

    live(f"rename {ada} Ada")
    assert live.entries(board)[-1]["name"] == "Ada"
    rows = [*csv.DictReader(live(f"export {board} --groups all").removeprefix("\ufeff").splitlines())]
    assert sorted(row["player"] for row in rows if row["tier"] == "low") == sorted([ada, "bo", "cy"])
    assert [row["player"] for row in rows if row["group"] == "owls"] == [ada]


def test_a_league_is_tuned_and_given_a_clock_by_options(live, board):
    live(f"board set {board} --windows weekly --tiers wood,bronze,gold --cohort-size 30 --promote 10,5,0")
    live(f"submit {board} ada 1")
    assert shown(live, board)["league"]["promote"] == [10, 5, 0]
    live(
        f"board set {board} --tiers bronze,gold --merge-tier wood=bronze --promote 3 --min-score 10 "
        "--closes-at 2100-01-01T00:00:00Z --grace PT1M --max-attempts 3"
    )
    fields = shown(live, board)
    assert {"promote": 3, "min_score": 10, "merged": {"wood": "bronze"}}.items() <= fields["league"].items()
    assert (fields["closes_at"], fields["grace"], fields["max_attempts"]) == (
        "2100-01-01T00:00:00Z",
        "PT1M",
        3,
    )
    assert live(f"league {board} bo") == "bo is in no cohort. Their tier is wood.\n"
    assert "next seat in gold" in live(f"league {board} ada --set-tier gold")
    assert "next seat" not in live(f"league {board} ada --set-tier ''")
    assert "wood=bronze" in live.run(f"board set {board} --merge-tier wood", 2).stderr


def test_a_change_is_carried_to_a_familys_boards_and_the_unfit_are_named(live, board):
    live(f"board set '{board}.*' --most 3")
    live(f"board set {board}.fine --decimals 3")
    live(f"submit {board}.fine ada 1")
    live(f"submit {board}.whole ada 1")
    assert f"{board}.fine: decimals is 1" in live.fails(f"board set '{board}.*' --decimals 1 --carry")
    assert [shown(live, f"{board}.{name}")["decimals"] for name in ("*", "whole", "fine")] == [1, 1, 3]


def test_options_say_how_a_total_counts_its_parts(live, board):
    live(f"board set {board} --from '{board}.*' --points place --order asc --drop 1 --missing last")
    assert "from.split" in live.fails(f"board set {board} --split")
    live(f"board set {board} --missing 99 --no-split --tiebreak none")
    rule = {"boards": [f"{board}.*"], "points": "place", "drop": 1, "missing": 99, "tiebreak": []}
    assert shown(live, board)["from"] == rule
    live(f"board set {board}-form --from '{board}-day*' --last 7")
    live(f"board set {board}-clans --from '{board}.*' --by group --from-groups 'clan-*'")
    assert shown(live, f"{board}-form")["from"]["last"] == 7
    assert shown(live, f"{board}-clans")["from"]["groups"] == ["clan-*"]
