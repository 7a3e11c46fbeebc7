"""Builds the network from an encoder's files, running only code that transformers itself ships."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import safetensors.torch
import torch
import transformers
from morphsum.errors import PluginError, SettingsError

from morphsum_transformers.files import CONFIG, WEIGHTS, EncoderFiles

#: Settings that choose code or further files. An `attn_implementation` can name a kernel on the Hub.
_NOT_DATA = re.compile(r"^_|implementation|_config$|^auto_map$|^transformers_weights$")
#: These fetch compiled kernels from the Hub whatever their settings.
_FETCHING_KERNELS = {"mra", "yoso"}
_ENCODER_HALVES = {"t5", "mt5", "umt5"}


def load_network(files: EncoderFiles, layer: int | None) -> Any:
    """The first `layer` layers, or by default the first half."""
    config, architecture = _architecture(files)
    depth = config.num_hidden_layers
    if layer is not None and layer > depth:
        raise SettingsError(f"The option `layer` is {layer}, and the encoder {files.name} has only {depth}.")
    config.num_hidden_layers = layer or (depth + 1) // 2
    # Given a folder, transformers would also follow an adapter's config in it to another model.
    with _quiet():
        network, report = architecture.from_pretrained(
            None,
            config=config,
            state_dict=safetensors.torch.load_file(files.folder / WEIGHTS),
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
        )
    # These would be drawn at random. The pooler's output is not used.
    wrong = [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]
    if wrong := [name for name in wrong if not name.startswith("pooler.")]:
        raise PluginError(
            f"The {WEIGHTS} of the encoder {files.name} does not fit its {CONFIG}: {min(wrong)} is missing "
            "or has another shape. Copy the encoder again."
        )
    return network.eval().requires_grad_(False)


def _architecture(files: EncoderFiles) -> tuple[Any, Any]:
    """The config and the class of the network."""
    settings = json.loads((files.folder / CONFIG).read_bytes())
    kind, way_out = settings.get("model_type"), "Choose one such as BERT, XLM-R, ModernBERT or mT5."
    if settings.get("quantization_config"):
        raise PluginError(f"The encoder {files.name} is quantised. Choose the model that it was made from.")
    if kind not in transformers.CONFIG_MAPPING or kind in _FETCHING_KERNELS:
        raise PluginError(
            f"The encoder {files.name} is of the type {kind!r}, which needs code from outside transformers, "
            f"and that is never run. {way_out}"
        )
    config = transformers.CONFIG_MAPPING[kind].from_dict(
        {key: value for key, value in settings.items() if not _NOT_DATA.search(key)}
    )
    if kind in _ENCODER_HALVES:
        return config, transformers.MODEL_FOR_TEXT_ENCODING_MAPPING[type(config)]
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if not masked or config.is_encoder_decoder or config.sub_configs:
        raise PluginError(f"{files.name} is of the type {kind!r}, which is not a text encoder. {way_out}")
    return config, transformers.MODEL_MAPPING[type(config)]


@contextmanager
def _quiet() -> Iterator[None]:
    """Otherwise each process shows a progress bar, and lists the layers that were left out."""
    logging = transformers.logging
    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_no_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _no_bar(factory: Any, args: Any, kwargs: Any) -> Any:
    return factory(*args, **kwargs | {"disable": True})
