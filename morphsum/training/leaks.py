"""Signs that a corpus gives its answers away, which would make a model look better than it is."""

from collections.abc import Sequence

import numpy as np

from morphsum.data import Pair
from morphsum.data.spooling import blocks_of
from morphsum.ids.arrays import Array, Sequences
from morphsum.ids.vocabulary import Vocabulary, tokens_of
from morphsum.preprocessing.preprocessor import Preprocessor

#: In any large corpus, a few articles happen to open with their headline's words.
_NOTABLE_SHARE = 0.01
_ROWS_AT_ONCE = 2**16
#: An article's sketch is made of its length and this many of its tokens.
_PROBES = 8
_FEWEST_KNOWN = 6


def repeats_headline(row: tuple[bytes, bytes]) -> bool:
    """Whether a clean article opens with its headline, and does not go on with the same sentence."""
    text, target = row
    headline = target.decode().rstrip(".").casefold()
    top = text[: len(target) + 8].decode(errors="ignore")
    if not top.casefold().startswith(headline):
        return False
    rest = top[len(headline) :]
    goes_on = rest[:1].isalnum() or rest[:1] == "," or (rest[1:2].islower() and not top.islower())
    return not goes_on


def repeated_headlines_warning(count: int, rows: int, example: str) -> str | None:
    if count < _NOTABLE_SHARE * rows:
        return None
    return (
        f"{count:,} of {rows:,} articles start with their own headline, such as {example[:80]!r}. "
        "Remove it from the text, or the model will learn to copy the first line."
    )


def shared_rows_warning(
    valid: Sequence[Pair], source: Sequences, prep: Preprocessor, vocabulary: Vocabulary, words: int
) -> str | None:
    """Articles are compared as ids, which are all that a cached corpus has, up to their first `words`."""
    unknown = vocabulary.sizes.tokens
    articles: dict[int, Array] = {}
    for batch in blocks_of(enumerate(valid)):
        texts = [text if vocabulary.reads_capitals else prep.language.lower(text) for _, (text, _) in batch]
        for (index, _), article in zip(batch, prep.encode_batch(texts, words), strict=True):
            ids = np.array([vocabulary.token_ids.get(t, unknown) for t in tokens_of([article])], np.int32)
            # Unknown tokens all look alike here, so an article made of them proves nothing.
            if np.count_nonzero(ids < unknown) >= min(_FEWEST_KNOWN, len(ids)):
                articles[index] = ids
    found = _among(list(articles.values()), source, unknown) if articles else set()
    shared = [index for index, ids in articles.items() if ids.tobytes() in found]
    if not shared:
        return None
    return (
        f"{len(shared):,} of {len(valid):,} validation articles are also in the training data, such as "
        f"{valid[shared[0]].target[:80]!r}. Remove them from either, or validation will score too high."
    )


def _among(articles: Sequence[Array], source: Sequences, unknown: int) -> set[bytes]:
    """The ids of the source's articles that may be among these. Sketches rule out nearly all the others."""
    offsets = np.cumsum([0, *map(len, articles)])
    wanted = _sketches(np.concatenate(articles)[:, None], offsets, unknown)
    found = set()
    for first in range(0, len(source), _ROWS_AT_ONCE):
        offsets = source.offsets[first : first + _ROWS_AT_ONCE + 1]
        for row in np.flatnonzero(np.isin(_sketches(source.ids, offsets, unknown), wanted)):
            found.add(np.minimum(source.ids[offsets[row] : offsets[row + 1], 0], unknown).tobytes())
    return found


def _sketches(ids: Array, offsets: Array, unknown: int) -> Array:
    lengths = np.diff(offsets)
    probes = offsets[:-1, None] + lengths[:, None] * np.arange(_PROBES) // _PROBES
    tokens = np.minimum(ids[np.minimum(probes, len(ids) - 1), 0], unknown)  # [articles, probes]
    sketches: Array = lengths + tokens @ np.random.default_rng(0).integers(2**40, size=_PROBES)
    return sketches
