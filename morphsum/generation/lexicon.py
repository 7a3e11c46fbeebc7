"""Tells the search, in tensors, what the language knows about each token."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import torch

from morphsum.encodings import Piece
from morphsum.ids.arrays import RESERVED, Array, Sequences
from morphsum.ids.vocabulary import Vocabulary, column_of, paradigm_ids, tokens_of
from morphsum.model.batch import to_tensor
from morphsum.preprocessing.encoded import SPACED, SPACING, Encoded
from morphsum.preprocessing.preprocessor import Preprocessor
from morphsum.search.constraints import CLOSES, FIRST_QUOTE, OPENS, WIDTH, Lexicon, Trait

#: Each opening bracket, with its closing one, in the order of their kinds.
BRACKETS = {"(": ")", "[": "]", "«": "»", '"': '"', "„": "“", "“": "”"}
_OPENING_QUOTES = frozenset(list(BRACKETS)[FIRST_QUOTE - 1 :])
_CLOSING_QUOTES = frozenset(BRACKETS[quote] for quote in _OPENING_QUOTES)
_QUOTES = _OPENING_QUOTES | _CLOSING_QUOTES
_SHORT_WORD = 3
_CANNOT_END = frozenset(",:;-–—/\\|&=№$€£#@*<")


class LexiconMaker:
    def __init__(self, prep: Preprocessor, vocabulary: Vocabulary, device: torch.device) -> None:
        self._prep, self._device = prep, device
        tag_ids = vocabulary.value_ids[prep.factors[0]]
        self._values = vocabulary.sizes.factors[0]
        self._traits = lru_cache(200_000)(self._traits_of)
        self._paradigm = lru_cache(200_000)(self._paradigm_of)
        self._mask_of_tags = lru_cache(20_000)(lambda tags: self._mask_of(paradigm_ids(tags, tag_ids)))
        traits = [0] * RESERVED + [
            self._traits_of(token) for token in vocabulary.tokens[: vocabulary.outputs]
        ]
        self._output_traits = to_tensor(np.array(traits), device)
        self._output_paradigms = to_tensor(np.array([0] * RESERVED + vocabulary.paradigm_of), device)
        self._output_masks = [self._mask_of(ids) for ids in vocabulary.paradigms or [[]]]

    def __call__(self, articles: Sequence[Encoded], sequences: Sequences) -> Lexicon:
        traits = list(map(self._traits, tokens_of(articles)))
        tokens = chain.from_iterable(article.tokens for article in articles)
        factors = (column_of(articles, name) for name in self._prep.encoding.factors)
        masks = list(map(self._paradigm, tokens, *factors))
        numbers = {mask: number for number, mask in enumerate(dict.fromkeys(masks), len(self._output_masks))}
        table = np.frombuffer(bytearray().join([*self._output_masks, *numbers]), bool)

        def padded(values: list[int]) -> torch.Tensor:
            return to_tensor(sequences.padded(np.arange(len(articles)), np.array(values)), self._device)

        return Lexicon(
            output_traits=self._output_traits,
            source_traits=padded(traits) | padded(list(chain(*map(_quoted, articles)))) * Trait.QUOTED,
            output_paradigms=self._output_paradigms,
            source_paradigms=padded(list(map(numbers.__getitem__, masks))),
            paradigms=torch.from_numpy(table).view(-1, self._values).to(self._device),
            first_piece_names_word=self._prep.encoding.first_piece_names_word,
        )

    def _traits_of(self, token: tuple[str, bool]) -> int:
        text, continues = token
        spaced = not continues and (text[0].isalnum() or text in "—–")
        return self._role(text, continues) | (len(text) + spaced) << WIDTH

    def _role(self, text: str, continues: bool) -> int:
        if continues:
            flexion = Trait.FLEXION if self._prep.encoding.first_piece_names_word else 0
            return Trait.CONTINUES | Trait.WORD | flexion
        if any(map(str.isalnum, text)):
            listed = self._prep.language.function_words
            # With no list to go by, a short word may repeat, and only a single letter cannot end a headline.
            if text in listed or (not listed and len(text) == 1 and text.isalpha()):
                return Trait.WORD | Trait.CANNOT_END
            return Trait.WORD | (Trait.CONTENT if listed or len(text) > _SHORT_WORD else 0)
        opens, closes = (_kind(text, list(side)) for side in (BRACKETS, BRACKETS.values()))
        return (Trait.CANNOT_END if text in _CANNOT_END else 0) | opens << OPENS | closes << CLOSES

    def _paradigm_of(self, text: str, *factors: str) -> bytes:
        forms = self._prep.encoding.forms(Piece(text, factors))
        return self._mask_of_tags(None if forms is None else tuple(forms))

    def _mask_of(self, ids: Sequence[int]) -> bytes:
        mask: Array = np.zeros(self._values, bool)
        mask[list(ids) or slice(RESERVED, None)] = True
        return mask.tobytes()


def _quoted(article: Encoded) -> Iterator[bool]:
    """Whether each piece is within quotation marks. A mark that could go either way opens after a space."""
    depth = 0
    for token, spacing in zip(article.tokens, article.factors[SPACING], strict=True):
        if token in _QUOTES:
            opens = token in _OPENING_QUOTES and (
                token not in _CLOSING_QUOTES or spacing == SPACED or not depth
            )
            depth = max(depth + (1 if opens else -1), 0)
        yield depth > 0


def _kind(text: str, brackets: list[str]) -> int:
    return brackets.index(text) + 1 if text in brackets else 0
