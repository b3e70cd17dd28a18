import asyncio
from itertools import pairwise

import pytest

from live import limiters
from live.errors import Refusal
from live.limiters import Capacity, Pacer, Rate
from live.web.headers import Headers


def test_a_rate_forgets_the_least_recently_used_keys(monkeypatch):
    monkeypatch.setattr(limiters, "_MOST_KEYS", 10)
    rate = Rate("tries", 0.001, 1)
    rate.take("persistent")
    for number in range(100):
        rate.take(f"passing {number}")
        with pytest.raises(Refusal, match="Too many tries"):
            rate.take("persistent")
    rate.take("passing 0")


def test_a_capacity_bounds_each_key_and_all_of_them():
    capacity = Capacity("full", each=2, total=3)
    oversized, _ = capacity.take("a", 100), capacity.take("b", 1)
    for key in "ac":
        with pytest.raises(Refusal, match="full"):
            capacity.take(key, 1)
    oversized.release()
    oversized.release()
    capacity.take("c", 2)
    with pytest.raises(Refusal):
        capacity.take("d", 1)


async def test_keys_that_wait_are_served_in_rotation():
    capacity, served = Capacity("full", each=1, total=1), []

    async def use(key):
        with await capacity.wait(key, 1, None):
            served.append(key)

    with capacity.take("other", 1):
        waiters = [asyncio.create_task(use(key)) for key in "aaabc"]
        await asyncio.sleep(0)
    await asyncio.gather(*waiters)
    assert "".join(served) == "abcaa"


async def test_a_waiter_who_gives_up_holds_nothing():
    capacity = Capacity("full", each=1, total=1)
    with capacity.take("a", 1):
        with pytest.raises(Refusal):
            await capacity.wait("a", 1, patience=0)
        early, late = (asyncio.create_task(capacity.wait("a", 1, None)) for _ in range(2))
        await asyncio.sleep(0)
        with pytest.raises(Refusal):
            await capacity.wait("a", 1, None, longest_line=2)
        early.cancel()
    late.cancel()
    await asyncio.wait([early, late])
    assert early.cancelled() and late.cancelled()
    capacity.take("a", 1)


async def test_a_pacer_lets_only_a_few_of_many_backlogs_go_on_in_one_turn_of_the_loop():
    pacer, done, seen = Pacer(), [], []

    async def work():
        await pacer.wait()
        done.append(True)

    everyone = asyncio.gather(*(work() for _ in range(200)))
    while not everyone.done():
        await asyncio.sleep(0)
        seen.append(len(done))
    assert len(done) == 200
    assert max(after - before for before, after in pairwise([0, *seen])) <= 8


def test_an_address_is_the_same_whatever_its_port_or_its_place_in_a_64():
    def address(forwarded):
        return Headers([(b"x-forwarded-for", f"10.0.0.1, {forwarded}".encode())], "", 1).address

    kinds = [
        ["192.0.2.1", "192.0.2.1:80", "::ffff:192.0.2.1", "[::ffff:192.0.2.1]:81"],
        ["192.0.2.2:80"],
        ["2001:db8::1", "2001:DB8:0:0:ffff::2", "[2001:db8::3]", "[2001:db8::4]:443"],
        ["2001:db8:0:1::1"],
    ]
    found = [set(map(address, spellings)) for spellings in kinds]
    assert [len(one) for one in found] == [1] * 4
    assert len(set.union(*found)) == 4
