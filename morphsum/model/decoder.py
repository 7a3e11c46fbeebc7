"""The decoder (equations 3, 4, 9 and 11). Training calls it with many steps, and search with one."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphsum.model.attention import Attention
from morphsum.model.layers import Dropout, mix, recur, rnn
from morphsum.model.linear import Linear
from morphsum.settings import ModelSettings

#: The signs that the selective read gives of each source position; see `Decoder._trail`.
_TRAIL_SIGNS = 5


class Memory(NamedTuple):
    """The encoded articles. All hypotheses of an article share its row."""

    states: Tensor  # [B, S, H]
    own_keys: Tensor | None  # [B, S, H]
    bias: Tensor  # [B, S], added to the attention scores; NEVER on padding
    tokens: Tensor  # [B, S]
    factors: Tensor  # [B, S, F]

    @property
    def keys(self) -> Tensor:
        return self.states if self.own_keys is None else self.own_keys


class State(NamedTuple):
    """What the decoder carries from step to step."""

    cells: Tensor  # [B, K, 2 for each layer of an LSTM or 1 of a GRU, H]
    context: Tensor  # [B, K, 1, H]
    coverage: Tensor  # [B, K, 1, S], the sum of the attention so far
    last: Tensor  # [B, K, 1, S], where the last token stands in the source
    used: Tensor  # [B, K, 1, S], where any token so far does


class Steps(NamedTuple):
    """What the decoder gives for each step."""

    hidden: Tensor  # [B, K, T, H]
    context: Tensor  # [B, K, T, H]
    log_attention: Tensor  # [B, K, T, S]
    overlap: Tensor  # [B, K, T], the coverage loss


def coverage_loss(attention: Tensor, coverage: Tensor) -> Tensor:
    return torch.minimum(attention, coverage).sum(-1)  # (11)


class Decoder(nn.Module):
    def __init__(self, inputs: int, memory_width: int, settings: ModelSettings) -> None:
        super().__init__()
        size = settings.decoder_size
        self.input_feeding = settings.input_feeding
        self.dropout = Dropout(settings.dropout)
        self.read = Linear(memory_width, size // 2) if settings.selective_read else None
        self.trail = Linear(size, _TRAIL_SIGNS) if settings.selective_read else None
        inputs += size // 2 * settings.selective_read + memory_width * settings.input_feeding
        self.layers = nn.ModuleList(
            rnn(settings, size if depth else inputs, size) for depth in range(settings.decoder_layers)
        )
        self.cell_shape = (settings.decoder_layers * (2 if settings.cell == "lstm" else 1), size)
        self.bridge = Linear(memory_width, torch.Size(self.cell_shape).numel())
        self.attention = Attention(memory_width, settings)

    def start(self, memory: Memory, hypotheses: int = 1) -> State:
        """The state before the first token."""
        summary = mix(memory.bias.softmax(-1)[:, None, None], memory.states)
        cells = self.bridge(summary).tanh().view(-1, 1, *self.cell_shape)
        nothing = torch.zeros_like(memory.bias)[:, None, None]
        parts = cells, torch.zeros_like(summary), nothing, nothing, nothing
        return State(*(part.expand(-1, hypotheses, -1, -1).contiguous() for part in parts))

    def forward(
        self, tokens: Tensor, embedded: Tensor, memory: Memory, state: State, covering: bool
    ) -> tuple[Steps, State]:
        """Read `tokens`, [B, K, T], which are `embedded` with their factors."""
        trail = None
        if self.read is not None:
            held = (tokens[..., None] == memory.tokens[:, None, None]).float()  # [B, K, T, S]
            read = self.read(mix(held / held.sum(-1, keepdim=True).clamp(min=1), memory.states))
            embedded = torch.cat([embedded.to(read.dtype), read], -1)
            trail, state = self._trail(held, state)
        embedded = self.dropout(embedded)
        if not self.input_feeding or tokens.shape[2] == 1:
            return self._advance(embedded, trail, memory, state, covering)
        steps = []
        for time, inputs in enumerate(embedded.split(1, 2)):
            signs = None if trail is None else trail[:, :, time : time + 1]
            step, state = self._advance(inputs, signs, memory, state, covering)
            steps.append(step)
        return Steps(*(torch.cat(parts, 2) for parts in zip(*steps, strict=True))), state

    @staticmethod
    def _trail(held: Tensor, state: State) -> tuple[Tensor, State]:
        """[B, K, T, signs, S]: whether a position is 1, 2 or 3 after the last token, next after the last two,
        or holds a token that has been written."""
        before = torch.cat([state.last, held[:, :, :-1]], 2) if held.shape[2] > 1 else state.last
        used = (state.used + held.cumsum(2)).clamp_(max=1)
        shifted, length = functional.pad(held, (3, 0)), held.shape[3]
        one, two, three = (shifted.narrow(3, 3 - by, length) for by in (1, 2, 3))
        signs = [one, two, three, one * functional.pad(before, (2, -2)), used]
        return torch.stack(signs, 3), state._replace(last=held[:, :, -1:], used=used[:, :, -1:])

    def _advance(
        self, inputs: Tensor, trail: Tensor | None, memory: Memory, state: State, covering: bool
    ) -> tuple[Steps, State]:
        if self.input_feeding:
            inputs = torch.cat([inputs.to(state.context.dtype), state.context], -1)
        hidden, cells = self._recur(inputs, state.cells)  # (3)
        lean = memory.bias[:, None, None]
        if self.trail is not None and trail is not None:
            lean = lean + (self.trail(hidden).float()[..., None] * trail).sum(3)
        query = self.attention(hidden, memory.keys)
        if covering:
            log_attention, overlap, coverage = self._cover(query, lean, memory, state.coverage)
        else:
            log_attention = (self.attention.scores(query, memory.keys, None) + lean).log_softmax(-1)
            overlap, coverage = lean.new_zeros(hidden.shape[:3]), state.coverage
        context = mix(log_attention.exp(), memory.states)  # (4)
        after = State(cells, context[:, :, -1:], coverage, state.last, state.used)
        return Steps(hidden, context, log_attention, overlap), after

    def _cover(
        self, query: Tensor, lean: Tensor, memory: Memory, coverage: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each step's log-attention and coverage loss, and the coverage afterwards. Only this takes turns."""
        attended, before = [], []
        for step, bias in zip(query.split(1, 2), lean.expand(*query.shape[:3], -1).split(1, 2), strict=True):
            attended.append((self.attention.scores(step, memory.keys, coverage) + bias).log_softmax(-1))
            before.append(coverage)
            coverage = coverage + attended[-1].exp()  # (9)
        log_attention = torch.cat(attended, 2)
        return log_attention, coverage_loss(log_attention.exp(), torch.cat(before, 2)), coverage

    def _recur(self, inputs: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        hidden = inputs.flatten(0, 1)
        after: list[Tensor] = []
        before = cells.flatten(0, 1).to(hidden.dtype).unbind(1)
        count = len(before) // len(self.layers)
        for depth, layer in enumerate(self.layers):
            parts = before[depth * count : (depth + 1) * count]
            hidden, final = recur(layer, self.dropout(hidden) if depth else hidden, parts)
            after += final
        return hidden.unflatten(0, inputs.shape[:2]), torch.stack(after, 1).view(cells.shape)
