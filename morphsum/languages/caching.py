"""News repeats its words, so whatever depends only on a word is worked out once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_USUAL_WORDS, CORPUS_WORDS = 40_000, 400_000


class Capacity:
    """How many entries each of the word caches that share it may hold."""

    def __init__(self, words: int = _USUAL_WORDS) -> None:
        self.words = self._usual = words

    @contextmanager
    def enlarged(self, words: int = CORPUS_WORDS) -> Iterator[None]:
        """Makes room for a corpus. Afterwards each cache shrinks at its next miss."""
        self.words = words
        try:
            yield
        finally:
            self.words = self._usual


class WordCache[Key, Value](dict[Key, Value]):
    """The results of a function, by subscript. A hit runs no Python code, and threads may share it."""

    def __init__(self, function: Callable[[Key], Value], capacity: Capacity) -> None:
        self._function, self._capacity = function, capacity

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._capacity.words:
            # The newest go: a word that took long to turn up is a rare one.
            while len(self) > self._capacity.words * 3 // 4:
                self.popitem()
        value = self[key] = self._function(key)
        return value
