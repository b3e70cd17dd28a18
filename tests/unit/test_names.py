import pytest

from live.errors import Invalid
from live.ranking import names
from live.wire import MAX_NAME, Names

FAMILY = "👩\u200d👩\u200d👧"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [(" Ada ", " Ada "), (7, "7"), (FAMILY, FAMILY), ("A\x01da\x7f", "Ada"), ("\u202eAda\u2069", "Ada")],
)
def test_a_name_loses_only_control_and_direction_characters(sent, kept):
    assert names.cleaned(sent) == kept


@pytest.mark.parametrize("sent", ["Ann\nLee", "Ann\tLee\n", "\tAnn \r\n Lee", "Ann\u2028Lee"])
def test_a_line_break_or_a_tab_between_words_is_one_space(sent):
    assert names.cleaned(sent) == "Ann Lee"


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
