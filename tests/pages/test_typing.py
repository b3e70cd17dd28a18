"""Scores as people type them and rosters as people paste them."""

from tests.pages.browser import ON_ONE_LOOP

pytestmark = ON_ONE_LOOP

READ_SCORES = """async (cases) => {
    const { readScore } = await import("/static/host/typed-score.js");
    return cases.map(([typed, format, decimals]) => {
        try {
            return [typed, format, decimals, readScore(typed, { format, decimals })];
        } catch (error) {
            return [typed, format, decimals, error.choices];
        }
    });
}"""
READ_ROSTERS = """async (texts) => {
    const { guessLayout, readRoster } = await import("/static/host/pasted-roster.js");
    const names = text => readRoster(guessLayout(text)).players.map(player => player.name);
    return Object.fromEntries(texts.map(text => [text, names(text)]));
}"""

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
    ["1,234", "number", 3, [1234, 1.234]],
    ["1.5", "number", 0, []],
    ["12o", "number", 0, []],
    ["1e3", "number", 0, []],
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
    "Lovelace, Ada\nHopper, Grace": ["Lovelace, Ada", "Hopper, Grace"],
    "50 Cent\n007": ["50 Cent", "007"],
    "id,name\n1,Sam\n2,Sam": ["Sam", "Sam"],
}


async def test_a_score_is_read_as_meant_or_refused_with_its_meanings(visit):
    page = await visit("/host")
    assert await page.evaluate(READ_SCORES, SCORES) == SCORES


async def test_the_typists_own_decimal_mark_settles_three_digits(visit):
    cases = [["1,234", "number", 3, 1.234], ["1.234", "number", 3, [1234, 1.234]]]
    page = await visit("/host", locale="de-DE")
    assert await page.evaluate(READ_SCORES, cases) == cases


async def test_a_roster_gives_the_same_names_however_it_is_pasted(visit):
    page = await visit("/host")
    assert await page.evaluate(READ_ROSTERS, list(ROSTERS)) == ROSTERS
