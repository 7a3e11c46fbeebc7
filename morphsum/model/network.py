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
    risk: Tensor


class Drafts(NamedTuple):
    """Sampled targets, and how much better each is than the others of its article."""

    pieces: Tensor  # [B, K, T, token + factors]
    advantages: Tensor  # [B, K]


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

    def force(self, memory: Memory, targets: Tensor, covering: bool) -> tuple[Tensor, Steps]:
        """What `decode` gives before each piece of `targets`, [B, K, T, token + factors]."""
        previous = functional.pad(targets[:, :, :-1], (0, 0, 1, 0), value=START)
        return self.decode(previous, memory, self.decoder.start(memory, targets.shape[1]), covering)[:2]

    def forward(self, source: Source, target: Tensor, covering: bool, drafts: Drafts | None = None) -> Losses:
        """The losses of `target`, [B, T, token + factors], by teacher forcing."""
        memory, cloze = self._encode_and_guess(source)
        output, steps = self.force(memory, target[:, None], covering)
        gold = target[..., 0]
        real = gold != PAD
        likelihood, holds = self._likelihood(memory, output, steps, gold)
        heads, _ = self.factors(output, steps.log_attention, gold[:, None], memory)
        chosen = [head[:, 0].gather(-1, target[..., n, None]) for n, head in enumerate(heads, 1)]
        return Losses(
            tokens=-likelihood.sum(1),
            factors=-(torch.cat(chosen, -1).sum(-1) * (real & (gold != END))).sum(1),
            coverage=(steps.overlap[:, 0] * real).sum(1),
            selection=self._selection_loss(memory, holds.any(1)),
            cloze=cloze,
            risk=torch.zeros_like(cloze) if drafts is None else self._risk(memory, drafts, covering),
        )

    def _likelihood(
        self, memory: Memory, output: Tensor, steps: Steps, gold: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log-probability of each token, [B, K * T], and where the source holds it, [B, K * T, S]."""
        real, table = gold != PAD, self.embeddings.table.weight
        holds = (gold[..., None] == memory.tokens[:, None]) & real[..., None]
        log_attention = steps.log_attention.flatten(1, 2)
        return self.generator.likelihood(
            output.flatten(1, 2), table, gold, log_attention, holds
        ) * real, holds

    def _risk(self, memory: Memory, drafts: Drafts, covering: bool) -> Tensor:
        """Its gradient estimates that of the expected loss of overlap (REINFORCE)."""
        tokens = drafts.pieces[..., 0]
        likelihood, _ = self._likelihood(
            memory, *self.force(memory, drafts.pieces, covering), tokens.flatten(1)
        )
        return -(drafts.advantages * likelihood.view_as(tokens).sum(2)).sum(1)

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
