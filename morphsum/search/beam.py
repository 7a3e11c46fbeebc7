"""Beam search: steps, until every article of a batch is finished."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from morphsum.model.batch import Source
from morphsum.model.network import PointerGenerator
from morphsum.search.compiled import Compiled
from morphsum.search.constraints import Lexicon
from morphsum.search.demands import Prefix, Runs
from morphsum.search.endings import Hypothesis, trace
from morphsum.search.phrase import automaton
from morphsum.search.step import Search
from morphsum.settings import SearchSettings

_MOST_PIECES_PER_WORD = 8
#: Looking for finished articles makes the host wait for a GPU, so there it is not done at every step.
_CHECK_EVERY = 4


@torch.inference_mode()
def beam_search(
    network: PointerGenerator,
    source: Source,
    lexicon: Lexicon,
    settings: SearchSettings,
    wanted: int = 1,
    runs: Runs | None = None,
    prefix: Prefix | None = None,
    compiled: Compiled | None = None,
) -> list[Iterator[Hypothesis]]:
    """The hypotheses of each article, the best first. The search goes on until `wanted` have finished."""
    # Under a limit of characters, many hypotheses run into it before they can end.
    width = (
        settings.beam * (1 if runs is None else 1 + runs.meets.shape[2]) * (2 if settings.max_chars else 1)
    )
    search = Search(network, lexicon, settings, automaton(source.ids.device), width)
    plain = len(source.ids) == wanted == 1 and not (runs or prefix)
    begun = compiled.begin(search, source) if compiled and plain else None
    articles, beam, step = begun or (*search.begin(source, wanted, runs, prefix), search.step)
    record = []
    forced = 0 if prefix is None else prefix.entries.shape[1]
    for time in range(forced + _MOST_PIECES_PER_WORD * (settings.max_words + 1)):
        beam, endings = step(articles, beam, time)
        record.append(endings)
        if not time or (time % _CHECK_EVERY and source.ids.is_cuda):
            continue
        best = beam.scores[:, 0].tolist()
        rows = _rows_to_keep(len(best) - best.count(-torch.inf))
        if not rows:
            break
        if rows < len(best):
            kept = beam.scores[:, 0].isinf().argsort(stable=True)[:rows]
            articles, beam = _rows(articles, kept), _rows(beam, kept)
    return trace(record[1:], len(source.ids))


def _rows_to_keep(unfinished: int) -> int:
    """One of a few round sizes, since the CPU compiles kernels for each, and shrinking copies the rest."""
    step = 1 << max(unfinished.bit_length() - (2 if unfinished > 32 else 1), 0)
    return -(-unfinished // step) * step


def _rows[Parts: tuple[Any, ...]](parts: Parts, rows: Tensor) -> Parts:
    def kept(part: Any) -> Any:
        return part.index_select(0, rows) if isinstance(part, Tensor) else part and _rows(part, rows)

    return type(parts)(*map(kept, parts))
