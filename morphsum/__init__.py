"""Headlines and summaries for morphologically rich languages."""

from importlib import import_module
from typing import TYPE_CHECKING

from morphsum.errors import MorphsumError

if TYPE_CHECKING:
    from morphsum.evaluation import evaluate
    from morphsum.generation.pipeline import Pipeline, pipeline
    from morphsum.inspection import inspect
    from morphsum.preprocessing.preprocessor import preprocessor
    from morphsum.registry import language, plugins
    from morphsum.scoring import score
    from morphsum.training.run import train

__version__ = "0.2.0"
__all__ = [
    "MorphsumError",
    "Pipeline",
    "evaluate",
    "inspect",
    "language",
    "pipeline",
    "plugins",
    "preprocessor",
    "score",
    "train",
]

# Each name is imported on first use, so that preprocessing and scoring never load torch.
_HOMES = {
    "Pipeline": "generation.pipeline",
    "evaluate": "evaluation",
    "inspect": "inspection",
    "language": "registry",
    "pipeline": "generation.pipeline",
    "plugins": "registry",
    "preprocessor": "preprocessing.preprocessor",
    "score": "scoring",
    "train": "training.run",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'morphsum' has no attribute {name!r}")
    return getattr(import_module(f"morphsum.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
