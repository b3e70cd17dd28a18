import pytest

from live.store import best_cache
from live.store.best_cache import BestCache, Bests


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setattr(best_cache, "_MOST_KNOWN", 100)
    return BestCache()


def test_scores_gather_under_one_version_and_go_with_it(cache):
    cache.learn("arena", b"1", {"ada": 5})
    cache.learn("arena", b"1", {"bo": 6})
    assert cache.get("arena") == Bests(b"1", {"ada": 5, "bo": 6})
    cache.learn("arena", b"2", {"cy": 7})
    assert cache.get("arena") == Bests(b"2", {"cy": 7})


def test_nothing_is_assumed_of_other_rankings(cache):
    cache.learn("arena", b"1", {"ada": 5})
    assert cache.get("other") == Bests(b"", {})


def test_the_rankings_that_were_written_longest_ago_go_first(cache):
    for number in range(50):
        cache.learn(number, b"1", {"ada": 1})
        cache.learn("busy", b"1", {"ada": 1})
    assert [number for number in range(50) if cache.get(number).scores] == [*range(42, 50)]
    assert cache.get("busy").scores


def test_one_ranking_with_endless_players_stays_within_the_bound(cache):
    for number in range(500):
        cache.learn("arena", b"1", {f"p{number}": 1})
        assert len(cache.get("arena").scores) <= 100
    assert "p499" in cache.get("arena").scores
