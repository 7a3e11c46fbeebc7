"""The scorers. They share `rouge-score`'s arithmetic and differ in what they take for a token."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from morphsum import __version__, registry
from morphsum.errors import DataError, PluginError, SettingsError
from morphsum.languages.base import Language
from morphsum.scoring.pairs import Pairs

METRICS = ("rouge1", "rouge2", "rougeL")

_LETTER_OR_DIGIT = r"[\p{L}\p{N}]"
# Scripts written without spaces. Line-break class SA holds Thai, Lao, Khmer, Myanmar and the Tai scripts.
_UNSPACED = r"[\p{Ideographic}\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Yi}\p{Javanese}\p{Balinese}\p{lb=SA}]"
# Zero-width joiners stand inside Persian and Indic words.
_MARKS = r"[\p{M}\p{Join_Control}]*"
_TOKEN = regex.compile(rf"(?V1)(?:[{_LETTER_OR_DIGIT}--{_UNSPACED}]{_MARKS})+|{_LETTER_OR_DIGIT}{_MARKS}")
_ASCII_TOKEN = regex.compile(r"[A-Za-z0-9]+")


class UnicodeScorer:
    """ROUGE over lower-cased runs of letters and digits, in any script."""

    name = "unicode"
    rouge_types = METRICS

    def __init__(self, language: Language, stem: bool) -> None:
        self.language = language
        self.stemmed = False

    @property
    def signature(self) -> str:
        stem = "porter" if self.stemmed else "no"
        return f"scorer:{self.name}|lang:{self.language.name}|stem:{stem}|morphsum:{__version__}"

    def tokenize(self, text: str) -> list[str]:
        return _TOKEN.findall(self.language.lower(self.language.normalize(text)))

    def statistics(self, pairs: Pairs) -> NDArray[np.float64]:
        """Each pair's scores, 0-100, with shape (pairs, METRICS, precision / recall / F1)."""
        scorer = RougeScorer(self.rouge_types, tokenizer=self)
        rows = map(scorer.score, pairs.references, pairs.outputs, strict=True)
        return 100 * np.array([[row[name] for name in self.rouge_types] for row in rows], dtype=np.float64)


class LemmaScorer(UnicodeScorer):
    """ROUGE over lemmas: the right word in the wrong form still counts."""

    name = "lemma"

    def __init__(self, language: Language, stem: bool) -> None:
        if not language.can("analyse"):
            raise PluginError(
                f"The 'lemma' scorer needs lemmas, and language {language.name!r} cannot analyse words. "
                "Pass scorer='unicode', or learn a language from a treebank with `morphsum new-language`."
            )
        super().__init__(language, stem)

    def tokenize(self, text: str) -> list[str]:
        return [lemma for lemma, _ in self.language.analyse(super().tokenize(text))]


class PerlScorer(UnicodeScorer):
    """ROUGE-1.5.5's conventions: ASCII tokens, Porter stems, and summary-level ROUGE-L over lines."""

    name = "perl"
    rouge_types = ("rouge1", "rouge2", "rougeLsum")

    def __init__(self, language: Language, stem: bool) -> None:
        super().__init__(language, stem)
        self.stemmed = stem
        self._fold = cache(DefaultTokenizer(use_stemmer=stem).tokenize)

    def tokenize(self, text: str) -> list[str]:
        # Split before lower-casing, which would turn «İ» into an ASCII letter that the script never sees.
        return [token for word in _ASCII_TOKEN.findall(text) for token in self._fold(word)]

    def statistics(self, pairs: Pairs) -> NDArray[np.float64]:
        if (share := _non_ascii_share(pairs.references)) > 0.5:
            raise DataError(
                f"{share:.0%} of the letters in the references are not ASCII, "
                "and the 'perl' scorer would drop them. Pass scorer='unicode'."
            )
        return super().statistics(pairs)


_BY_NAME = {scorer.name: scorer for scorer in (UnicodeScorer, LemmaScorer, PerlScorer)}
SCORERS = tuple(_BY_NAME)


def make_scorer(name: str, language: str | Language, stem: bool) -> UnicodeScorer:
    if name not in SCORERS:
        raise SettingsError(f"There is no scorer {name!r}. Choose one of {', '.join(SCORERS)}.")
    return _BY_NAME[name](registry.language(language), stem)


def _non_ascii_share(texts: Iterable[str]) -> float:
    letters = "".join(filter(str.isalpha, "".join(texts)))
    return 1 - len(letters.encode("ascii", "ignore")) / len(letters) if letters else 0.0
