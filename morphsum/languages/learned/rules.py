"""Suffix rules, which carry what the table shows over to words that are not in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from morphsum.languages.base import Analysis
from morphsum.languages.learned.sounds import Sounds

#: How many letters before an ending a rule looks at.
_CONTEXT = 4
#: How many examples the evidence of a shorter context is worth.
_SMOOTHING = 3.0
#: How much likelier a lemma is if it is known: with the same part of speech, with another, or as the
#: last part of a compound.
_KNOWN, _KNOWN_OTHERWISE, _KNOWN_HEAD = 1000.0, 20.0, 3.0
_SHORTEST_HEAD = 4
_SHORTEST_STEM = 2


class Entry(NamedTuple):
    """A row of the table."""

    form: str
    lemma: str
    tag: str
    frequency: int


class Rule(NamedTuple):
    """The form has `ending` where the lemma has `lemma_ending`."""

    ending: str
    lemma_ending: str
    part_of_speech: str


def part_of_speech(tag: str) -> str:
    return tag.partition("|")[0].partition("+")[0]


def rule_of(entry: Entry) -> Rule | None:
    """None for a form that shares no stem with its lemma, or is misspelled."""
    stem = sum(takewhile(bool, map(eq, entry.form, entry.lemma, strict=False)))
    if not stem or "Typo=Yes" in entry.tag:
        return None
    return Rule(entry.form[stem:], entry.lemma[stem:], part_of_speech(entry.tag))


def _interpolate(levels: Iterable[dict[Rule, int]]) -> dict[Rule, float]:
    """The probability of each rule, from its counts in ever longer contexts."""
    scores: dict[Rule, float] = defaultdict(float)
    weight = 1.0
    for counts in reversed(list(levels)):
        total = sum(counts.values()) + _SMOOTHING
        for rule, count in counts.items():
            scores[rule] += weight * count / total
        weight *= _SMOOTHING / total
    return scores


class Guesser:
    """From a form to its analysis."""

    def __init__(self, examples: Iterable[tuple[Entry, Rule]], sounds: Sounds) -> None:
        self._sounds = sounds
        self._tags: dict[str, dict[Rule, list[str]]] = {}
        self._lemmas: dict[str, set[str]] = {}
        for (form, lemma, tag, _), rule in examples:
            self._lemmas.setdefault(lemma, set()).add(rule.part_of_speech)
            stem = len(form) - len(rule.ending)
            for start in range(max(stem - _CONTEXT, 0), stem + 1):
                self._tags.setdefault(form[start:], {}).setdefault(rule, []).append(tag)
        self._longest = max(map(len, self._tags), default=0)
        self._counts = lru_cache(5_000)(
            lambda suffix: {rule: len(tags) for rule, tags in self._tags[suffix].items()}
        )

    def guess(self, word: str, shortest_ending: int = 0) -> Analysis | None:
        starts = range(len(word), max(len(word) - self._longest, 0) - 1, -1)
        suffixes = [word[start:] for start in starts if word[start:] in self._tags]
        best, found = 0.0, None
        for rule, score in _interpolate(map(self._counts, suffixes)).items():
            stem = word[: len(word) - len(rule.ending)]
            if score * _KNOWN <= best or not stem or len(rule.ending) < shortest_ending:
                continue
            lemma = stem + rule.lemma_ending
            if len(stem) >= _SHORTEST_STEM or not (rule.ending or rule.lemma_ending) or shortest_ending:
                score *= self._familiarity(lemma, rule.part_of_speech)
                if score > best and (score := score * self._sounds.fit(stem, rule.ending)) > best:
                    best, found = score, (lemma, rule)
        if found is None:
            return None
        lemma, rule = found
        tags = next(self._tags[suffix][rule] for suffix in reversed(suffixes) if rule in self._tags[suffix])
        return Analysis(lemma, Counter(tags).most_common(1)[0][0])

    def _familiarity(self, lemma: str, part_of_speech: str) -> float:
        if lemma in self._lemmas:
            return _KNOWN if part_of_speech in self._lemmas[lemma] else _KNOWN_OTHERWISE
        starts = range(max(len(lemma) - self._longest, _SHORTEST_STEM), len(lemma) - _SHORTEST_HEAD + 1)
        return _KNOWN_HEAD if any(part_of_speech in self._lemmas.get(lemma[n:], ()) for n in starts) else 1.0


class Inflector:
    """From a lemma and a tag to forms."""

    def __init__(self, examples: Iterable[tuple[Entry, Rule]], sounds: Sounds) -> None:
        self._sounds = sounds
        self._rules: dict[str, dict[str, dict[Rule, int]]] = {}
        for (_, lemma, tag, _), rule in examples:
            by_context = self._rules.setdefault(tag, {})
            for context in self._contexts(lemma):
                counts = by_context.setdefault(context, {})
                counts[rule] = counts.get(rule, 0) + 1

    def forms(self, lemma: str, tag: str) -> Iterator[str]:
        """The likeliest first."""
        by_context = self._rules.get(tag, {})
        scores = _interpolate(
            {rule: count for rule, count in by_context[context].items() if applies(rule.lemma_ending, lemma)}
            for context in self._contexts(lemma)
            if context in by_context
        )
        for rule in scores:
            scores[rule] *= self._sounds.fit(lemma.removesuffix(rule.lemma_ending), rule.ending)
        for rule in sorted(scores, key=scores.__getitem__, reverse=True):
            yield lemma.removesuffix(rule.lemma_ending) + rule.ending

    def _contexts(self, lemma: str) -> list[str]:
        """Ever longer. The last vowel comes first, as harmony reaches over any number of consonants."""
        vowel = self._sounds.last_vowel(lemma)
        key = vowel + "CV"[lemma.endswith(vowel)] + lemma[::-1][: _CONTEXT + 1]
        return [key[:length] for length in range(len(key) + 1)]


def applies(lemma_ending: str, lemma: str) -> bool:
    return lemma.endswith(lemma_ending) and lemma != lemma_ending
