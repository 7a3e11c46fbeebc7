"""The five dependency features of Özkan and Güngör (section III-C), for any parser."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import ClassVar, NamedTuple

from morphsum.errors import PluginError
from morphsum.features.base import Column, Feature, Sentences

# Larger values are too rare to learn an embedding each, so they share these.
_LAST_POSITION = 50
_LAST_DEPTH = 15
_RELATIVE_CLASSES = 10


class Dependency(NamedTuple):
    """A word's part of speech and its incoming edge."""

    pos: str
    #: The index of its head in the sentence, from 0. A root has None, or its own index.
    head: int | None
    label: str


class DependencyFeature(Feature):
    """Each word's place in its sentence and in the parse tree. A subclass writes `parse`."""

    columns: Mapping[str, int | None] = dict.fromkeys(("pos", "label", "position", "relative", "depth"))
    #: A longer sentence is parsed in parts, because a parser's time and memory may be quadratic.
    longest_sentence: ClassVar[int] = 200

    def parse(self, sentences: Sentences) -> Sequence[Sequence[Dependency]]:
        """A Dependency, or a plain triple, for each word of each sentence, without re-tokenising.

        No sentence is empty or longer than `longest_sentence`. The edges need not form a tree.
        """
        raise NotImplementedError

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        parts = [part for sentence in chain(*articles) for part in self._parts(sentence)]
        parses = list(self.parse(parts)) if parts else []
        if list(map(len, parses)) != list(map(len, parts)):
            raise PluginError(
                f"{type(self).__name__}.parse must give one Dependency for each word of each sentence. "
                "Pass the words to the parser as they are, so that it does not split them again."
            )
        words = chain.from_iterable(map(_with_depths, parses))
        return [self._columns(article, words) for article in articles]

    def _parts(self, sentence: Sequence[str]) -> Sentences:
        size = self.longest_sentence
        return [sentence[start : start + size] for start in range(0, len(sentence), size)]

    def _columns(self, article: Sentences, words: Iterator[tuple[str, str, int]]) -> Mapping[str, Column]:
        columns: dict[str, list[str]] = {name: [] for name in DependencyFeature.columns}
        for length in map(len, article):
            for position, (pos, label, depth) in enumerate(islice(words, length)):
                columns["pos"].append(pos)
                columns["label"].append(label)
                columns["position"].append(str(min(position, _LAST_POSITION)))
                columns["relative"].append(str(position * _RELATIVE_CLASSES // length))
                columns["depth"].append(str(min(depth, _LAST_DEPTH)))
        return columns


def _with_depths(parse: Sequence[Dependency]) -> Iterator[tuple[str, str, int]]:
    parts_of_speech, heads, labels = zip(*parse, strict=True)
    return zip(parts_of_speech, labels, _depths(heads), strict=True)


def _depths(heads: Sequence[int | None]) -> list[int]:
    """Each word's distance from a root, in linear time.

    A word is a root if its head is not in the sentence, or if it lies on a cycle.
    """
    depths: dict[int, int] = {}
    for start in range(len(heads)):
        path: dict[int, int] = {}  # each word on the way up, with its distance from `start`
        word: int | None = start
        while word is not None and 0 <= word < len(heads) and word not in depths and word not in path:
            path[word] = len(path)
            word = heads[word]
        # How far `start` is from its root: where a cycle begins, above a known word, or the last one seen.
        top = -1 if word is None else word
        distance = path[top] if top in path else len(path) + depths.get(top, -1)
        for seen, steps in path.items():
            depths[seen] = max(distance - steps, 0)
    return [depths[word] for word in range(len(heads))]
