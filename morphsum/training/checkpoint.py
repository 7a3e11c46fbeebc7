"""The checkpoint: one safetensors file that holds all that resuming needs."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from morphsum.atomic import replace_file
from morphsum.errors import ModelError
from morphsum.folder.files import confined, reading
from morphsum.folder.model import all_finite
from morphsum.training.trainer import Trainer, section

CHECKPOINT = Path("checkpoint", "state.safetensors")


@dataclass(frozen=True)
class Best:
    """The best validation so far."""

    score: float = -1.0
    step: int = 0
    weights: dict[str, Tensor] = field(default_factory=dict)


def diverged(step: int) -> ModelError:
    return ModelError(f"Training diverged by step {step}; earlier saves are intact. Lower the learning_rate.")


def save_checkpoint(output: Path, trainer: Trainer, best: Best, fingerprint: str) -> None:
    """`fingerprint` stands for the encoded data and the base."""
    tensors = trainer.state() | {f"best/{name}": value for name, value in best.weights.items()}
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    if not all_finite(tensors):
        raise diverged(trainer.steps)
    progress = {"steps": trainer.steps, "score": best.score, "step": best.step, "fingerprint": fingerprint}
    progress["crc32"] = _checksum(tensors)
    replace_file(output / CHECKPOINT, safetensors.torch.save(tensors, {"progress": json.dumps(progress)}))


def load_checkpoint(output: Path, trainer: Trainer, fingerprint: str) -> Best:
    way_out = (
        f"Restore a copy of it, fine-tune into another folder with --from {output}, or pass --overwrite."
    )
    with reading(confined(output, CHECKPOINT), way_out) as path, safetensors.safe_open(path, "pt") as file:
        progress = json.loads(file.metadata()["progress"])
        if progress["fingerprint"] != fingerprint:
            raise ModelError(
                f"The data is not what {output} was being trained on, or the base is another. "
                "Resume with the same data and base, or train into another folder."
            )
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if progress.get("crc32") not in (None, _checksum(tensors)):
            raise ValueError("its checksum is wrong")
        _check_moments(tensors, trainer)
        trainer.restore(tensors, int(progress["steps"]))
        return Best(float(progress["score"]), int(progress["step"]), section(tensors, "best"))


def _checksum(tensors: Mapping[str, Tensor]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, checksum)
    return checksum


def _check_moments(tensors: Mapping[str, Tensor], trainer: Trainer) -> None:
    """The optimiser takes moments of any shape, and its fused kernel would write past their end."""
    for number, weight in enumerate(trainer.optimizer.weights):
        for name, moment in section(tensors, f"optimizer{number}").items():
            if moment.shape != (() if name == "step" else weight.shape):
                raise ValueError(f"optimizer{number}/{name} has the wrong shape")
