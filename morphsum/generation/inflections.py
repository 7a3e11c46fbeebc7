"""Tells whether two words are forms of one word, under any encoding."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from morphsum.encodings.lemma import LemmaEncoding
from morphsum.preprocessing.preprocessor import Preprocessor

#: Two words are forms of one word if their keys have any in common.
type Keys = frozenset[str]


class Inflections:
    """It goes by lemmas if the language has them, else by stems, else by spelling alone."""

    def __init__(self, prep: Preprocessor) -> None:
        self._language = prep.language
        #: Whether the tokens themselves are lemmas.
        self.has_lemmas = isinstance(prep.encoding, LemmaEncoding)
        self._keys = lru_cache(20_000)(self._keys_of)

    def keys(self, word: str, token: str = "") -> Keys:
        """The word's first `token` may tell the lemma that it has in its context."""
        return self._keys(word) | {token} if token and self.has_lemmas else self._keys(word)

    def lemma(self, word: str, token: str) -> str:
        """The one key that tells most about the word."""
        if token and self.has_lemmas:
            return token
        return min(self._keys(word) - {self._language.fold(self._language.lower(word))} or self._keys(word))

    def typed(self, phrase: str) -> list[Keys]:
        """The keys of each word of a phrase, whose capitals mean nothing."""
        language = self._language
        words = language.split(language.tidy(phrase))
        return [self._keys(word) | self._keys(language.lower(word)) for word in words]

    def _keys_of(self, word: str) -> Keys:
        language = self._language
        lower = language.fold(language.lower(word))
        keys = {lower}
        inflects = False
        if language.can("analyse"):
            [(lemma, tag)] = language.analyse([language.fold(word)])
            keys.add(lemma)
            # A name that the language is unsure of is left as it is, so only its stem links its forms.
            forms = language.paradigm(lemma, tag)
            inflects = language.lower(word) == word or forms is None or len(forms) > 1
        if not inflects and language.can("stem"):
            keys.add(language.stem(lower) or lower)
        return frozenset(keys)


def find(phrase: Sequence[Keys], words: Sequence[Keys]) -> Iterator[range]:
    """Each place where the words hold the phrase."""
    for start in range(len(words) - len(phrase) + 1):
        if all(not keys.isdisjoint(words[at]) for at, keys in enumerate(phrase, start)):
            yield range(start, start + len(phrase))
