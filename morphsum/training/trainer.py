"""One step of training, and the state that it changes."""

import copy
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from morphsum.ids.arrays import Corpus
from morphsum.memory import keep_freed_memory
from morphsum.model.batch import source_batch, target_batch
from morphsum.model.hardware import Hardware
from morphsum.model.network import PointerGenerator
from morphsum.settings import TrainingSettings
from morphsum.training.batches import Batches
from morphsum.training.distributed import ALONE, Ranks
from morphsum.training.optimizing import Optimizer
from morphsum.training.risk import judged_drafts

#: The average is updated this rarely, as each update reads and writes every weight.
_AVERAGE_EVERY = 4
_FLUSH_EVERY = 200
#: Keeps the ranks' dropout apart. The CPU's generator reads only the low 32 bits of a seed.
_RANK_STRIDE = 0x9E3779B1


class Trainer:
    """Nothing here depends on the budget, so a run that is stopped and resumed equals an unbroken one."""

    def __init__(
        self,
        network: PointerGenerator,
        corpus: Corpus,
        settings: TrainingSettings,
        hardware: Hardware,
        frozen: Tensor | None = None,
        ranks: Ranks = ALONE,
        signs: Sequence[int] = (),
    ) -> None:
        """`frozen` lists the tokens whose embeddings must not change, and `signs` the punctuation."""
        self._signs = torch.tensor(signs, dtype=torch.long, device=hardware.device)
        self.corpus, self.settings, self.hardware, self.ranks = corpus, settings, hardware, ranks
        self._base = _on_cpu(network) if settings.base_share else {}
        self.average = copy.deepcopy(network).to(hardware.device).eval()
        self.network = network.to(hardware.device).train()
        self.batches = Batches(corpus, settings.batch_size, settings.seed)
        self.optimizer = Optimizer(network, settings, hardware.device)
        self._weights: list[Tensor] = list(network.parameters())
        self._table = network.embeddings.table
        # Each look-up would otherwise fill and add a gradient the size of the whole table.
        self._table.sparse = (
            hardware.device.type == "cpu" and ranks.size == 1 and not network.settings.tie_output
        )
        self._parallel: dict[bool, nn.Module] = {}
        self.frozen = None if frozen is None else frozen.to(hardware.device)
        self._pieces_per_batch = (len(corpus.target.ids) + len(corpus.target)) / self.batches.per_epoch
        self.steps = 0
        keep_freed_memory()

    def step(self) -> Tensor:
        """Learn from the next batch. Gives this rank's part of its losses for each target piece.

        Nothing is read back from the device, so the next batch is made while a GPU works on this one.
        """
        means = self._backward()
        self._update()
        return means

    def _backward(self) -> Tensor:
        settings, device, ranks = self.settings, self.hardware.device, self.ranks
        batch = self.batches[self.steps]
        own = batch[ranks.rank :: ranks.size]
        # A rank with no row must still join in the sum of the gradients, so it reads one that counts nothing.
        rows = own if len(own) else batch[:1]
        source, target = (
            source_batch(self.corpus.source, rows, device),
            target_batch(self.corpus.target, rows, device),
        )
        seed = torch.default_generator.manual_seed if device.type == "cpu" else torch.manual_seed
        seed(settings.seed * 2**32 + (self.steps + ranks.rank * _RANK_STRIDE) % 2**32)
        coverage_from = self.network.settings.coverage_from
        covering = coverage_from is not None and self.steps >= coverage_from
        if covering not in self._parallel:
            # Coverage brings parameters of its own into use.
            self._parallel = {covering: ranks.parallel(self.network)}
        self.network.zero_grad()
        if self._table.sparse:
            self._table.weight.grad = torch.zeros_like(self._table.weight)  # the optimiser takes a dense one
        drafts = None
        if settings.risk_weight:
            # In a context of its own, since autocast keeps the weights that it cast with no gradient.
            with self.hardware.autocast():
                drafts = judged_drafts(self.network, source, target, self._signs, covering)
        with self.hardware.autocast():
            losses = self._parallel[covering](source, target, covering, drafts)
        # Dividing by the batch's own length would favour short headlines, which are batched together.
        means = torch.stack(losses).sum(1) * (bool(len(own)) / self._pieces_per_batch)
        tokens, factors, coverage, selection, cloze, risk = means
        loss = tokens + factors + settings.coverage_weight * coverage + selection + cloze  # (12)
        loss = loss + settings.risk_weight * risk
        (loss * ranks.size).backward()  # the ranks' gradients are averaged, and their sum is wanted
        return means.detach()

    @torch.no_grad()
    def _update(self) -> None:
        settings = self.settings
        if self.frozen is not None and (gradient := self._table.weight.grad) is not None:
            gradient.index_fill_(0, self.frozen, 0)
        self.steps += 1
        warmed = min(1, self.steps / max(settings.warmup_steps, 1))
        self.optimizer.step(settings.learning_rate * warmed, settings.clip)
        if settings.averaging and self.steps % _AVERAGE_EVERY == 0:
            # Early on the average is short, so that it does not lag far behind.
            self._move_average(1 - min(settings.averaging, self.steps / (self.steps + 10)) ** _AVERAGE_EVERY)
        if self.steps % _FLUSH_EVERY == 0:
            self.optimizer.flush()

    def current(self) -> dict[str, Tensor]:
        """A copy, on the CPU, of the weights to validate and to save."""
        averaged = self.settings.averaging and self.steps >= _AVERAGE_EVERY
        weights = _on_cpu(self.average if averaged else self.network)
        for name, start in self._base.items():
            weights[name].lerp_(start, self.settings.base_share)
        return weights

    def _move_average(self, share: float) -> None:
        share = 1.0 if self.steps == _AVERAGE_EVERY else share
        torch._foreach_lerp_(list(self.average.parameters()), self._weights, share)

    def state(self) -> dict[str, Tensor]:
        parts = {"network": self.network.state_dict(), "average": self.average.state_dict()}
        parts |= {f"optimizer{number}": kept for number, kept in enumerate(self.optimizer.moments())}
        return {f"{part}/{name}": value for part, values in parts.items() for name, value in values.items()}

    def restore(self, state: Mapping[str, Tensor], steps: int) -> None:
        self.network.load_state_dict(section(state, "network"))
        self.average.load_state_dict(section(state, "average"))
        self.optimizer.restore([section(state, f"optimizer{n}") for n in range(len(self._weights))])
        self.steps = steps

    def follow_first(self) -> None:
        """Take the state of rank 0, the only one that can see the checkpoint."""
        if self.ranks.size > 1:
            state, steps = self.ranks.first(
                lambda: ({name: value.cpu() for name, value in self.state().items()}, self.steps)
            )
            self.restore(state, steps)


def _on_cpu(network: PointerGenerator) -> dict[str, Tensor]:
    return {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}


def section(state: Mapping[str, Tensor], part: str) -> dict[str, Tensor]:
    return {name.partition("/")[2]: value for name, value in state.items() if name.startswith(f"{part}/")}
