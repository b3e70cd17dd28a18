import pytest

from live.errors import Invalid
from live.ranking import names
from live.wire import MAX_NAME, Names

FAMILY = "👩\u200d👩\u200d👧"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [(" Ada ", " Ada "), (7, "7"), (FAMILY, FAMILY), ("A\r\nda\x7f", "Ada"), ("\u202eAda\u2069", "Ada")],
)
def test_a_name_loses_only_control_and_direction_characters(sent, kept):
    assert names.cleaned(sent) == kept


@pytest.mark.parametrize("blank", [None, "", "  ", "\t\n", "\u200b\u3164", "\xa0\u2800\u202e"])
def test_a_name_of_which_nothing_would_show_is_unset(blank):
    assert names.cleaned(blank) == ""


def test_a_names_length_is_counted_in_bytes():
    with pytest.raises(Invalid, match=f"at most {MAX_NAME} bytes"):
        names.cleaned("é" * MAX_NAME)


@pytest.mark.parametrize("name", ["rude", "so RÜDE", "r.u_d e", "\uff52ude", "eleven long"])
def test_a_denied_word_is_found_in_disguise_and_a_long_name_is_refused(name):
    assert not names.NameRule(Names(10, ("Rude",))).allows(name)


def test_a_denied_word_without_letters_denies_nobody():
    assert names.NameRule(Names(10, ("!!", "rude"))).allows("éééééééééé")


def test_a_spelling_has_no_case_accents_or_ligatures():
    assert names.spelling("Zoë Łøß Æ İ") == "zoe loss ae i"


def test_later_words_run_to_the_end_of_the_name_and_are_few():
    assert names.later_words("[eu]ada_van  lo") == ["eu]ada_van  lo", "ada_van  lo", "van  lo", "lo"]
    assert names.later_words("ada") == []
    assert len(names.later_words("a " * 200)) == 6


def test_a_search_matches_the_start_of_the_id_the_name_or_a_word():
    tried = ["p1", "ada l", "love", "lace", "1"]
    assert [text for text in tried if names.matches(text, "P17", "Ada Lövelace")] == ["p1", "ada l", "love"]
