import sys
from concurrent.futures import ThreadPoolExecutor

from morphsum.languages.caching import Capacity, WordCache


def test_a_word_is_worked_out_once():
    asked = []
    cache = WordCache(lambda word: asked.append(word) or word.upper(), Capacity())
    assert [cache[word] for word in "abab"] == list("ABAB")
    assert asked == ["a", "b"]


def test_a_full_cache_keeps_the_words_that_came_first():
    cache = WordCache(str, Capacity(100))
    for number in range(1000):
        assert cache[number] == str(number)
        assert len(cache) <= 100
    assert {0, 999} <= set(cache)


def test_room_for_a_corpus_is_given_back():
    capacity = Capacity(100)
    cache = WordCache(str, capacity)
    with capacity.enlarged():
        assert len([cache[number] for number in range(1000)]) == len(cache)
    assert cache[-1] == "-1"
    assert len(cache) <= 100


def test_threads_can_share_a_cache_that_keeps_filling_up():
    cache, interval = WordCache(str, Capacity(100)), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: [cache[number] for number in range(5000)], range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [list(map(str, range(5000)))] * 4
