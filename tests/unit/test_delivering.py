"""How long a webhook waits after a failure."""

import time
from email.utils import formatdate

import pytest

from live.clock import SECOND
from live.events.delivering import pause_after
from live.events.sending import seconds_in


def test_pauses_grow_from_a_second_to_an_hour():
    pauses = [pause_after(failures, 0) // SECOND for failures in range(100)]
    assert (pauses[0], pauses[-1], pauses) == (1, 3600, sorted(pauses))


@pytest.mark.parametrize(
    ("header", "seconds"), [("90", 90), ("", 1), ("soon", 1), ("-5", 1), ("nan", 1), ("inf", 86400)]
)
def test_retry_after_lengthens_a_pause_up_to_a_day(header, seconds):
    assert pause_after(0, seconds_in(header)) == seconds * SECOND


def test_retry_after_may_be_a_date():
    assert seconds_in(formatdate(time.time() + 7200, usegmt=True)) == pytest.approx(7200, abs=600)
