"""The routes that the console uses."""

import json

import pytest

from live.importing.operations import MAX_ROWS

RACE = "Pos,Runner,Club,Time,Chip\n1,Ann,Red,18:40,18:01\n2,Ben,Blue,18:02,18:02\n,Cat,Red,DNF,\n"


@pytest.fixture
async def url(api, board):
    (await api.put(f"/v1/boards/{board}", json={"order": "asc", "format": "time"})).raise_for_status()
    return f"/v1/boards/{board}"


async def ranking(api, url, **scope):
    entries = (await api.get(f"{url}/top", params=scope)).json()["entries"]
    return [(entry["player"], entry["name"], entry["score"]) for entry in entries]


async def test_a_file_is_written_only_once_its_questions_are_answered(api, url):
    preview = (await api.post(f"{url}/import?preview=true", content=RACE)).json()
    question, _ = preview["questions"]
    assert (preview["ready"], preview["fields"]["score"], preview["unranked"]) == (False, "Time", {"DNF": 1})
    refusal = await api.post(f"{url}/import", content=RACE)
    assert refusal.status_code == 422 and "--" not in refusal.text

    answer = {"columns": json.dumps({question["field"]: question["values"][0]}), "skip_bad": True}
    preview = (await api.post(f"{url}/import", params=answer | {"preview": True}, content=RACE)).json()
    assert (preview["ready"], preview["sample"][0]["score"], await ranking(api, url)) == (True, 1081, [])
    assert (await api.post(f"{url}/import", params=answer, content=RACE)).json()["written"]
    assert await ranking(api, url) == [("Ann", "Ann", 1081), ("Ben", "Ben", 1082)]
    assert await ranking(api, url, group="Blue") == [("Ben", "Ben", 1082)]


async def test_results_go_to_the_players_of_a_pasted_roster(api, url):
    for added in (2, 0):
        report = await api.post(f"{url}/import?roster=true", content="No.\tRunner\n7\tAnn\n8\tBen")
        assert report.json()["count"] == added
    await api.post(f"{url}/import", content="Name,Time\nBen,1:00")
    assert await ranking(api, url) == [("8", "Ben", 60)]


async def test_too_many_rows_are_refused(api, url):
    answer = await api.post(f"{url}/import", content="Name,Time\n" + "a,DNF\n" * (MAX_ROWS + 1), timeout=60)
    assert (answer.status_code, await ranking(api, url)) == (413, [])


async def test_a_scorekeeper_may_have_a_score_read_but_may_not_import(api, board, url):
    token = (await api.post("/v1/tokens", json={"role": "submitter", "boards": [board]})).json()["token"]
    headers = {"Authorization": f"Bearer {token}"}
    answer = await api.post(f"{url}/typed-score", json={"text": "1:23"}, headers=headers)
    assert answer.json() == {"values": [83]}
    assert (await api.post(f"{url}/typed-score", json={"text": "1:75"}, headers=headers)).status_code == 422
    assert (await api.post(f"{url}/import?preview=true", content=RACE, headers=headers)).status_code == 403


async def test_a_name_that_a_host_gave_outlasts_an_import(api, url):
    await api.post(f"{url}/import", content="Name,Time\nRude,1:00")
    await api.post(f"{url}/players", json=[{"player": "Rude", "name": "Ann"}])
    await api.post(f"{url}/import", content="Name,Time\nRude,1:01")
    assert await ranking(api, url) == [("Rude", "Ann", 61)]
    await api.post(f"{url}/results", json=[{"player": "Rude", "name": "Anne", "score": 61}])
    assert await ranking(api, url) == [("Rude", "Anne", 61)]


@pytest.mark.parametrize("preview", [True, False])
async def test_a_final_period_takes_a_roster_but_no_results(api, url, preview):
    (await api.put(url, json={"windows": ["all", "daily"]})).raise_for_status()
    query = {"period": "2024-01-02", "preview": preview}
    refusal = await api.post(f"{url}/import", params=query, content="Name,Time\nAnn,1:00")
    assert refusal.json()["error"]["code"] == "period_final"
    assert (await api.post(f"{url}/import", params=query | {"roster": True}, content="Ann")).json()["ready"]


async def test_a_preview_is_refused_where_the_import_would_be(api, board, url):
    (await api.put(url, json={"windows": ["all", "daily"]})).raise_for_status()
    (await api.put(f"{url}-cup", json={"from": {"boards": [board], "points": [3, 1]}})).raise_for_status()
    content = "Name,Score\nAnn,60"
    early = await api.post(f"{url}/import?preview=true&period=2099-01-02", content=content)
    derived = await api.post(f"{url}-cup/import?preview=true", content=content)
    assert "not begun" in early.text and "made from other boards" in derived.text
