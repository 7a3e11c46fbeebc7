"""The checkpoint: one safetensors file that holds all that resuming needs."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
from torch import Tensor

from morphsum.atomic import replace_file
from morphsum.errors import ModelError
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
    if not all(value.isfinite().all() for value in tensors.values()):
        raise diverged(trainer.steps)
    progress = {"steps": trainer.steps, "score": best.score, "step": best.step, "fingerprint": fingerprint}
    replace_file(output / CHECKPOINT, safetensors.torch.save(tensors, {"progress": json.dumps(progress)}))


def load_checkpoint(output: Path, trainer: Trainer, fingerprint: str) -> Best:
    with safetensors.safe_open(output / CHECKPOINT, "pt") as file:
        progress = json.loads(file.metadata()["progress"])
        if progress["fingerprint"] != fingerprint:
            raise ModelError(
                f"The data is not what {output} was being trained on, or the base is another. "
                "Resume with the same data and base, or train into another folder."
            )
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    trainer.restore(tensors, progress["steps"])
    return Best(progress["score"], progress["step"], section(tensors, "best"))
