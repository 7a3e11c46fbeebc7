"""Tells the search, in tensors, what the language knows about each token."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, cycle, islice, repeat
from operator import not_

import numpy as np
import torch
from torch import Tensor

from morphsum.encodings import Piece
from morphsum.folder import Model
from morphsum.generation.requests import Request
from morphsum.ids.arrays import RESERVED, UNKNOWN, Array, Sequences
from morphsum.ids.vocabulary import Numbering, Token, column_of, paradigm_ids, tokens_of
from morphsum.model.batch import to_tensor
from morphsum.preprocessing.encoded import SPACED, SPACING, Encoded
from morphsum.search.constraints import (
    ANY_SENTENCE,
    IDLE,
    KEY,
    KIND,
    LONGEST_IDLE,
    PARADIGM,
    SENTENCES,
    TOKEN,
    WORDS,
    Lexicon,
)
from morphsum.search.phrase import BRACKETS, CLOSING_QUOTES, KINDS, Kind, Role
from morphsum.settings import SearchSettings

_OPENING_QUOTES = frozenset(sign for sign, closer in BRACKETS.items() if closer in CLOSING_QUOTES)
_QUOTES = _OPENING_QUOTES | CLOSING_QUOTES
_SIGN = KINDS[Kind(Role.SIGN)]
_SHORT_WORD = 3
_LINKS = frozenset(",:;-–—/\\|&=№$€£#@*<")
_COLUMNS = IDLE + 1
_UNLIMITED = 2**30
_BITS = [1 << sentence for sentence in range(63)]


class LexiconMaker:
    def __init__(self, model: Model, device: torch.device) -> None:
        self._prep, self._vocabulary, self._device = model.preprocessor, model.vocabulary, device
        vocabulary, self._generator = model.vocabulary, model.network.generator
        self._tag_ids = vocabulary.value_ids[self._prep.factors[0]]
        self._entry = lru_cache(20_000)(self._entry_of)
        self._paradigm = lru_cache(20_000)(self._paradigm_of)
        self._mask_of_tags = lru_cache(20_000)(
            lambda tags: self._mask_of([paradigm_ids(tags, self._tag_ids)])
        )
        self._output_masks = [self._mask_of([ids]) for ids in vocabulary.paradigms or [[]]]
        tokens = vocabulary.tokens[: vocabulary.outputs]
        outputs = self._entries(tokens, np.arange(len(tokens)) + RESERVED, vocabulary.paradigm_of)
        self._outputs = to_tensor(np.pad(outputs, ((RESERVED, 0), (0, 0))), device)
        self._quotes = [number for number, (text, _) in enumerate(tokens, RESERVED) if text in _QUOTES]
        self._has_pieces = any(continues for _, continues in vocabulary.tokens)

    def __call__(
        self, requests: Sequence[Request], sequences: Sequences, unknown: Numbering, settings: SearchSettings
    ) -> Lexicon:
        """`sequences` holds the requests' articles. The entries of their prefixes come last, in order."""
        articles, device = [request.article for request in requests], self._device
        paradigms = Numbering(first=len(self._output_masks))
        tokens = chain.from_iterable(article.tokens for article in articles)
        factors = (column_of(articles, name) for name in self._prep.encoding.factors)
        masks = map(self._paradigm, tokens, *factors, strict=True)
        entries = self._entries(
            tokens_of(articles), sequences.ids[:, 0], list(map(paradigms.__getitem__, masks))
        )
        entries[:, KIND] += np.fromiter(chain(*map(_quoted, articles)), bool) & (entries[:, KIND] < _SIGN)
        _tie_to_sentences(entries, articles, articles)
        padded = sequences.padded(np.arange(len(articles)), entries)
        given = [self._given(r.prefix, r.article, unknown, paradigms) for r in requests if r.prefix]
        source = to_tensor(np.concatenate([padded.reshape(-1, _COLUMNS), *given]), device)

        words = padded[..., WORDS].sum(1)
        # The model would pad an article that is no longer than a headline out with fiction.
        copy_only = (words <= settings.min_words) & (self._generator.gate is not None)
        ids = to_tensor(padded[..., TOKEN], device)
        slots = self._generator.slots(ids, ids)
        limits = [
            (-1 if request.complete else settings.max_words, request.max_chars or _UNLIMITED, LONGEST_IDLE)
            for request in requests
        ]
        table = np.frombuffer(bytearray().join([*self._output_masks, *paradigms]), bool)
        return Lexicon(
            entries=torch.cat([self._outputs, source]),
            slots=slots,
            entry_of=self._entry_of_slots(requests, slots, copy_only),
            paradigms=torch.from_numpy(table).view(-1, sum(self._vocabulary.sizes.factors)).to(device),
            min_words=to_tensor(
                np.clip(words - 1, [r.least_words or 1 for r in requests], settings.min_words), device
            ),
            limits=to_tensor(np.array(limits), device),
            has_pieces=self._has_pieces or any(continues for _, continues in unknown),
            first_piece_names_word=self._prep.encoding.first_piece_names_word,
        )

    def _entry_of_slots(self, requests: Sequence[Request], slots: Tensor, copy_only: Array) -> Tensor:
        outputs, (batch, length) = len(self._outputs), slots.shape
        table = np.empty((batch, outputs + length), np.int32)
        table[:, :outputs], table[:, outputs:] = np.arange(outputs), 0
        table[copy_only] = 0
        # Opening a quotation leads nowhere if the article has no quoted words.
        plain = [
            _QUOTES.isdisjoint(chain(r.article.tokens, r.prefix.tokens if r.prefix else ())) for r in requests
        ]
        table[np.ix_(plain, self._quotes)] = 0
        own = torch.arange(outputs, outputs + slots.numel(), dtype=torch.int32, device=self._device)
        return torch.from_numpy(table).to(self._device).scatter_(1, slots, own.view_as(slots))

    def _given(self, prefix: Encoded, article: Encoded, unknown: Numbering, paradigms: Numbering) -> Array:
        """A prefix's entries. Each allows only the factors that spell it as it was typed."""
        prep, vocabulary = self._prep, self._vocabulary
        ids, masks = vocabulary.sequences([prefix], unknown).ids, []
        for piece, (_, tag, *others) in zip(prep.pieces(prefix, 0, len(prefix)), ids.tolist(), strict=True):
            forms = prep.encoding.forms(piece) or {}
            form = prep.encoding.decode([piece])
            alike = [name for name in forms if prep.language.fold(forms[name]) == form]
            tags = paradigm_ids(alike, self._tag_ids) if alike else [tag]
            masks.append(paradigms[self._mask_of([tags, *([value] for value in others)])])
        entries = self._entries(tokens_of([prefix]), ids[:, 0], masks)
        _tie_to_sentences(entries, [prefix], [article])
        if entries[-1, KIND] < _SIGN:
            # No piece may continue its last word, as none may continue a sign.
            promises = prep.language.lower(prefix.words[-1]) in prep.language.function_words
            entries[-1, KIND] = KINDS[Kind(Role.LINK if promises else Role.SIGN)]
        return entries

    def _entries(self, tokens: Iterable[Token], ids: Array, paradigms: Sequence[int]) -> Array:
        entries = np.frombuffer(bytearray().join(map(self._entry, tokens)), np.int64).reshape(-1, _COLUMNS)
        entries[:, TOKEN], entries[:, PARADIGM] = ids, paradigms
        entries[:, KEY] *= ids
        return entries

    def _entry_of(self, token: Token) -> bytes:
        """Its KEY is only the sign, and its TOKEN and PARADIGM are left to fill in."""
        text, continues = token
        kind, content = self._kind(text, continues)
        starts_word = kind.role in (Role.WORD, Role.FUNCTION_WORD)
        spaced = starts_word or (text in "—–" and not continues)
        key = 0 if kind.bracket else 1 if content else -1
        counts = starts_word, len(text) + spaced, -_UNLIMITED if content else 1
        row = (0, KINDS[kind], key, 0, ANY_SENTENCE, *counts)
        return np.array(row, np.int64).tobytes()

    def _kind(self, text: str, continues: bool) -> tuple[Kind, bool]:
        """The token's kind, and whether it belongs to a content word, which a headline does not repeat."""
        if continues:
            return Kind(Role.FLEXION if self._prep.encoding.first_piece_names_word else Role.PIECE), True
        if any(map(str.isalnum, text)):
            listed = self._prep.language.function_words
            # With no list to go by, a short word may repeat, and only a single letter cannot end a headline.
            if text in listed or (not listed and len(text) == 1 and text.isalpha()):
                return Kind(Role.FUNCTION_WORD), False
            return Kind(Role.WORD), bool(listed) or len(text) > _SHORT_WORD
        if (bracket := Kind(Role.SIGN, bracket=text)) in KINDS:
            return bracket, False
        return Kind(Role.LINK if text in _LINKS else Role.SIGN), False

    def _paradigm_of(self, text: str, *factors: str) -> bytes:
        forms = self._prep.encoding.forms(Piece(text, factors))
        return self._mask_of_tags(None if forms is None else tuple(forms))

    def _mask_of(self, allowed: Sequence[Sequence[int]]) -> bytes:
        """Bans all but these values of the first factors. With none given, any real value is allowed."""
        masks = [np.ones(size, bool) for size in self._vocabulary.sizes.factors]
        for factor, mask in enumerate(masks):
            ids = list(allowed[factor]) if factor < len(allowed) else []
            mask[ids or slice(RESERVED, None) if len(mask) > RESERVED else UNKNOWN] = False
        return np.concatenate(masks).tobytes()


def _quoted(article: Encoded) -> Iterator[bool]:
    """Whether each piece's token stands anywhere within quotation marks."""
    quoted, depth = set(), 0
    if not _QUOTES.isdisjoint(article.tokens):
        for token, spacing in zip(article.tokens, article.factors[SPACING], strict=True):
            if token in _QUOTES:
                # A mark that could go either way opens after a space.
                either = token in _OPENING_QUOTES and (spacing == SPACED or not depth)
                depth = max(depth + (1 if either or token not in CLOSING_QUOTES else -1), 0)
            elif depth:
                quoted.add(token)
    return map(quoted.__contains__, article.tokens)


def _tie_to_sentences(entries: Array, texts: Sequence[Encoded], articles: Sequence[Encoded]) -> None:
    """Fills in SENTENCES for the first piece of each content word of the texts that its article holds."""
    bits: list[int] = []
    for text, article in zip(texts, articles, strict=True):
        firsts, held = compress(article.tokens, map(not_, article.continues)), dict[str, int]()
        for bit, length in zip(cycle(_BITS), article.sentences):
            for token in islice(firsts, length):
                held[token] = held.get(token, 0) | bit
        bits += map(held.get, text.tokens, repeat(ANY_SENTENCE))
    np.copyto(entries[:, SENTENCES], bits, where=(entries[:, KEY] > 0) & (entries[:, WORDS] > 0))
