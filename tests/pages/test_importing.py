"""Results files in the console."""

import pytest
from playwright.async_api import expect
from python_calamine import CalamineWorkbook

from tests.pages import browser
from tests.pages.browser import becomes, shows
from tests.pages.console import agree_to_questions, lose_answers, open_tab, press
from tests.pages.events import Event, is_in

pytestmark = browser.ON_ONE_LOOP

STANDINGS = "[aria-label=Standings]"
FIRST = "Pos,Name,Points\n1,Eva,9\n2,Gsu,7\n3,Ida,5"
CORRECTED = "Pos,Name,Points\n1,Gus,7\n2,Ida,6\nDSQ,Eva,9"


async def paste(page, text, previewed):
    await page.get_by_label("Paste results").fill(text)
    await settled(page, previewed)


async def settled(page, previewed):
    await expect(page.locator(".preview[aria-busy=false]")).to_contain_text(previewed)


async def import_(page, said):
    await press(page, "Import results")
    await expect(page.locator("#toast")).to_have_text(said)


async def players_on(arena):
    return [entry["player"] for entry in (await arena.call("GET", "/top"))["entries"]]


async def test_a_corrected_file_replaces_the_first_and_can_be_undone(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="results"))
    agree_to_questions(page)
    await paste(page, FIRST, "All are added, as new players.")
    await expect(page.get_by_label("Earlier imports")).to_be_hidden()
    await import_(page, "3 results imported.")

    await paste(page, CORRECTED, "Removed (2)")
    await expect(page.get_by_label("Earlier imports")).to_have_value("replace")
    for heading, chips in {
        "Removed": ["Eva 9", "Gsu 7"],
        "Changed": ["Ida 5 → 6"],
        "New players": ["Gus"],
    }.items():
        await expect(page.get_by_label(heading, exact=True).locator("li")).to_have_text(chips)
    await page.get_by_label("Earlier imports").select_option("add")
    await settled(page, "Removed (1)")
    await page.get_by_label("Earlier imports").select_option("replace")
    await settled(page, "Removed (2)")
    await import_(page, "2 results imported, 2 removed.")
    await shows(page, ["1 Gus 7", "2 Ida 6"], STANDINGS)

    await page.reload()
    await press(page, "Undo the import of 2 results")
    await shows(page, ["1 Eva 9", "2 Gsu 7", "3 Ida 5"], STANDINGS)


async def test_an_import_that_is_pressed_again_after_a_lost_answer_is_one_import(visit, arena):
    await arena.create(keep="sum")
    page = await visit(await arena.console(tab="results"))
    await paste(page, FIRST, "3 results to import")
    await lose_answers(page, "/import")
    await press(page, "Import results")
    await expect(page.get_by_role("alert")).to_contain_text("did not answer")
    await page.unroute_all()
    await import_(page, "3 results imported.")
    await shows(page, ["1 Eva 9", "2 Gsu 7", "3 Ida 5"], STANDINGS)
    assert len((await arena.call("GET", "/imports"))["imports"]) == 1


async def test_a_file_is_imported_by_pointing_at_its_columns(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="results"))
    await paste(page, "Eva;Bats;2.\nGus;Cats;1.", "Which column holds the players?")
    await expect(page.get_by_label("The file's first rows")).to_contain_text("Bats")
    await page.locator(".preview .question").first.get_by_role("button", name="Column 2").click()
    await expect(page.get_by_label("Name from", exact=True)).to_have_value("Column 2")
    await press(page, "Take my answers back")
    await settled(page, "Which column holds the players?")
    await page.get_by_text("Use other columns").click()
    await page.get_by_label("Name from", exact=True).select_option("Column 1")
    await expect(page.get_by_text("Which column holds the players?")).to_be_hidden()
    await page.get_by_label("Place from").select_option("Column 3")
    await press(page, "By the file's places")
    await settled(page, "2 results to import")
    await import_(page, "2 results imported.")
    await shows(page, ["1 Gus 2", "2 Eva 1"], STANDINGS)


@pytest.fixture
def cup(api, board):
    return Event(api, board)


async def test_an_import_goes_to_the_round_that_is_chosen_and_outlasts_a_new_round(visit, cup):
    await cup.begin()
    await cup.start_round(2)
    page = await visit(await cup.console(tab="results"))
    await is_in(page, "Round 2")
    await page.get_by_label("Results of").select_option(label="Round 1")
    await paste(page, FIRST, "3 results to import")
    await import_(page, "3 results imported.")
    assert [await players_on(cup.round(number)) for number in (1, 2)] == [["Eva", "Gsu", "Ida"], []]

    await page.get_by_label("Results of").select_option(label="Round 2")
    await paste(page, "Name,Points\nIda,4", "1 result to import")
    await cup.start_round(3)
    await is_in(page, "Round 3")
    await expect(page.get_by_label("Paste results")).to_be_focused()
    await open_tab(page, "Settings")
    await open_tab(page, "Results")
    await settled(page, "1 result to import")
    await import_(page, "1 result imported.")
    await becomes(lambda: players_on(cup.round(2)), ["Ida"])
    assert await players_on(cup.round(3)) == []


async def test_a_workbook_is_downloaded_with_the_bibs(visit, arena):
    await arena.create()
    await arena.submit(*({"player": bib, "name": "Sam Lee", "score": int(bib)} for bib in ("7", "12")))
    page = await visit(await arena.console(tab="results"))
    async with page.expect_download() as saving:
        await press(page, "Download for Excel")
    download = await saving.value
    assert download.suggested_filename == f"{arena.name}-results.xlsx"
    with (await download.path()).open("rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1:] == [[1, "12", "Sam Lee", 12], [2, "7", "Sam Lee", 7]]


async def test_a_preview_tells_namesakes_apart(visit, arena):
    await arena.create()
    await arena.call("POST", "/players", [{"player": bib, "name": "Sam Lee"} for bib in ("3", "4")])
    await arena.call("POST", "/scores", [{"player": bib, "score": 5} for bib in ("3", "4")])
    page = await visit(await arena.console(tab="results"))
    await expect(page.get_by_role("table", name="Standings")).to_contain_text("Sam Lee (4)")
    await paste(page, "Bib,Name,Score\n3,Sam Lee,5\n4,Sam Lee,6", "Sam Lee (4) 5 → 6")
