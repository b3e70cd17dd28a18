"""Scores as people type them and rosters as people paste them, read by the server for the console."""

import pytest
from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, PHONE, shows
from tests.pages.console import ROSTER, press, type_score

pytestmark = ON_ONE_LOOP

# A list stands for a refusal, and holds the meanings that are offered.
SCORES = [
    [" 1200 ", "number", 0, 1200],
    ["1,200", "number", 0, 1200],
    ["1.200", "number", 0, 1200],
    ["1\u202f200", "number", 0, 1200],
    ["1’200", "number", 0, 1200],
    ["12,34,567", "number", 0, 1234567],
    ["１２", "number", 0, 12],
    ["١٢", "number", 0, 12],
    ["−5", "number", 0, -5],
    ["17.0", "number", 0, 17],
    ["12,5", "number", 1, 12.5],
    ["1.234,5", "number", 1, 1234.5],
    ["1,234.5", "number", 1, 1234.5],
    ["1.234", "number", 3, 1.234],
    ["1,234", "number", 3, [1.234, 1234]],
    ["1.5", "number", 0, []],
    ["12o", "number", 0, []],
    ["", "number", 0, []],
    ["9007199254740993", "number", 0, []],
    ["1:23.456", "time", 3, 83.456],
    ["1:23,456", "time", 3, 83.456],
    ["1.23.456", "time", 3, 83.456],
    ["1'23\"456", "time", 3, 83.456],
    ["1m 23.4s", "time", 3, 83.4],
    ["83.456", "time", 3, 83.456],
    ["1:02:03", "time", 0, 3723],
    ["1.23", "time", 0, 83],
    ["1:23:45", "time", 2, [83.45, 5025]],
    ["1:75", "time", 0, []],
]
BOTH = ["Ada Lovelace", "Grace Hopper"]
ROSTERS = {
    "\ufeffAda  Lovelace \r\n\r\nGrace\u00a0Hopper\r\n": BOTH,
    "Players:\n1. Ada Lovelace\n2) Grace Hopper": BOTH,
    "• Ada Lovelace\n- Grace Hopper\nada lovelace": BOTH,
    "Ada Lovelace, Grace Hopper": BOTH,
    "Ada Lovelace,\nGrace Hopper,": BOTH,
    "Ada Lovelace <ada@example.org>; Grace Hopper <grace@example.org>": BOTH,
    "7\tAda Lovelace\tada@example.org\n8\tGrace Hopper\tgrace@example.org": BOTH,
    "Spring Cup;;\nTeam;First name;Last name\nRed;Ada;Lovelace\nBlue;Grace;Hopper": BOTH,
    "rank,player,name,score\n1,p1,Ada Lovelace,5\n2,p2,Grace Hopper,4": BOTH,
    'Name,Club\n"Lovelace, Ada",A\n"Grace ""Amazing"" Hopper",B': ["Lovelace, Ada", 'Grace "Amazing" Hopper'],
    "No.\tRunner\tClub\n7\tAda Lovelace\tRed\n8\tGrace Hopper\tBlue": BOTH,
    "Forename,Surname\nAda,Lovelace\nGrace,Hopper": BOTH,
    "Athlete\nAda Lovelace\nGrace Hopper": BOTH,
    "50 Cent\n007": ["50 Cent", "007"],
    "id,name\n1,Sam\n2,Sam": ["Sam", "Sam"],
}


async def meanings(arena, typed):
    answer = await arena.api.post(f"/v1/boards/{arena.name}/typed-score", json={"text": typed})
    values = [] if answer.status_code == 422 else answer.json()["values"]
    return values[0] if len(values) == 1 else sorted(values)


async def test_a_score_is_read_as_meant_or_refused_with_its_meanings(arena):
    read = []
    for typed, kind, decimals, _ in SCORES:
        await arena.create(format=kind, decimals=decimals)
        read.append([typed, kind, decimals, await meanings(arena, typed)])
    assert read == SCORES


async def test_the_typists_own_decimal_mark_settles_three_digits_or_they_are_asked(visit, arena):
    await arena.create(decimals=3)
    await arena.call("POST", "/players", ROSTER)
    page = await visit(await arena.console("submitter"), locale="de-DE", **PHONE)
    await type_score(page, "Ada", "1,234")
    await shows(page, ["1 Ada 1,234"], ".standings")
    await type_score(page, "Grace", "1.234")
    await expect(page.get_by_role("alert")).to_contain_text("could mean")
    await press(page, "1.234,000")
    await press(page, "Save score")
    await shows(page, ["1 Grace 1.234,000", "2 Ada 1,234"], ".standings")


@pytest.mark.parametrize("pasted", ROSTERS)
async def test_a_roster_gives_the_same_names_however_it_is_pasted(arena, pasted):
    await arena.create()
    query = {"roster": True, "preview": True}
    answer = await arena.api.post(f"/v1/boards/{arena.name}/import", content=pasted.encode(), params=query)
    assert [row.get("name", row["player"]) for row in answer.json()["sample"]] == ROSTERS[pasted]
