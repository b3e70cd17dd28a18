"""Finding, telling apart and removing players, importing files, and looking back at past standings."""

import csv

from playwright.async_api import expect

from tests.pages.browser import ON_ONE_LOOP, Arena, shows
from tests.pages.console import ROSTER, agree_to_questions, enter_score, open_tab, press

pytestmark = ON_ONE_LOOP


async def test_namesakes_the_nameless_the_banned_and_the_mistaken(visit, arena):
    await arena.create()
    sams = [{"player": bib, "name": "Sam Lee"} for bib in ("12", "47")]
    await arena.call("POST", "/players", [*sams, *ROSTER])
    await arena.score(nameless=1)
    await arena.call("POST", "/bans", {"player": "g"})
    page = await visit(await arena.console())
    await expect(page.locator(".choice")).to_have_text(["Ada", "nameless", "Sam Lee (12)", "Sam Lee (47)"])

    search = page.get_by_label("Player", exact=True)
    await search.fill("grace")
    await expect(page.locator(".choices")).to_contain_text("Grace is banned.")
    await search.fill("sam lee")
    await search.press("Enter")
    await enter_score(page, "Sam Lee (47)", "5")
    assert (await arena.call("GET", "/rank", player="47"))["score"] == 5
    await expect(page.locator("[data-action]")).to_contain_text(["Sam Lee (47)", "banned"])
    await expect(page.locator("[data-action=rename]")).to_have_count(0)

    await shows(page, ["1 Sam Lee (47) 5", "2 nameless 1"], ".standings")

    await open_tab(page, "Players")
    await page.get_by_label("Paste the roster").fill("Lovelace, Ada\nHopper, Grace")
    await press(page, "Inside names")
    await expect(page.locator(".chips li")).to_have_text(["Lovelace, Ada", "Hopper, Grace"])
    agree_to_questions(page)
    await press(page, "Ada")
    await press(page, "Remove")
    await expect(page.locator(".choice")).to_have_count(4)
    await open_tab(page, "Overlay")
    await page.get_by_label("Layout").select_option("One player")
    players = ["Whoever leads", "Grace", "nameless", "Sam Lee (12)", "Sam Lee (47)"]
    await expect(page.get_by_label("Player", exact=True).locator("option")).to_have_text(players)


async def test_a_long_roster_says_how_much_is_shown_and_all_of_it_can_be_found(visit, arena):
    await arena.create()
    await arena.call("POST", "/players", [{"player": f"{i:04}", "name": f"Runner {i}"} for i in range(5200)])
    page = await visit(await arena.console("submitter"))
    await expect(page.get_by_text("Showing 60 of 5,200 players.")).to_be_visible()
    await press(page, "Show more")
    await expect(page.locator(".choice")).to_have_count(240)
    await page.get_by_label("Player", exact=True).fill("5199")
    await expect(page.locator(".choice")).to_have_text(["Runner 5199"])


async def test_results_are_imported_only_once_the_preview_is_settled(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="results"))
    rows = b"Name,Kills,Gold\nAda,3,900\nBo,7,100\nCy,many,5\n"
    await page.get_by_label("Or choose a file").set_input_files(
        {"name": "final.csv", "mimeType": "text/csv", "buffer": rows}
    )
    await press(page, "Gold")
    await expect(page.locator(".sample tr")).to_have_text(["PlayerScore", "Ada900", "Bo100", "Cy5"])
    await expect(page.get_by_label("Name from").or_(page.get_by_label("Id from")).first).to_have_value("Name")
    await page.get_by_label("Score from").select_option("Kills")
    await expect(page.get_by_text("1 row cannot be read")).to_be_visible()
    await press(page, "Import results")
    await expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    assert (await arena.call("GET", "/top"))["total"] == 0
    await page.get_by_label("Go on without them").check()
    await expect(page.locator(".preview")).to_have_attribute("aria-busy", "false")
    await press(page, "Import results")
    await shows(page, ["1 Bo 7", "2 Ada 3"], "[aria-label=Standings]")


async def test_a_host_starts_seasons_ends_one_and_downloads_it(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="settings"))
    agree_to_questions(page)
    await page.get_by_text("Clock and attempts").click()
    await page.get_by_label("Standings start again").select_option("With each season")
    await press(page, "Save settings")
    await expect(page.locator("#toast")).to_have_text("Settings saved.")
    await arena.submit(ROSTER[0] | {"score": 5, "groups": ["Red"]}, ROSTER[1] | {"score": 7})
    await open_tab(page, "Results")
    await press(page, "End Season 1")
    await expect(page.get_by_role("button", name="End Season 2")).to_be_visible()
    await arena.score(a=1)
    await shows(page, ["1 Ada 1"], "[aria-label=Standings]")

    await page.get_by_label("Standings of").select_option("S1")
    await shows(page, ["1 Grace 7", "2 Ada 5"], ".scrolling")
    await page.get_by_label("Group", exact=True).select_option("Red")
    await shows(page, ["1 Ada 5"], ".scrolling")
    async with page.expect_download() as saving:
        await press(page, "Download results")
    download = await saving.value
    assert download.suggested_filename == f"{arena.name}-S1-Red-results.csv"
    with (await download.path()).open(encoding="utf-8-sig", newline="") as file:
        assert [(row["name"], row["score"]) for row in csv.DictReader(file)] == [("Ada", "5")]


async def test_the_clubs_of_a_pasted_roster_are_groups(visit, arena):
    await arena.create()
    page = await visit(await arena.console(tab="players"))
    await page.get_by_label("Paste the roster").fill("Name,Club\nAda,Red\nBo,Blue")
    await expect(page.get_by_text("2 players to add")).to_be_visible()
    await press(page, "Add players")
    await expect(page.locator(".choice")).to_have_count(2)
    await arena.score(Ada=1, Bo=2)
    assert [entry["player"] for entry in (await arena.call("GET", "/top", group="Red"))["entries"]] == ["Ada"]


async def test_a_familys_ban_is_lifted_on_the_family_by_a_host_who_reaches_it(visit, arena):
    family = Arena(arena.api, f"{arena.name}*")
    await arena.create()
    await arena.submit(ROSTER[0] | {"score": 5})
    await family.call("POST", "/bans", {"player": "a"})
    page = await visit(await arena.console(tab="players"))
    await press(page, "Ada banned")
    await press(page, "Unban")
    await expect(page.get_by_role("dialog")).to_contain_text("banned on more boards than your link reaches")

    token = (await family.token("host"))["token"]
    page = await visit(f"/host?board={arena.name}&tab=players#token={token}")
    agree_to_questions(page)
    await press(page, "Ada banned")
    await press(page, "Unban")
    await shows(page, ["1 Ada 5"], ".standings")
