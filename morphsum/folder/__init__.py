"""The model folder: JSON, safetensors and the plugins' fitted state, with no pickle or import path."""

from morphsum.folder.config import FORMAT, check_format, describe_plugins, load_config, save_config
from morphsum.folder.files import CARD, CONFIG, LOG, VOCABULARY, WEIGHTS, model_files, reading
from morphsum.memory import lasting_objects

# On the way to a headline, this is the first to import torch.
with lasting_objects():
    from morphsum.folder.model import Model, load_model, save_model

__all__ = [
    "CARD",
    "CONFIG",
    "FORMAT",
    "LOG",
    "VOCABULARY",
    "WEIGHTS",
    "Model",
    "check_format",
    "describe_plugins",
    "load_config",
    "load_model",
    "model_files",
    "reading",
    "save_config",
    "save_model",
]
