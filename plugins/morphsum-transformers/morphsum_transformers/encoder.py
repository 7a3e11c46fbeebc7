"""From words to one vector each: subwords, windows, batches and pooling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import batched, chain, starmap
from typing import NamedTuple, cast

import numpy as np
import torch
import transformers
from morphsum.errors import MorphsumError, PluginError
from morphsum.model.hardware import Hardware
from tokenizers import Tokenizer

from morphsum_transformers.files import TOKENIZER, EncoderFiles, reason_of
from morphsum_transformers.loading import load_network
from morphsum_transformers.projection import Vectors

_LONGEST_WINDOW = 512
#: A URL or an embedded image would otherwise push its neighbours out of the window.
_SUBWORDS_OF_A_WORD = 16
#: Windows are padded to a multiple of this, so that the padding does not depend on the rest of the batch.
_LENGTH_STEP = 8
_BATCH_SUBWORDS = {"cpu": 1024, "cuda": 16384}


class _Window(NamedTuple):
    article: int
    #: With the special tokens.
    ids: list[int]
    #: The positions in it that no other window sees better, and the word of each.
    kept: slice
    words: list[int]


class Encoder:
    def __init__(self, files: EncoderFiles, layer: int | None, hardware: Hardware) -> None:
        self._hardware = hardware
        self._network = load_network(files, layer).to(hardware.device)
        if hardware.bf16:
            # Autocast would convert these anew for each batch. The embeddings stay mapped from the file.
            for module in self._network.modules():
                if isinstance(module, torch.nn.Linear):
                    module.bfloat16()
        config = self._network.config
        self.width: int = config.hidden_size
        self._padding: int = config.pad_token_id or 0
        self._tokenizer = _tokenizer(files, config.vocab_size)
        probe = self._tokenizer.encode("a")
        own = [place for place, sequence in enumerate(probe.sequence_ids) if sequence is not None] or [1, 0]
        self._opening, self._closing = probe.ids[: own[0]], probe.ids[own[-1] + 1 :]
        # RoBERTa and its kin never use their first two positions.
        positions = min(getattr(config, "max_position_embeddings", np.inf) - 2, _LONGEST_WINDOW)
        self._room = int(positions // _LENGTH_STEP * _LENGTH_STEP) - len(self._opening + self._closing)
        # An architecture that needs more than ids fails here, where the failure is explained.
        self._states([_Window(0, probe.ids, slice(0), [])], _LENGTH_STEP)

    def vectors(self, articles: Sequence[Sequence[str]]) -> list[Vectors]:
        """For each article, [words, width]: the standardised mean of each word's subwords, or zeros."""
        sums = [torch.zeros(len(words), self.width) for words in articles]
        by_length = defaultdict(list)
        for window in chain.from_iterable(starmap(self._windows, enumerate(articles))):
            by_length[len(window.ids) + -len(window.ids) % _LENGTH_STEP].append(window)
        for length, windows in by_length.items():
            size = _BATCH_SUBWORDS[self._hardware.device.type] // length
            for batch in batched(windows, size, strict=False):
                for window, states in zip(batch, self._states(batch, length), strict=True):
                    sums[window.article].index_add_(0, torch.tensor(window.words), states[window.kept])
        # Standardising makes a sum equal to a mean, and keeps every encoder within the range of fp16.
        return [torch.layer_norm(total, [self.width]).half().numpy() for total in sums]

    def _windows(self, article: int, words: Sequence[str]) -> Iterator[_Window]:
        ids, owners = self._subwords(words)
        margin, done = self._room // 8, 0
        while done < len(ids):
            start = max(min(done - margin, len(ids) - self._room), 0)
            stop = start + self._room
            until = len(ids) if stop >= len(ids) else stop - margin
            shift = len(self._opening) - start
            framed = self._opening + ids[start:stop] + self._closing
            yield _Window(article, framed, slice(done + shift, until + shift), owners[done:until])
            done = until

    def _subwords(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """The ids, and the word that each belongs to."""
        # A byte-level tokenizer knows the start of a word only by its space, and the others ignore one.
        # None accepts a lone surrogate, which JSON can hold.
        spaced = [f" {word}".encode(errors="replace").decode() for word in words]
        found = self._tokenizer.encode(spaced, is_pretokenized=True, add_special_tokens=False)
        ids, owners = found.ids, cast(list[int], found.word_ids)
        kept = [
            place
            for place, owner in enumerate(owners)
            if place < _SUBWORDS_OF_A_WORD or owners[place - _SUBWORDS_OF_A_WORD] != owner
        ]
        return [ids[place] for place in kept], [owners[place] for place in kept]

    def _states(self, batch: Sequence[_Window], length: int) -> torch.Tensor:
        """[windows, length, width]"""
        device = self._hardware.device
        ids = torch.tensor([w.ids + [self._padding] * (length - len(w.ids)) for w in batch], device=device)
        real = torch.arange(length) < torch.tensor([len(window.ids) for window in batch])[:, None]
        with torch.no_grad(), self._hardware.autocast():
            output = self._network(input_ids=ids, attention_mask=real.long().to(device), return_dict=True)
        states: torch.Tensor = output.last_hidden_state.float().cpu()
        return states


def _tokenizer(files: EncoderFiles, embeddings: int) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
    if (size := tokenizer.get_vocab_size(with_added_tokens=False)) > embeddings:
        raise ValueError(f"its tokenizer has {size} subwords, and its network only {embeddings}")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # So that a `</s>` in an article is only text.
    tokenizer.encode_special_tokens = True
    return tokenizer


@lru_cache(maxsize=2)
def load_encoder(files: EncoderFiles, layer: int | None, hardware: Hardware) -> Encoder:
    """Shared, since morphsum makes its features anew at each stage of a run."""
    try:
        return Encoder(files, layer, hardware)
    except MorphsumError:
        raise
    except Exception as error:  # `tokenizers` raises a bare Exception
        raise PluginError(
            f"transformers {transformers.__version__} cannot load the encoder {files.name}: "
            f"{reason_of(error)}. Copy it again, or choose another."
        ) from error
