import pytest

from tests.importing.files import checked, rows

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
    "Ada Lovelace\tRed\nGrace Hopper\tBlue": BOTH,
    "Ada Lovelace、Grace Hopper": BOTH,
    "Bib,Player\n1,Sam\n2,Sam": ["Sam", "Sam"],
    "Nick\nAda": ["Nick", "Ada"],
    "50 Cent\n007": ["50 Cent", "007"],
    "id,name\n1,Sam\n2,Sam": ["Sam", "Sam"],
}


def names(text, **options):
    return [row["name"] for row in rows(text, as_roster=True, **options)]


@pytest.mark.parametrize("text", ROSTERS)
def test_a_roster_gives_the_same_names_however_it_is_pasted(text):
    assert names(text) == ROSTERS[text]


def test_commas_that_could_mean_several_things_are_asked_about():
    text = "Lee, Ann\nIto, Ben"
    (question,) = checked(text, as_roster=True).questions
    meant = [["Lee, Ann", "Ito, Ben"], ["Lee", "Ann", "Ito", "Ben"], ["Lee", "Ito"]]
    assert [names(text, commas=way) for way in question.values] == meant


def test_nobody_on_the_roster_is_added_again_or_renamed():
    check = checked("No.,Name\n1,Ann\n2,Cat\n3,Ann", as_roster=True, roster={"1": "Ann", "2": "Ben"})
    assert check.rows == [{"player": "3", "name": "Ann"}]
    assert check.bad.lines() == ["line 3: '2' is already the id of 'Ben'"]
