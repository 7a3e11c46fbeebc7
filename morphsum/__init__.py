"""Headlines and summaries for morphologically rich languages."""

import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from morphsum.errors import MorphsumError

if TYPE_CHECKING:
    from morphsum.comparison.comparing import compare
    from morphsum.evaluation import evaluate
    from morphsum.generation.pipeline import Pipeline, pipeline
    from morphsum.inspection import inspect
    from morphsum.preprocessing.preprocessor import preprocessor
    from morphsum.registry import language, plugins
    from morphsum.scoring import score
    from morphsum.training.pretraining import pretrain
    from morphsum.training.run import train

__version__ = "0.4.0"
__all__ = [
    "MorphsumError",
    "Pipeline",
    "compare",
    "evaluate",
    "inspect",
    "language",
    "pipeline",
    "plugins",
    "preprocessor",
    "pretrain",
    "score",
    "train",
]

# Each name is imported on first use, so that preprocessing and scoring never load torch.
_HOMES = {
    "Pipeline": "generation.pipeline",
    "compare": "comparison.comparing",
    "evaluate": "evaluation",
    "inspect": "inspection",
    "language": "registry",
    "pipeline": "generation.pipeline",
    "plugins": "registry",
    "preprocessor": "preprocessing.preprocessor",
    "pretrain": "training.pretraining",
    "score": "scoring",
    "train": "training.run",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'morphsum' has no attribute {name!r}")
    return getattr(_imported(f"morphsum.{_HOMES[name]}"), name)


def _imported(name: str) -> ModuleType:
    """Importing torch makes no garbage to speak of, yet looking for it takes a seventh of the time."""
    if name in sys.modules:
        return import_module(name)
    from morphsum.memory import no_garbage_collection

    with no_garbage_collection():
        module = import_module(name)
        # This moves the new objects to the oldest generation unscanned, but would thaw a caller's own too.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
    return module


def __dir__() -> list[str]:
    return __all__
