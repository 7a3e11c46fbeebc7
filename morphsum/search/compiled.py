"""The search's own start and step, compiled to native code for one article at a time.

In PyTorch a step for one article is some 300 calls, and nearly all of its time is their overhead.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional

from morphsum.model.batch import Source
from morphsum.model.network import PointerGenerator
from morphsum.presets import UNREWARDED
from morphsum.search.constraints import Lexicon
from morphsum.search.endings import Endings
from morphsum.search.native import native, refilled, tensors
from morphsum.search.step import Articles, Beam, Search

type Step = Callable[[Articles, Beam, int], tuple[Beam, Endings]]

#: The compiler takes a length of 1 for a constant, also in a part of a tensor.
_SPARE_HISTORY = 4


class Compiled:
    """It is compiled for the first search that it meets, and serves all that are alike.

    Native code checks no shapes, so every source is padded to one length.
    """

    def __init__(self, network: PointerGenerator, bf16: bool, length: int) -> None:
        """`length` is that of the longest source to serve."""
        self._length = length
        precision = torch.bfloat16 if bf16 else torch.float32
        self._network = copy.deepcopy(network).requires_grad_(False).eval().to(precision)
        self._kind: object = None

    def begin(self, search: Search, source: Source) -> tuple[Articles, Beam, Step] | None:
        """For one article with no demands. None if the search is not of the kind that was compiled."""
        if source.ids.shape[1] > self._length or self._kind not in (None, _kind(search)):
            return None
        search, source = self._padded(search, source)
        if self._kind is None:
            self._compile(search, source)
        lexicon = tensors(search.lexicon)
        begun = iter(self._begin([*lexicon, *tensors(source)]))
        articles, beam = (refilled(like, begun) for like in self._begun)
        fixed = [*lexicon, *tensors(articles)]

        def step(articles: Articles, beam: Beam, time: int) -> tuple[Beam, Endings]:
            scores, tiers, *after = self._step([*fixed, *tensors(beam), torch.tensor(float(time))])
            endings = Endings(articles.number, beam.parents, beam.pieces, scores, tiers)
            return refilled(beam, iter(after)), endings

        return articles, beam, step

    def _padded(self, search: Search, source: Source) -> tuple[Search, Source]:
        if not (more := self._length - source.ids.shape[1]):
            return search, source
        lexicon, rows = search.lexicon, (0, 0, 0, more)
        lexicon = lexicon._replace(
            entries=functional.pad(lexicon.entries, rows),
            slots=functional.pad(lexicon.slots, (0, more)),
            entry_of=functional.pad(lexicon.entry_of, (0, more)),
        )
        return replace(search, lexicon=lexicon), Source(*(functional.pad(part, rows) for part in source))

    def _compile(self, search: Search, source: Source) -> None:
        def begin(network: PointerGenerator, lexicon: Lexicon, source: Source) -> tuple[Articles, Beam]:
            articles, beam = replace(search, network=network, lexicon=lexicon).begin(source, 1, None, None)
            return articles, _widened(beam, search.width)

        def step(network: PointerGenerator, lexicon: Lexicon, *state: Any) -> tuple[Tensor, Tensor, Beam]:
            """Its `time` is a tensor, which only a prefix would mind."""
            beam, endings = replace(search, network=network, lexicon=lexicon).step(*state)
            return endings.scores, endings.tiers, beam

        network, lexicon = self._network, search.lexicon
        self._begun = begin(network, lexicon, source)
        constants = _kind(search), self._length, network.settings, lexicon.first_piece_names_word
        varying = [(lexicon.paradigms, 0), (self._begun[1].progress.history, 2)]
        self._begin = native(begin, network, (lexicon, source), varying, constants)
        self._step = native(step, network, (lexicon, *self._begun, torch.tensor(0.0)), varying, constants)
        self._kind = _kind(search)


def _kind(search: Search) -> object:
    """All that it reads and that is no tensor. The limits of length reach it as tensors."""
    settings = search.settings
    scoring = [getattr(settings, name) for name in ("length_penalty", *UNREWARDED)]
    return scoring, settings.beam, search.width, settings.block_repeats, search.lexicon.has_pieces


def _widened(beam: Beam, width: int) -> Beam:
    """A first beam, with the shapes of any later one. All of its hypotheses but one are dead."""
    copies = (part.repeat_interleave(width, 1) for part in tensors(beam)[1:-1])
    scores = functional.pad(beam.scores, (0, width - 1), value=-torch.inf)
    wide = cast(Beam, refilled(beam, iter([scores, *copies, beam.finished])))
    history = functional.pad(wide.progress.history, (0, _SPARE_HISTORY))
    return wide._replace(progress=wide.progress._replace(history=history))
