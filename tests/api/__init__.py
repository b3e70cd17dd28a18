import pytest

pytest.register_assert_rewrite("tests.api.agreement", "tests.api.caller", "tests.api.games")
