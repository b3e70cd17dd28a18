"""Exports of every group, and downloads that match the screen."""

import csv
import io
import json
import zipfile
from datetime import timedelta

import pytest
from python_calamine import CalamineWorkbook

from tests.api.caller import eventually, ladder, refused, unique

LEAGUE = {"size": 3, "tiers": ["bronze", "=gold"], "promote": 1, "relegate": 1}


async def cells(board, **query):
    return [*csv.reader(io.StringIO((await board.export("csv", **query))[1:], newline=""))]


async def workbook(board, **query):
    params = query | {"format": "xlsx"}
    return (await board.caller.request("GET", f"{board.path}/export", params=params)).content


def sheet_of(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


async def groups(board, *fields, **query):
    lines = (await board.export("jsonl", groups="all", **query)).splitlines()
    return [tuple(map(json.loads(line).get, fields)) for line in lines]


async def test_all_groups_have_the_tiers_and_the_moves_that_are_made(admin):
    board = await admin.create(windows=["season"], grace="PT0S", league=LEAGUE)
    for player, score in ladder(4).items():
        await board.submit(player, score, groups=["=eu"] * (score < 3))
    await board.post("seasons", {"end": "S1"})
    fields = "group", "rank", "player", "tier", "move"
    expected = [
        ("=eu", 1, "p3", None, None),
        ("=eu", 2, "p4", None, None),
        ("league/bronze/1", 1, "p1", "bronze", "promote"),
        ("league/bronze/1", 2, "p2", "bronze", "stay"),
        ("league/bronze/1", 3, "p3", "bronze", "stay"),
        ("league/bronze/2", 1, "p4", "bronze", "promote"),
    ]
    assert await groups(board, *fields, period="S1") == expected

    await board.submit("p1", 1)  # That closes the cohort, so removing its winner promotes nobody else.
    await board.delete("players", player="p1", period="S1")
    assert (await groups(board, *fields, period="S1"))[2] == ("league/bronze/1", 2, "p2", "bronze", "stay")
    heading, first, *_ = await cells(board, groups="all", period="S1")
    assert (heading[-3:], first[-3:]) == (["group", "tier", "move"], ["'=eu", "", ""])
    with refused(422, "invalid", "groups", "one or the other"):
        await board.export("csv", groups="all", group="=eu")


async def test_a_long_export_of_groups_starts_the_ranks_again_in_each(anywhere):
    board = await anywhere.create(ties="shared")
    items = [{"player": n, "score": n // 9, "groups": [f"g{n % 3}"]} for n in range(2100)]
    await board.post("scores", items)
    expected = [
        (group, entry["rank"], entry["player"])
        for group in ("g0", "g1", "g2")
        for entry in await board.entries(group=group)
    ]
    assert await groups(board, "group", "rank", "player") == expected


async def test_a_frozen_board_shows_viewers_the_groups_and_moves_from_before(admin):
    board = await admin.create(windows=["season"], league=LEAGUE)
    await board.fill({"ada": 2, "bo": 1})
    viewer = await board.seen_by("viewer")
    before = await groups(viewer, "player", "move")
    await board.post("freeze")
    await board.submit("bo", 9)
    await board.post("seasons", {"end": "S1"})
    await board.submit("bo", 1)
    assert await groups(viewer, "player", "move", period="S1") == before
    assert await groups(board, "player", "move", period="S1") == [("bo", "promote"), ("ada", "stay")]


async def test_a_download_has_times_as_shown_and_no_name_that_the_host_replaced(admin):
    subscores = [
        {"name": "pit", "order": "asc", "format": "time", "decimals": 1},
        {"name": "kg", "decimals": 2},
    ]
    board = await admin.create(order="asc", format="time", decimals=3, subscores=subscores)
    await board.submit("Rude", 81.5, name="Rude", subscores=[3600, 1234.5], meta={"by": "Rude"})
    await board.submit("=bo", 90)
    await board.post("players", [{"player": "Rude", "name": "Guest 7"}])
    assert await cells(board, shown=True) == [
        ["rank", "name", "score", "pit", "kg"],
        ["1", "Guest 7", "1:21.500", "1:00:00.0", "1234.50"],
        ["2", "'=bo", "1:30.000", "", "0.00"],
    ]
    assert (await cells(board))[1][:4] == ["1", "Rude", "Guest 7", "81.5"]
    with refused(422, "invalid", "shown", "csv"):
        await board.export("jsonl", shown=True)


async def test_a_download_of_a_total_has_a_column_for_each_round(admin):
    name = unique("cup")
    first, second = await admin.create(f"{name}-1", title="=Heats"), await admin.create(f"{name}-2")
    await first.fill({"ada": 2, "bo": 1})
    await second.fill({"bo": 1})
    cup = await admin.create(name, **{"from": {"boards": [f"{name}-*"], "points": [25, 18], "best": 1}})
    expected = [
        ["rank", "name", "score", "'=Heats", second.name],
        ["1", "bo", "25", "18 (dropped)", "25"],
        ["2", "ada", "25", "25", ""],
    ]
    await eventually(lambda: cells(cup, shown=True), expected)
    heading, bo, _ = await cells(cup)
    assert (heading[-2:], bo[-2:]) == ([first.name, second.name], ["18 (dropped)", "25"])


async def test_a_download_has_the_bibs_and_tells_namesakes_apart(admin):
    board = await admin.create()
    names = {"007": "Sam Lee", "sam@example.org": "Sam Lee", "F12": "Ada", "Rude": "Bo", "9": None}
    for score, (player, name) in enumerate(names.items()):
        await board.submit(player, -score, name=name)
    expected = [
        ["bib", "name"],
        ["007", "Sam Lee"],
        ["sam@example.org", "Sam Lee"],
        ["F12", "Ada"],
        ["", "Bo"],
        ["", "9"],
    ]
    assert [row[1:3] for row in await cells(board, shown=True)] == expected
    assert [row[1:3] for row in sheet_of(await workbook(board, shown=True))] == expected


async def test_a_workbook_has_real_times_and_numbers_and_text_that_stays_text(admin):
    board = await admin.create(
        order="asc", format="time", decimals=3, subscores=[{"name": "=kg", "decimals": 2}]
    )
    names = ["=1+1", "<r><t>x</t></r>", "{=SUM(1)}", "https://example.org", "007", "_x0041_ & <b>"]
    for number, name in enumerate(names):
        await board.submit(name, (83_456 + number) / 1000, name=name, subscores=[-1.5])
    content = await workbook(board, shown=True)
    assert sheet_of(content) == [
        ["rank", "name", "score", "=kg"],
        *([n + 1, name, timedelta(milliseconds=83_456 + n), -1.5] for n, name in enumerate(names)),
    ]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")
        assert b'"[m]:ss.000"' in archive.read("xl/styles.xml")


@pytest.mark.parametrize(
    ("rules", "score", "text"),
    [
        ({}, 2**53 - 1, "9007199254740991"),
        ({"format": "time"}, -5, "-0:05"),
        ({"format": "time", "decimals": 4}, 83.4567, "1:23.4567"),
    ],
)
async def test_a_score_that_a_spreadsheet_would_spoil_is_text_in_a_workbook(admin, rules, score, text):
    board = await admin.create(**rules)
    await board.submit("a", score)
    assert sheet_of(await workbook(board))[1][3] == text


async def test_a_long_workbook_has_every_row(admin):
    board = await admin.create()
    await board.fill({f"p{n}": n for n in range(2100)})
    assert [row[3] for row in sheet_of(await workbook(board))] == ["score", *range(2099, -1, -1)]
