"""The Ukrainian dictionary's words, each under its usual lemma.

`Dictionary` names a word by its first inflected form. Here that is a verb's imperative, since the infinitive
has no grammemes of agreement, and for some nouns an oblique case.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

import pymorphy3

from morphsum.languages import Analysis
from morphsum.languages.pymorphy import FIXED, Dictionary, Reading

INFINITIVE = "VERB,infn"
_CASES = frozenset({"nomn", "gent", "datv", "accs", "ablt", "loct", "voct"})


class Lexemes:
    """Analysis and generation of lower-cased words that have the ASCII apostrophe."""

    def __init__(self) -> None:
        self._dictionary = Dictionary("uk", str)
        self._analyzer = pymorphy3.MorphAnalyzer(lang="uk")
        self._known = lru_cache(50_000)(self._look_up)
        self._conjugation = lru_cache(10_000)(self._conjugate)

    def readings(self, word: str) -> Iterator[Reading]:
        for reading in self._known(word):
            if reading.form.pos != "VERB":
                tag = _with_case(reading.form.tag)
                form = reading.form if tag == reading.form.tag else reading.form._replace(case="nomn")
                yield reading._replace(analysis=Analysis(_lemma(reading), tag), form=form)
                continue
            tag = reading.form.tag if _is_finite(reading) else INFINITIVE
            lemmas = [
                lemma
                for lemma in dict.fromkeys(
                    p.normal_form for p in self._analyzer.parse(word) if "VERB" in p.tag
                )
                if self._conjugation(lemma).get(tag) == word
            ]
            yield from (reading._replace(analysis=Analysis(lemma, tag)) for lemma in lemmas)
            if not lemmas and tag == INFINITIVE:
                yield reading

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str]:
        if tag.startswith("VERB"):
            return self._conjugation(lemma)
        for reading in self._known(lemma):
            if tag in _forms(reading) and _lemma(reading) == lemma:
                return _forms(reading)
        return {}

    def _look_up(self, word: str) -> Sequence[Reading]:
        """A word that the dictionary lacks is not guessed at."""
        return self._dictionary.readings(word) if self._analyzer.word_is_known(word) else ()

    def _conjugate(self, infinitive: str) -> Mapping[str, str]:
        """Finds the verb in `Dictionary` by its forms. Two aspects with one infinitive make one verb."""
        forms: dict[str, str] = {}
        for parse in self._analyzer.parse(infinitive):
            if "VERB" in parse.tag and parse.normal_form == infinitive:
                lexeme = dict.fromkeys(form.word for form in parse.lexeme)
                verbs = (_forms(r) for word in lexeme for r in self._known(word) if _is_finite(r))
                found = next((verb for verb in verbs if all(form in lexeme for form in verb.values())), {})
                forms = {INFINITIVE: infinitive, **found, **forms}
        return forms


def _is_finite(reading: Reading) -> bool:
    return reading.form.pos == "VERB" and FIXED not in reading.form.grammemes


@cache
def _with_case(tag: str) -> str:
    """The dictionary leaves the case out of some nominatives, such as «держава»."""
    lacks_case = tag.startswith(("NOUN", "ADJF", "NPRO")) and _CASES.isdisjoint(tag.split(","))
    return f"{tag},nomn" if lacks_case and not tag.endswith(FIXED) else tag


def _forms(reading: Reading) -> dict[str, str]:
    return {_with_case(tag): reading.stem + ending for tag, ending in reading.form.endings.items()}


def _lemma(reading: Reading) -> str:
    forms = _forms(reading)
    nominatives = sorted(
        (tag for tag in forms if "nomn" in tag), key=lambda tag: ("plur" in tag, "masc" not in tag)
    )
    return forms[nominatives[0]] if nominatives else reading.lemma
