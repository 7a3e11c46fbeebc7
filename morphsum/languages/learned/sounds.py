"""Which endings go with which stems, whatever the tag: vowel harmony and assimilation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

_SMOOTHING = 2.0


class Sounds:
    """Learned from pairs of a stem and an ending."""

    def __init__(self, junctions: Sequence[tuple[str, str]]) -> None:
        self._vowels = _find_vowels({stem + ending for stem, ending in junctions})
        pairs = Counter(pair for stem, ending in junctions if ending for pair in self._pairs(stem, ending))
        left: Counter[str] = Counter()
        right: Counter[str] = Counter()
        for (before, after), count in pairs.items():
            left[before] += count
            right[after] += count
        total = pairs.total() / 2
        self._lift = {
            (before, after): (pairs[before, after] + _SMOOTHING) / (m * n / total + _SMOOTHING)
            for before, m in left.items()
            for after, n in right.items()
        }

    def last_vowel(self, text: str) -> str:
        return next(filter(self._vowels.__contains__, reversed(text)), " ")

    def fit(self, stem: str, ending: str) -> float:
        """Near 0 if such an ending is avoided after such a stem, and 1 if nothing speaks against it."""
        letters, vowels = self._pairs(stem, ending)
        return min(self._lift.get(letters, 1.0), 1.0) * min(self._lift.get(vowels, 1.0), 1.0)

    def _pairs(self, stem: str, ending: str) -> tuple[tuple[str, str], tuple[str, str]]:
        """The letters that meet, and the vowels that do. A mark keeps the two kinds apart."""
        first = next(filter(str.isalnum, ending), "")
        vowel = self.last_vowel(ending[::-1]) if ending else ""
        return (stem[-1:], first), (f"{self.last_vowel(stem)}…", f"…{vowel}")


def _find_vowels(words: Iterable[str]) -> set[str]:
    """Sukhotin's algorithm: vowels stand beside consonants more often than beside each other."""
    beside: dict[str, Counter[str]] = defaultdict(Counter)
    for (left, right), count in Counter(pair for w in words if w.isalpha() for pair in pairwise(w)).items():
        if left != right:
            beside[left][right] += count
            beside[right][left] += count
    excess = {letter: beside[letter].total() for letter in sorted(beside)}
    vowels = set()
    while excess and excess[vowel := max(excess, key=excess.__getitem__)] > 0:
        vowels.add(vowel)
        excess = {letter: n - 2 * beside[letter][vowel] for letter, n in excess.items() if letter != vowel}
    return vowels
