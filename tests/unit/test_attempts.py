"""The id of an attempt, and what the trail notes of how it came."""

import pytest

from live.errors import Refusal
from live.ranking.attempts import (
    LASTING,
    PASSING,
    PublicId,
    read_sent,
    sender_name,
    sent_as_text,
)


@pytest.mark.parametrize("player", ["a", "a.b/c?d", "Zoë 😀", "x" * 128])
def test_an_id_gives_back_its_player_and_needs_no_escaping(player):
    made = str(PublicId("cup.round-1", player, "1f"))
    assert PublicId.parse(made) == ("cup.round-1", player, "1f")
    assert made.replace(".", "").replace("-", "").replace("_", "").isalnum()


@pytest.mark.parametrize("given", ["", "1f", "1f.QQ", "1f.QQ.", "1f.A.b", "1f._w.b", "1f.AA.b", "\0.QQ.b"])
def test_a_malformed_id_is_not_found(given):
    with pytest.raises(Refusal, match="no such attempt"):
        PublicId.parse(given)


def test_the_commonest_way_of_sending_takes_five_bytes():
    assert sent_as_text(("all",), 2, PASSING) == "[1,2]"


def test_windows_and_the_sender_are_read_back():
    sent = read_sent(sent_as_text(("S3", "2027-W01"), 'Table "1"', LASTING))
    assert (sent.counted_in(), sender_name(sent.sender), sent.keeping) == (
        ["weekly", "season"],
        'Table "1"',
        LASTING,
    )
