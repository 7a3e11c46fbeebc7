"""Russian features from natasha's parser, tagger and word vectors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import chain, islice
from typing import Any

import numpy as np
from morphsum.errors import PluginError
from morphsum.features import Column, Dependency, DependencyFeature, Feature, Sentences
from morphsum.languages import Language


@cache
def _navec() -> Any:
    return import_module("natasha").NewsEmbedding()


@cache
def _model(kind: str) -> Any:
    return getattr(import_module("natasha"), kind)(_navec())


def _annotate(kind: str, sentences: Sentences) -> list[list[Any]]:
    """The tokens that a natasha model gives for each sentence.

    Its first convolution reads the padding, so only sentences of one length may share a batch.
    """
    by_length = defaultdict(list)
    for index, words in enumerate(sentences):
        if words:
            by_length[len(words)].append(index)
    tokens: list[list[Any]] = [[] for _ in sentences]
    for indices in by_length.values():
        for index, markup in zip(indices, _model(kind).map([sentences[i] for i in indices]), strict=True):
            tokens[index] = markup.tokens
    return tokens


class _RussianFeature(Feature):
    def __init__(self, language: Language) -> None:
        if language.name != "ru" and language.snowball != "russian":
            raise PluginError(
                f"The features of morphsum-natasha are for Russian, and the language is {language.name!r}. "
                "Choose the language 'ru', or the feature 'spacy' of morphsum-spacy."
            )
        super().__init__(language)


class NatashaDependencies(_RussianFeature, DependencyFeature):
    """Dependency features from natasha's Russian parser."""

    def parse(self, sentences: Sentences) -> list[list[Dependency]]:
        tagged = _annotate("NewsMorphTagger", sentences)
        parsed = _annotate("NewsSyntaxParser", sentences)
        # natasha counts words from 1, and gives a root the head 0.
        return [
            [
                Dependency(tag.pos, None if edge.head_id == "0" else int(edge.head_id) - 1, edge.rel)
                for tag, edge in zip(tags, edges, strict=True)
            ]
            for tags, edges in zip(tagged, parsed, strict=True)
        ]


class NatashaTags(_RussianFeature):
    """Each Russian word's part of speech and grammemes, chosen in context."""

    columns: Mapping[str, int | None] = {"tag": None}

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        tagged = iter(_annotate("NewsMorphTagger", list(chain(*articles))))
        return [
            {"tag": [_tag(token) for token in chain(*islice(tagged, len(article)))]} for article in articles
        ]


def _tag(token: Any) -> str:
    return "|".join([token.pos, *map("=".join, sorted(token.feats.items()))])


class NavecVectors(_RussianFeature):
    """Each Russian word's navec vector, or zeros if it has none."""

    columns: Mapping[str, int | None] = {"vector": 300}

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        vectors = {word: self._vector(word) for word in set(chain(*chain(*articles)))}
        return [{"vector": [vectors[word] for word in chain(*article)]} for article in articles]

    def _vector(self, word: str) -> Any:
        navec, lower = _navec(), self.language.lower(word)
        # The folded spelling goes first, so that «ёлка» and «елка» are one word here too.
        for spelling in (self.language.fold(lower), lower):
            if spelling in navec:
                return navec[spelling]
        return np.zeros(navec.pq.dim, np.float32)
