import pytest

from live.client import LiveError
from live.client.recovery import code_of, secret_in


def test_every_wrong_missing_or_swapped_digit_is_noticed():
    code = code_of("0123456789abcdef" * 2).replace("-", "")
    mistakes = set()
    for at in range(len(code)):
        mistakes |= {code[:at] + digit + code[at + 1 :] for digit in ["", *"0123456789ABCDEFG"]}
        mistakes |= {code[:at], code[:at] + code[at : at + 2][::-1] + code[at + 2 :]}
    for mistake in mistakes - {code}:
        with pytest.raises(LiveError, match="mistyped"):
            secret_in(mistake)


def test_a_secret_that_a_guests_file_would_change_is_refused():
    with pytest.raises(LiveError, match="invalid"):
        secret_in(code_of("ends with a space "))
