"""Gives a trained network rows for a larger vocabulary, in a way that leaves its predictions as they were."""

import math
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from morphsum.folder import Model
from morphsum.ids.arrays import PAD, RESERVED, UNKNOWN, Corpus
from morphsum.ids.vocabulary import Vocabulary
from morphsum.model.batch import source_batch, target_batch
from morphsum.model.network import PointerGenerator

#: The probability that the newly generable tokens start with, all together. Far less could not be learned.
_NEW_SHARE = 0.005
_SAMPLE_ROWS = 64


@torch.no_grad()
def inherit(network: PointerGenerator, vocabulary: Vocabulary, base: Model, corpus: Corpus) -> None:
    """Load the base's weights. A new token or value gets the row of UNKNOWN, which the base read it as."""
    old, new = base.vocabulary.sizes, vocabulary.sizes
    known = base.vocabulary.token_ids
    heads = list(zip(old.factors, new.factors, accumulate(old.factors, initial=0), strict=False))
    head_rows = torch.cat([start + _rows(before, after) for before, after, start in heads])
    rows = {
        "embeddings.table.weight": torch.tensor(
            [*range(RESERVED), *(known.get(token, UNKNOWN) for token in vocabulary.tokens)]
        ),
        "heads.logits.weight": head_rows,
        "heads.logits.bias": head_rows,
    }
    for name in ["bias"] if network.generator.tied else ["projection.weight", "projection.bias"]:
        rows[f"generator.{name}"] = _rows(old.outputs, new.outputs)
    for module, *sizes in [
        ("embeddings.factors", old.factors, new.factors),
        ("encoder.features", old.features, new.features),
    ]:
        rows |= {f"{module}.tables.{n}.weight": r for n, r in enumerate(map(_rows, *sizes, strict=True))}
    weights = base.network.state_dict()
    weights |= {name: weights[name][index] for name, index in rows.items()}
    # Only one of the two may have the layer that `cloze` needs.
    network.load_state_dict({name: weights.get(name, own) for name, own in network.state_dict().items()})

    for bias, before in zip(network.heads.logits.bias.split(new.factors), old.factors, strict=True):
        bias[before:] -= math.log(1 + len(bias) - before)
    if new.outputs > old.outputs:
        _quieten_outputs(network, old.outputs, corpus)


def _rows(before: int, after: int) -> Tensor:
    return functional.pad(torch.arange(before), (0, after - before), value=UNKNOWN)


def _quieten_outputs(network: PointerGenerator, first: int, corpus: Corpus) -> None:
    """Set the biases of the outputs from `first` on, so that they share `_NEW_SHARE` on a sample of pairs.

    No constant would do: a tied embedding that was only ever read can have any logit.
    """
    rows, cpu = np.arange(0, len(corpus.source), -(-len(corpus.source) // _SAMPLE_ROWS)), torch.device("cpu")
    target, generator = target_batch(corpus.target, rows, cpu), network.eval().generator
    memory = network.encode(source_batch(corpus.source, rows, cpu))
    output, _ = network.force(memory, target[:, None], network.covers)
    logits = generator.logits(output[:, 0][target[..., 0] != PAD], network.embeddings.table.weight)
    odds = logits[:, first:] - logits[:, :first].logsumexp(1, keepdim=True)  # [pieces, new outputs]
    bias = generator.projection.bias if generator.bias is None else generator.bias
    bias[first:] += math.log(_NEW_SHARE * len(odds) / odds.shape[1]) - odds.logsumexp(0)
