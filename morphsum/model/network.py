"""The pointer-generator: embeddings, encoder, decoder and heads, joined."""

import copy
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.ids.arrays import END, PAD, START, Sizes
from morphsum.model.batch import Source
from morphsum.model.cloze import cloze_loss, hide
from morphsum.model.decoder import Decoder, Memory, State, Steps
from morphsum.model.embeddings import Embeddings
from morphsum.model.encoder import Encoder
from morphsum.model.generator import Generator
from morphsum.model.hardware import Hardware
from morphsum.model.heads import FactorHeads, where_copied
from morphsum.model.layers import NEVER, Dropout, dot
from morphsum.model.linear import Linear, pack
from morphsum.settings import ModelSettings

#: Out of training, a CPU encodes about this many positions at a time, so that the gates stay in its cache.
_CACHED_POSITIONS = 5120


class Losses(NamedTuple):
    """Each pair's losses, summed over its pieces: [B]."""

    tokens: Tensor
    factors: Tensor
    coverage: Tensor
    selection: Tensor
    cloze: Tensor


class PointerGenerator(nn.Module):
    def __init__(self, sizes: Sizes, settings: ModelSettings) -> None:
        super().__init__()
        self.sizes, self.settings = sizes, settings
        size = settings.decoder_size
        self.embeddings = Embeddings(sizes, settings)
        self.encoder = Encoder(self.embeddings.width, sizes, settings)
        width = self.encoder.width
        self.selector = Linear(width, 1) if settings.selection else None
        self.decoder = Decoder(self.embeddings.width, width, settings)
        self.output = nn.Sequential(Linear(size + width, size), nn.Tanh(), Dropout(settings.dropout))
        self.pointer = Linear(size, width) if settings.own_pointer else None
        self.generator = Generator(sizes.outputs, size, settings)
        self.heads = FactorHeads(sizes.factors, size, width, settings)
        self.guesser = Linear(width, settings.embedding_size) if settings.cloze else None

    @property
    def covers(self) -> bool:
        """Whether it has coverage. Until training switches that on, it has no effect on the attention."""
        return self.settings.coverage_from is not None

    def frozen(self, hardware: Hardware) -> Self:
        """A copy that only generates. Its weights are cast and laid out once, and not at every step."""
        network = copy.deepcopy(self).requires_grad_(False).eval()
        network.to(hardware.device, torch.bfloat16 if hardware.bf16 else torch.float32)
        for layer in network.modules():
            if isinstance(layer, Linear):
                layer.packed = pack(layer.weight), layer.bias
        if self.generator.tied:
            network.generator.packed = pack(network.embeddings.table.weight[: self.sizes.outputs])
        return network

    def encode(self, source: Source) -> Memory:
        pieces, features = source.ids.tensor_split([1 + len(self.sizes.factors)], -1)
        real = pieces[..., 0] != PAD
        cached = real.is_cpu and not self.training and len(real) > 1
        rows = max(_CACHED_POSITIONS // real.shape[1], 16) if cached else len(real)
        parts = zip(*(tensor.split(rows) for tensor in (pieces, features, source.dense, real)), strict=True)
        encoded = [self.encoder(self.embeddings(ids), *rest) for ids, *rest in parts]
        states = torch.cat(encoded) if encoded[1:] else encoded[0]
        selected = (
            0.0 if self.selector is None else functional.logsigmoid(self.selector(states)[..., 0].float())
        )
        bias = torch.where(real, selected, NEVER)
        return Memory(states, self.decoder.attention.prepare(states), bias, pieces[..., 0], pieces[..., 1:])

    def decode(
        self, previous: Tensor, memory: Memory, state: State, covering: bool
    ) -> tuple[Tensor, Steps, State]:
        """Read `previous`, [B, K, T, token + factors], and give what the heads read, [B, K, T, H]."""
        steps, state = self.decoder(previous[..., 0], self.embeddings(previous), memory, state, covering)
        output = self.output(torch.cat([steps.hidden.to(steps.context.dtype), steps.context], -1))
        if self.pointer is not None:
            scores = dot(self.pointer(output), memory.states).add_(steps.log_attention, alpha=0.5)
            steps = steps._replace(log_attention=scores.log_softmax(-1))
        return output, steps, state

    def distribution(self, output: Tensor, log_attention: Tensor, slots: Tensor) -> Tensor:
        return self.generator.distribution(output, self.embeddings.table.weight, log_attention, slots)

    def factors(
        self, output: Tensor, log_attention: Tensor, tokens: Tensor, memory: Memory
    ) -> tuple[list[Tensor], Tensor]:
        """The log-probabilities of the factors of `tokens`, [B, K, T], and where those were copied from."""
        origin = where_copied(log_attention, tokens[..., None] == memory.tokens[:, None, None])
        return self.heads(output, self.embeddings.tokens(tokens), origin, memory), origin

    def force(self, memory: Memory, target: Tensor, covering: bool) -> tuple[Tensor, Steps]:
        """What `decode` gives before each piece of `target`, [B, T, token + factors]."""
        previous = functional.pad(target[:, :-1], (0, 0, 1, 0), value=START)
        return self.decode(previous[:, None], memory, self.decoder.start(memory), covering)[:2]

    def forward(self, source: Source, target: Tensor, covering: bool) -> Losses:
        """The losses of `target` by teacher forcing."""
        memory, cloze = self._encode_and_guess(source)
        output, steps = self.force(memory, target, covering)
        gold = target[..., 0]
        real = gold != PAD
        holds = (gold[..., None] == memory.tokens[:, None]) & real[..., None]  # [B, T, S]
        table = self.embeddings.table.weight
        likelihood = self.generator.likelihood(output[:, 0], table, gold, steps.log_attention[:, 0], holds)
        heads, _ = self.factors(output, steps.log_attention, gold[:, None], memory)
        chosen = [head[:, 0].gather(-1, target[..., n, None]) for n, head in enumerate(heads, 1)]
        return Losses(
            tokens=-(likelihood * real).sum(1),
            factors=-(torch.cat(chosen, -1).sum(-1) * (real & (gold != END))).sum(1),
            coverage=(steps.overlap[:, 0] * real).sum(1),
            selection=self._selection_loss(memory, holds.any(1)),
            cloze=cloze,
        )

    def _encode_and_guess(self, source: Source) -> tuple[Memory, Tensor]:
        """In training, the encoder also guesses some hidden tokens. They can still be copied."""
        if self.guesser is None or not self.training:
            memory = self.encode(source)
            return memory, torch.zeros_like(memory.bias[:, 0])
        hidden, positions = hide(source, self.settings.cloze)
        memory = self.encode(hidden)._replace(tokens=source.ids[..., 0])
        guesses = self.guesser(memory.states.take_along_dim(positions[..., None], 1))
        return memory, cloze_loss(guesses, memory.tokens.gather(1, positions), self.embeddings.table.weight)

    def _selection_loss(self, memory: Memory, copied: Tensor) -> Tensor:
        """The bias is each position's log-probability of being copied. On padding it costs nothing."""
        if self.selector is None:
            return torch.zeros_like(memory.bias[:, 0])
        not_copied = (-memory.bias.clamp(max=-1e-6).expm1()).log()
        return -torch.where(copied, memory.bias, not_copied).sum(1)
