"""Headlines and summaries for morphologically rich languages."""

from morphsum.errors import MorphsumError
lazy from morphsum.comparison.comparing import compare
lazy from morphsum.evaluation import evaluate
lazy from morphsum.generation.pipeline import Pipeline, pipeline
lazy from morphsum.inspection import inspect
lazy from morphsum.preprocessing.preprocessor import preprocessor
lazy from morphsum.registry import language, plugins
lazy from morphsum.scoring import score
lazy from morphsum.training.pretraining import pretrain
lazy from morphsum.training.run import train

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
