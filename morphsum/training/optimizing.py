"""The optimisers that a run's settings ask for, as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from morphsum.model.network import PointerGenerator
from morphsum.settings import TrainingSettings

#: A narrower matrix has too few directions for Muon to even out.
_NARROWEST = 32
#: Adam's moments of a rare token decay to denormal numbers, where they stick and slow a CPU severalfold.
#: Those below this move no weight, and need over 200 steps to fall that far.
_NEGLIGIBLE = 1e-24


class Optimizer:
    def __init__(self, network: PointerGenerator, settings: TrainingSettings, device: torch.device) -> None:
        self._parts, self._device = _optimizers(network, settings, device), device
        #: In the order of `moments`.
        self.weights = [weight for part in self._parts for weight in _weights(part)]

    def step(self, rate: float, clip: float) -> None:
        """Move the weights, with the gradients clipped to the norm `clip` unless that is 0."""
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        excess = (nn.utils.get_total_norm(gradients) / clip).clamp(min=1) if clip else None
        for part in self._parts:
            if part.defaults.get("fused") and self._device.type in ("cpu", "cuda"):
                # The fused kernel divides as it reads, which saves a pass over the gradients.
                vars(part)["grad_scale"] = excess
            elif excess is not None:
                torch._foreach_div_([w.grad for w in _weights(part) if w.grad is not None], excess)
            for group in part.param_groups:
                group["lr"] = rate
            part.step()

    def flush(self) -> None:
        for moments in self.moments():
            for name in moments.keys() & {"exp_avg", "exp_avg_sq"}:
                moments[name].copy_(moments[name].hardshrink(_NEGLIGIBLE))

    def moments(self) -> list[dict[str, Tensor]]:
        """What is kept for each weight."""
        return [part.state.get(weight, {}) for part in self._parts for weight in _weights(part)]

    def restore(self, moments: Sequence[dict[str, Tensor]]) -> None:
        rest = iter(moments)
        for part in self._parts:
            own = {number: kept for number in range(len(_weights(part))) if (kept := next(rest))}
            part.load_state_dict(part.state_dict() | {"state": own})


def _weights(optimizer: torch.optim.Optimizer) -> list[Tensor]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]


def _optimizers(
    network: PointerGenerator, settings: TrainingSettings, device: torch.device
) -> list[torch.optim.Optimizer]:
    rate, decay = settings.learning_rate, 0.0 if settings.optimizer == "adam" else settings.weight_decay
    if settings.optimizer == "adagrad":
        fused = device.type in ("cpu", "cuda")
        return [torch.optim.Adagrad(network.parameters(), rate, fused=fused or None)]
    hidden = _hidden_matrices(network) if settings.optimizer == "muon" else []
    # Decay would wipe out the vectors of rare words, and change frozen ones.
    table = network.embeddings.table.weight
    rest = [weight for weight in network.parameters() if weight not in {table, *hidden}]
    groups = [{"params": [table], "weight_decay": 0.0}, {"params": rest, "weight_decay": decay}]
    adam = torch.optim.AdamW(groups, rate, fused=True)
    if not hidden:
        return [adam]
    return [adam, torch.optim.Muon(hidden, rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw")]


def _hidden_matrices(network: PointerGenerator) -> list[Tensor]:
    """All but those with a row for each token or value, whose rows learn at rates of their own."""
    outputs = [network.heads.logits, *([] if network.generator.tied else [network.generator.projection])]
    return [
        weight
        for layer in network.modules()
        if not isinstance(layer, nn.Embedding) and layer not in outputs
        for weight in layer.parameters(recurse=False)
        if weight.ndim == 2 and min(weight.shape) >= _NARROWEST
    ]
