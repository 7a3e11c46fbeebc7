"""The Language plugin interface, whose defaults are the `generic` language."""

import threading
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

import regex
lazy import snowballstemmer

from morphsum.errors import PluginError
from morphsum.languages.caching import Capacity

_INVISIBLE = regex.compile(r"[[\p{Cf}\p{Cc}\u034f]--[\s\u200c\u200d]]", regex.V1)
# Joiners are spelling in Persian, the Indic scripts and emoji, and noise in these alphabets.
_STRAY_JOINERS = regex.compile(r"(?<=^|[\p{Latin}\p{Cyrillic}\p{Greek}\p{P}\d\s])[\u200c\u200d]+")
_STRESS = regex.compile(r"(?<=\p{Cyrillic}\p{M}?)[\u0300\u0301]+")
_SENTENCE_END = regex.compile(r"[.!?…][»”\"')]* (?=[«„“\"'(]?(?:[—–-] ?)?(\w))")
_ABBREVIATION_LENGTH = 12


class Analysis(NamedTuple):
    """A word's dictionary form, in lower case, and the grammemes that turn it back into the word."""

    lemma: str
    tag: str


class Choice:
    """An analysis that a language keeps for a word, with room for what `lemma` preprocessing makes of it.

    A look-up in a large cache mostly waits on memory, and this spares preprocessing a second one.
    """

    __slots__ = ("analysis", "case", "tag", "token", "word")
    case: str
    tag: str
    token: str

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        #: The spelling that `token`, `tag` and `case` were worked out for. It is set once.
        self.word: str | None = None


#: From unfolded words, and its notes on the text before them or None, to each word's choice and new notes.
type Chooser = Callable[[Sequence[str], Any], tuple[list[Choice], Any]]


def numerals(table: str) -> dict[str, int]:
    """Reads a table such as "1 one first 2 two": each number, then its words."""
    return {
        word: int(value) for value, words in regex.findall(r"(\d+)(\D+)", table) for word in words.split()
    }


class Language:
    """Any language that puts spaces between its words, with no morphology.

    A subclass sets the attributes that it knows, and may add `stem`, or `analyse` with `inflect`.
    """

    #: Raise it whenever the same text starts to give another result: saved models and caches depend on it.
    revision: ClassVar[int] = 1
    #: Letters that count as the same, each mapped to one other letter.
    folds: Mapping[str, str] = {}
    #: Matches a word, a number or a sign. It has no groups and matches every character but the space.
    word_pattern: regex.Pattern[str] = regex.compile(
        r"\d+(?:[.,:]\d+)+(?:-\w+)?|\w++(?:[-'’ʼ]\w+|\.[a-z]{2,}\b)*|\.{2,}|\S"
    )
    #: Lower-cased words whose full stop does not end a sentence.
    abbreviations: frozenset[str] = frozenset()
    #: Prepositions, conjunctions and the like: they may repeat in a headline, and cannot end it.
    function_words: frozenset[str] = frozenset()
    #: The value of each lower-cased number word. If the language can inflect, its lemmas are enough.
    numerals: Mapping[str, int] = {}
    #: Lower-cased words that negate what follows them.
    negations: frozenset[str] = frozenset()
    #: Matches the place, date and agency that open a news item.
    dateline: regex.Pattern[str] | None = None
    #: The name of its Snowball algorithm, which gives it `stem`.
    snowball: str | None = None
    #: A sentence or two. A saved model records their encoding, to notice a changed dictionary or stemmer.
    sample: str = "Émile's 2 iPhones cost $1,5 (Москва, İzmir)."

    def __init__(self, name: str) -> None:
        self.name = name
        #: Bounds its word caches, and those of the encodings and preprocessors that use it.
        self.capacity = Capacity()
        self._thread = threading.local()

    def __reduce__(self) -> tuple[type[Language], tuple[str]]:
        return type(self), (self.name,)

    def state(self) -> bytes:
        """What a language learned from a treebank must carry into a model folder."""
        return b""

    def can(self, ability: str) -> bool:
        """Whether the language provides the optional method `ability`."""
        if ability == "stem" and self.snowball:
            return True
        return getattr(type(self), ability) is not getattr(Language, ability)

    def tidy(self, text: str) -> str:
        """`normalize` without the folds: the text in its author's spelling."""
        # These two are common, and replacing them is far cheaper than splitting.
        text = text.replace("\xa0", " ").replace("\n", " ")
        # The space is the only printable white space.
        if "  " in text or not text.isprintable():
            text = " ".join(text.split())
        text = text.strip(" ")
        if not text.isprintable() or "\u034f" in text:
            text = " ".join(_STRAY_JOINERS.sub("", _INVISIBLE.sub("", text)).split())
        text = unicodedata.normalize("NFC", text)
        if "\u0301" in text or "\u0300" in text:
            text = unicodedata.normalize("NFC", _STRESS.sub("", text))
        return text

    def fold(self, text: str) -> str:
        for letter in self.folds:
            if letter in text:
                text = text.replace(letter, self.folds[letter])
        return text

    def normalize(self, text: str) -> str:
        """NFC, no invisible characters or stress marks, single spaces, and the folds."""
        return self.fold(self.tidy(text))

    def lower(self, text: str) -> str:
        return text.lower()

    def upper(self, text: str) -> str:
        return text.upper()

    def split(self, text: str) -> list[str]:
        """The words and signs of a tidy text, in order, with nothing left out but the spaces."""
        pattern: Any = self.word_pattern
        # Letting go of the GIL for each word would take a third of the time. A pattern of `re` never does.
        if isinstance(pattern, regex.Pattern):
            return pattern.findall(text, concurrent=False)
        return list(pattern.findall(text))

    def sentences(self, text: str) -> Iterator[str]:
        """The sentences of a tidy text. Joined with spaces, they give it back."""
        start, cased = 0, not text.islower()
        for end in _SENTENCE_END.finditer(text, concurrent=False):
            if cased and end[1].islower():
                continue
            sign, stop = end.span()
            before = text[max(start, sign - _ABBREVIATION_LENGTH) : sign]
            word = before.rpartition(" ")[2].rpartition(".")[2].lstrip('«"(')
            initial = len(word) == 1 and word.isalpha()
            if text[sign] != "." or not (initial or self.lower(word) in self.abbreviations):
                yield text[start : stop - 1]
                start = stop
        if text:
            yield text[start:]

    def fit_to_next(self, word: str, following: str) -> str:
        """The variant of a lower-cased word that stands before `following`, such as "an" for "a"."""
        return word

    def stem(self, word: str) -> str:
        """The stem of a lower-cased word."""
        if not self.snowball:
            raise self._lacks("stemmer")
        # A Snowball stemmer holds the word that it works on, so each thread needs its own.
        if not hasattr(self._thread, "stemmer"):
            self._thread.stemmer = _stemmer(self.snowball)
        return str(self._thread.stemmer.stemWord(word))

    def analyse(self, words: Sequence[str]) -> list[Analysis]:
        """A lemma and a tag for each word of a running text."""
        raise self._lacks("morphological analyser")

    def chooser(self) -> Chooser | None:
        """A faster `analyse` for `lemma` preprocessing, if the language keeps its choices."""
        return None

    def context_for(self, words: Sequence[str], article: Sequence[str]) -> list[str]:
        """What `analyse` must read before a headline, to treat it as the article's next sentence."""
        return [*article, "."]

    def inflect(self, lemma: str, tag: str) -> str | None:
        """The lower-cased form of `lemma` that has `tag`, if there is one."""
        raise self._lacks("morphological generator")

    def paradigm(self, lemma: str, tag: str) -> Mapping[str, str] | None:
        """Every form, by tag, of the word with this analysis; None if they cannot be listed.

        The forms may be spelled without the folds.
        """
        return None

    def is_personal_name(self, tag: str) -> bool:
        return False

    def may_name_person(self, word: str) -> bool:
        """Whether a word, as it is written, may be someone's name, so that a model must not make it up."""
        return self.can("analyse") and self.is_personal_name(self.analyse([word])[0].tag)

    def negated(self, words: Sequence[str]) -> int:
        """How many of these words, which follow a negation, it applies to."""
        return 1

    def _lacks(self, tool: str) -> PluginError:
        return PluginError(f"The language {self.name!r} has no {tool}.")


def _stemmer(algorithm: str) -> Any:
    if algorithm in snowballstemmer.algorithms():
        return snowballstemmer.stemmer(algorithm)
    # With PyStemmer installed, the factory hides the algorithms that only the Python package has.
    return getattr(import_module(f"snowballstemmer.{algorithm}_stemmer"), f"{algorithm.title()}Stemmer")()
