"""Analysis and inflection: the table first, then the suffix rules.

A tag is the treebank's part of speech and features, such as `NOUN|Case=Loc|Number=Sing`. So that a lemma
and a tag name one form, the tag may end in `~2` to `~4`, for the second to fourth likeliest form, and then
in `’`, for a curly apostrophe. `X>'daki` spells out an ending that no rule gives.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from morphsum.languages.base import Analysis
from morphsum.languages.learned.rules import Entry, Guesser, Inflector, applies, part_of_speech, rule_of
from morphsum.languages.learned.sounds import Sounds

_VARIANTS = {"": 0, "2": 1, "3": 2, "4": 3}
_CURLY = "’"
_LITERAL = "X>"
#: With fewer examples than this, a tag is not offered to other lemmas, nor is a sign taken for a separator.
_ENOUGH = 3
#: These two keep the tags few: the examples that a tag needs to take variant marks, and the letters in a
#: spelled-out ending. A word beyond them is not given back, so an encoding keeps its surface form.
_COMMON, _LONGEST_LITERAL = 10, 5
_CACHE = 100_000


class Paradigm(Mapping[str, str]):
    """Forms by tag, each made when it is asked for."""

    def __init__(self, lemma: str, tags: tuple[str, ...], inflect: Callable[[str, str], str | None]) -> None:
        self._lemma, self._tags, self._inflect = lemma, tags, inflect

    def __getitem__(self, tag: str) -> str:
        if tag not in self._tags:
            raise KeyError(tag)
        return self._inflect(self._lemma, tag) or self._lemma

    def __iter__(self) -> Iterator[str]:
        return iter(self._tags)

    def __len__(self) -> int:
        return len(self._tags)


class Morphology:
    """Works on normalised, lower-cased words."""

    def __init__(self, table: Iterable[Entry]) -> None:
        entries = sorted(
            (Entry(_straight(form), _straight(lemma), tag, count) for form, lemma, tag, count in table),
            key=lambda entry: (-entry.frequency, entry),
        )
        self._entries: dict[str, list[Entry]] = {}
        self._forms: dict[str, dict[str, list[str]]] = {}
        for entry in entries:
            self._entries.setdefault(entry.form, []).append(entry)
            self._forms.setdefault(entry.lemma, {}).setdefault(entry.tag, []).append(entry.form)
        examples = [(entry, rule) for entry in entries if (rule := rule_of(entry))]
        sounds = Sounds([(entry.form.removesuffix(rule.ending), rule.ending) for entry, rule in examples])
        self._guesser, self._inflector = Guesser(examples, sounds), Inflector(examples, sounds)
        self._separators = _find_separators(entries)

        self._support = Counter(entry.tag for entry, _ in examples)
        self._productive: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for entry, rule in examples:
            if self._support[entry.tag] >= _ENOUGH:
                self._productive[rule.lemma_ending][rule.part_of_speech].add(entry.tag)
        self._longest_ending = max(map(len, self._productive), default=0)

        self.analyse = lru_cache(_CACHE)(self._analyse)
        self._candidates = lru_cache(_CACHE)(self._candidates_of)
        self._shared_tags = lru_cache(2_000)(self._shared_tags_of)

    def knows(self, word: str) -> bool:
        return _straight(word) in self._entries

    def inflect(self, lemma: str, tag: str) -> str | None:
        if tag.endswith(_CURLY):
            form = self.inflect(lemma, tag.rstrip(_CURLY))
            return form and form.replace("'", _CURLY)
        if tag.startswith(_LITERAL):
            return lemma + tag.removeprefix(_LITERAL)
        tag, _, variant = tag.partition("~")
        forms = self._candidates(lemma, tag)
        rank = _VARIANTS.get(variant, len(forms))
        return forms[rank] if rank < len(forms) else None

    def paradigm(self, lemma: str, tag: str) -> Paradigm:
        """The word's own tag, those of its lemma in the table, and those that rules give to its like."""
        attested = self._forms.get(lemma, {})
        kinds = {part_of_speech(tag.partition("~")[0].rstrip(_CURLY)), *map(part_of_speech, attested)}
        if not attested and (tag.startswith(_LITERAL) or self.inflect(lemma, tag) == lemma):
            # A bare new word is often a name, whatever its last letters suggest.
            kinds |= {"NOUN", "PROPN"}
        suffixes = (lemma[-size:] if size else "" for size in range(self._longest_ending + 1))
        endings = frozenset(end for end in suffixes if end in self._productive and applies(end, lemma))
        shared = self._shared_tags(frozenset(kinds), endings) if any(map(str.isalnum, lemma)) else {}
        own = [other for other in dict.fromkeys([tag, *attested]) if other not in shared]
        return Paradigm(lemma, (*own, *shared), self.inflect)

    def _shared_tags_of(self, kinds: frozenset[str], endings: frozenset[str]) -> dict[str, None]:
        tags = (tag for end in endings for kind in kinds for tag in self._productive[end].get(kind, ()))
        return dict.fromkeys(sorted(tags))

    def _candidates_of(self, lemma: str, tag: str) -> tuple[str, ...]:
        attested = self._forms.get(lemma, {}).get(tag, ())
        bare = [lemma] if tag == "X" else []
        return tuple(dict.fromkeys([*bare, *attested, *self._inflector.forms(lemma, tag)]))[: len(_VARIANTS)]

    def _analyse(self, word: str) -> Analysis:
        if _CURLY in word:
            lemma, tag = self._analyse(_straight(word))
            return Analysis(word, "X") if "'" in word or len(word) == 1 else Analysis(lemma, tag + _CURLY)
        cut = next((n for n in range(1, len(word) - 1) if word[n] in self._separators), len(word))
        found = self._look_up(word)
        if not found and any(map(str.isalnum, word)):
            found = self._guesser.guess(word, len(word) - cut)
        if found and word in (forms := self._candidates(*found)):
            if not (rank := forms.index(word)):
                return found
            if self._support[found.tag] >= _COMMON or word in self._entries:
                return Analysis(found.lemma, f"{found.tag}~{rank + 1}")
        if 0 < len(word) - cut <= _LONGEST_LITERAL + 1:
            return Analysis(word[:cut], _LITERAL + word[cut:])
        return found or Analysis(word, "X")

    def _look_up(self, word: str) -> Analysis | None:
        """The word's commonest lemma, with its commonest tag."""
        if not (entries := self._entries.get(word)):
            return None
        best = max(entries, key=lambda entry: sum(e.frequency for e in entries if e.lemma == entry.lemma))
        return Analysis(best.lemma, best.tag)


def _straight(text: str) -> str:
    return text.replace(_CURLY, "'")


def _find_separators(entries: Iterable[Entry]) -> set[str]:
    """The signs that mostly stand between a lemma and its ending, as in Ankara'da or EU:n."""
    votes = defaultdict(list)
    for form, lemma, _, _ in entries:
        if not form.isalnum() and form[-1:].isalpha():
            for position, sign in enumerate(form):
                if position and not sign.isalnum():
                    votes[sign].append(lemma == form[:position])
    return {sign for sign, cuts in votes.items() if sum(cuts) >= max(_ENOUGH, len(cuts) / 2)}
