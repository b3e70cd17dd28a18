import pytest

from live.ranking import searching
from live.ranking.searching import Wanted


def test_words_run_to_the_end_of_the_name():
    assert searching.words("[EU]Ada_van  Lo") == {"[", "adavanlo", "vanlo", "lo"}
    assert searching.words("Ada") == searching.words("???") == set()


def test_a_name_has_few_words_and_those_after_a_space_are_among_them():
    assert len(searching.words("a " * 100)) == 6
    assert len(searching.words("山" * 80)) == 6
    assert "スミス" in searching.words("アレクサンドリーナ・スミス")


@pytest.mark.parametrize("mark", "'\u2018\u2019\u02bb\u02bc\u2032`\xb4-\u2011 \xa0\u3000")
def test_no_apostrophe_dash_or_space_counts_in_a_name(mark):
    assert searching.key(f"O{mark}Brien") == "obrien"


def test_a_search_matches_the_start_of_the_id_the_name_or_a_word():
    tried = ["p1", "ada l", "love", "lace", "1", "p-1"]
    found = [text for text in tried if Wanted.typed(text).finds("P17", "Ada Lövelace")]
    assert found == ["p1", "ada l", "love"]


def test_a_vowel_sign_is_part_of_its_word():
    assert searching.words("राम कुमार") == {"कुमार"}


def test_only_an_id_that_reads_like_a_name_has_words():
    assert searching.words_of_id("3f2a-77b1_X") == set()
    assert searching.words_of_id("Ada Lovelace") == {"adalovelace", "lovelace"}
