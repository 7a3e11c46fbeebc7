"""The ids of tokens, and of the values of factors and features."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Self

import numpy as np

from morphsum.ids.arrays import RESERVED, UNKNOWN, Sequences, Sizes
from morphsum.preprocessing.encoded import Encoded

#: A piece's text, and whether it continues a word.
type Token = tuple[str, bool]


class Numbering(dict[Any, int]):
    """Gives the next id to each key that it has not seen."""

    def __init__(self, first: int = RESERVED) -> None:
        self.first = first

    def __missing__(self, key: Any) -> int:
        self[key] = self.first + len(self)
        return self[key]


@dataclass(frozen=True)
class Vocabulary:
    """Each list holds the values of the ids from RESERVED on."""

    tokens: list[Token]
    #: How many of the first tokens can be generated.
    outputs: int
    factors: dict[str, list[str]]
    features: dict[str, list[str]]
    #: The dense features, with their widths.
    dense: dict[str, int]
    #: Sets of ids of the first factor, such as the tags of one paradigm. An empty one allows any.
    paradigms: list[list[int]]
    #: For each token that can be generated, the number of its paradigm.
    paradigm_of: list[int]
    #: The scripts of the training articles.
    scripts: list[str]
    #: Whether the training articles, and the training headlines, have capitals.
    reads_capitals: bool
    writes_capitals: bool

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(
            RESERVED + len(self.tokens),
            RESERVED + self.outputs,
            tuple(RESERVED + len(values) for values in self.factors.values()),
            tuple(RESERVED + len(values) for values in self.features.values()),
            sum(self.dense.values()),
        )

    @cached_property
    def token_ids(self) -> dict[Token, int]:
        return number(self.tokens)

    @cached_property
    def value_ids(self) -> dict[str, dict[str, int]]:
        return {name: number(values) for name, values in (self.factors | self.features).items()}

    def sequences(self, texts: Sequence[Encoded], unknown: Numbering) -> Sequences:
        """The ids of texts. `unknown`, which must start after the vocabulary, numbers the other tokens."""
        tokens = [self.token_ids.get(token) or unknown[token] for token in tokens_of(texts)]
        columns = [
            list(map(ids.get, column_of(texts, name), repeat(UNKNOWN)))
            for name, ids in self.value_ids.items()
            if name in self.factors or texts[0].features
        ]
        return assemble(texts, [tokens, *columns], self.dense)

    def encoded(self, columns: Sequence[Sequence[int]], unknown: Sequence[Token]) -> Encoded:
        """The strings of a column of tokens and a column for each factor. An UNKNOWN value is empty."""
        known = self.sizes.tokens
        tokens = [self.tokens[i - RESERVED] if i < known else unknown[i - known] for i in columns[0]]
        factors = {
            name: [values[i - RESERVED] if i >= RESERVED else "" for i in column]
            for (name, values), column in zip(self.factors.items(), columns[1:], strict=True)
        }
        return Encoded([text for text, _ in tokens], [continues for _, continues in tokens], factors)

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(**stored | {"tokens": list(map(tuple, stored["tokens"]))})


def number(values: Iterable[Any]) -> dict[Any, int]:
    return {value: index for index, value in enumerate(values, RESERVED)}


def tokens_of(texts: Iterable[Encoded]) -> Iterable[Token]:
    return chain.from_iterable(zip(text.tokens, text.continues, strict=True) for text in texts)


def column_of(texts: Iterable[Encoded], name: str) -> Iterable[Any]:
    return chain.from_iterable(
        (text.factors if name in text.factors else text.features)[name] for text in texts
    )


def assemble(
    texts: Sequence[Encoded], columns: Sequence[Sequence[int]], dense: Mapping[str, int]
) -> Sequences:
    """Sequences of columns of ids, and of the texts' dense features if they have any."""
    ids = np.array(columns, np.int32).T
    vectors = [
        np.array(list(column_of(texts, name)), np.float16).reshape(len(ids), width)
        for name, width in dense.items()
        if texts[0].features
    ]
    offsets = np.cumsum([0, *map(len, texts)])
    return Sequences(ids, np.hstack([np.zeros((len(ids), 0), np.float16), *vectors]), offsets)


def paradigm_ids(tags: Iterable[str] | None, tag_ids: Mapping[str, int]) -> tuple[int, ...]:
    """The ids of a paradigm's tags: none if any tag will do, UNKNOWN if the model knows none of them."""
    if tags is None:
        return ()
    return tuple(tag_ids[tag] for tag in tags if tag in tag_ids) or (UNKNOWN,)
