"""Candidate headlines, with where each of their words came from."""

from dataclasses import dataclass, field
from typing import Literal

from morphsum.preprocessing.cleaning import Span
lazy from morphsum.explanation import fragment, page

type Origin = Literal["copied", "inflected", "generated"]


@dataclass(frozen=True)
class Article:
    #: As it was passed, markup and all.
    text: str
    #: Where each word or sign that the model read starts and ends.
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Word:
    text: str
    #: Where its source word starts and ends in the article as it was passed; None if it was generated.
    span: Span | None
    origin: Origin
    #: None if the language has no morphology.
    lemma: str | None = None
    grammemes: str | None = None
    #: Whether no space stands before it.
    attached: bool = field(default=False, repr=False)
    #: How much the model looked at each of the article's spans when it chose this word.
    attention: tuple[float, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Candidate:
    text: str
    #: The log-probability, over the length penalty.
    score: float
    words: tuple[Word, ...]
    article: Article = field(repr=False)

    def _repr_html_(self) -> str:
        return Candidates([self])._repr_html_()


class Candidates(list[Candidate]):
    """A list that a notebook shows with each word's origin."""

    def to_html(self) -> str:
        """A self-contained page that explains the candidates."""
        return page(self)

    def _repr_html_(self) -> str:
        return fragment(self)
