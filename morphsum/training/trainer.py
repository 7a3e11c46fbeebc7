"""One step of training, and the state that it changes."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor

from morphsum.ids.arrays import Corpus
from morphsum.memory import keep_freed_memory
from morphsum.model.batch import source_batch, target_batch
from morphsum.model.hardware import Hardware
from morphsum.model.network import PointerGenerator
from morphsum.settings import TrainingSettings
from morphsum.training.batches import Batches

#: The average is updated this rarely, as each update reads and writes every weight.
_AVERAGE_EVERY = 4


class Trainer:
    """Nothing here depends on the budget, so a run that is stopped and resumed equals an unbroken one."""

    def __init__(
        self,
        network: PointerGenerator,
        corpus: Corpus,
        settings: TrainingSettings,
        hardware: Hardware,
        frozen: Tensor | None = None,
    ) -> None:
        """`frozen` lists the token embeddings that must not change."""
        self.corpus, self.settings, self.hardware = corpus, settings, hardware
        self._base = _on_cpu(network) if settings.base_share else {}
        self.average = copy.deepcopy(network).to(hardware.device).eval()
        self.network = network.to(hardware.device).train()
        self.batches = Batches(corpus, settings.batch_size, settings.seed)
        self.optimizer = _optimizer(network, settings)
        self.frozen = None if frozen is None else frozen.to(hardware.device)
        self._pieces_per_batch = (len(corpus.target.ids) + len(corpus.target)) / self.batches.per_epoch
        self.steps = 0
        keep_freed_memory()

    def step(self) -> Tensor:
        """Learn from the next batch. Gives its four losses for each target piece, still on the device."""
        settings, device = self.settings, self.hardware.device
        rows = self.batches[self.steps]
        source, target = (
            source_batch(self.corpus.source, rows, device),
            target_batch(self.corpus.target, rows, device),
        )
        torch.manual_seed(settings.seed * 2**32 + self.steps)
        coverage_from = self.network.settings.coverage_from
        with self.hardware.autocast():
            losses = self.network(source, target, coverage_from is not None and self.steps >= coverage_from)
        # Dividing by the batch's own length would favour short headlines, which are batched together.
        means = torch.stack(losses).sum(1) / self._pieces_per_batch
        tokens, factors, coverage, selection = means
        loss = tokens + factors + settings.coverage_weight * coverage + selection  # (12)

        self.optimizer.zero_grad()
        loss.backward()
        if self.frozen is not None and (gradient := self.network.embeddings.table.weight.grad) is not None:
            gradient.index_fill_(0, self.frozen, 0)
        if settings.clip:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), settings.clip, foreach=True)
        self.steps += 1
        for group in self.optimizer.param_groups:
            group["lr"] = settings.learning_rate * min(1, self.steps / max(settings.warmup_steps, 1))
        self.optimizer.step()
        if settings.averaging and self.steps % _AVERAGE_EVERY == 0:
            # Early on the average is short, so that it does not lag far behind.
            self._move_average(1 - min(settings.averaging, self.steps / (self.steps + 10)) ** _AVERAGE_EVERY)
        return means.detach()

    def current(self) -> dict[str, Tensor]:
        """A copy, on the CPU, of the weights to validate and to save."""
        averaged = self.settings.averaging and self.steps >= _AVERAGE_EVERY
        weights = _on_cpu(self.average if averaged else self.network)
        for name, start in self._base.items():
            weights[name].lerp_(start, self.settings.base_share)
        return weights

    @torch.no_grad()
    def _move_average(self, share: float) -> None:
        share = 1.0 if self.steps == _AVERAGE_EVERY else share
        torch._foreach_lerp_(list(self.average.parameters()), list(self.network.parameters()), share)

    def state(self) -> dict[str, Tensor]:
        parts = {"network": self.network.state_dict(), "average": self.average.state_dict()}
        parts |= {
            f"optimizer{number}": state for number, state in self.optimizer.state_dict()["state"].items()
        }
        return {f"{part}/{name}": value for part, values in parts.items() for name, value in values.items()}

    def restore(self, state: Mapping[str, Tensor], steps: int) -> None:
        self.network.load_state_dict(section(state, "network"))
        self.average.load_state_dict(section(state, "average"))
        moments = {n: section(state, f"optimizer{n}") for n, _ in enumerate(self.network.parameters())}
        self.optimizer.load_state_dict(
            self.optimizer.state_dict() | {"state": {number: m for number, m in moments.items() if m}}
        )
        self.steps = steps


def _on_cpu(network: PointerGenerator) -> dict[str, Tensor]:
    return {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}


def section(state: Mapping[str, Tensor], part: str) -> dict[str, Tensor]:
    return {name.partition("/")[2]: value for name, value in state.items() if name.startswith(f"{part}/")}


def _optimizer(network: PointerGenerator, settings: TrainingSettings) -> torch.optim.Optimizer:
    if settings.optimizer == "adagrad":
        return torch.optim.Adagrad(network.parameters(), settings.learning_rate)
    decay = settings.weight_decay if settings.optimizer == "adamw" else 0.0
    # Decay would wipe out the vectors of rare words, and change frozen ones.
    table = network.embeddings.table.weight
    rest = [parameter for parameter in network.parameters() if parameter is not table]
    groups = [{"params": [table], "weight_decay": 0.0}, {"params": rest, "weight_decay": decay}]
    return torch.optim.AdamW(groups, settings.learning_rate, fused=True)
