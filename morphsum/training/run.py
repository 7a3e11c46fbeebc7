"""`morphsum.train`: from a corpus to a model folder."""

import copy
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from morphsum import registry
from morphsum.data import Data
from morphsum.errors import PluginError, SettingsError
from morphsum.folder import Model, reading, save_config
from morphsum.generation.pipeline import Pipeline, pipeline
from morphsum.ids.vocabulary import Vocabulary
from morphsum.languages import Language
from morphsum.model.hardware import Precision, choose_hardware
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.presets import DEFAULT_PRESET, preset_settings
from morphsum.settings import Settings
from morphsum.training.base import Base, check_plugins, inherited_settings, load_base, protect_base
from morphsum.training.checkpoint import CHECKPOINT, Best, load_checkpoint
from morphsum.training.growing import inherit
from morphsum.training.judge import Judge
from morphsum.training.loop import Loop
from morphsum.training.metrics import Metrics
from morphsum.training.output import check_folder, locked
from morphsum.training.preparing import prepare
from morphsum.training.trainer import Trainer
from morphsum.training.vectors import read_vectors

_log = logging.getLogger("morphsum")


def train(
    data: Data,
    language: str | os.PathLike[str] | Language | None = None,
    encoding: str | None = None,
    features: Iterable[str] = (),
    output: str | os.PathLike[str] = "my-model",
    *,
    base: Base | None = None,
    valid: Data | None = None,
    preset: str | None = None,
    split: str = "train",
    dataset_config: str | None = None,
    text_column: str | None = None,
    target_column: str | None = None,
    file_encoding: str = "utf-8",
    resume: bool = False,
    overwrite: bool = False,
    device: str = "auto",
    precision: Precision = "auto",
    progress: bool = True,
    **changes: Any,
) -> Pipeline:
    """Train a model into the folder `output`, and give its pipeline.

    `changes` are settings that differ from the preset's, such as `max_steps`, `batch_size` or `seed`.
    With no `valid`, a small part of the data is held out.

    `base` is a model to fine-tune: a bundled name, a folder, a Hub id or a pipeline. It fixes the plugins and
    the network's shape. Without it, the language is "ru" and the preset is "headline" unless they are given.
    """
    folder, hardware = Path(output), choose_hardware(device, precision)
    names = [features] if isinstance(features, str) else list(features)
    if start := None if base is None else load_base(base):
        check_plugins(start, language, encoding, names)
        prep, settings = start.preprocessor, inherited_settings(start, preset, changes)
        if not resume:
            protect_base(start, folder)
    else:
        settings = preset_settings(DEFAULT_PRESET if preset is None else preset).updated(changes)
        if settings.training.base_share:
            raise SettingsError("base_share needs a base. Pass --from, or leave it out.")
        prep = _preprocessor("ru" if language is None else language, encoding, names, settings)
    prep, settings, vocabulary, corpus, held, key = prepare(
        data,
        valid,
        prep,
        settings,
        changes=changes,
        base=start,
        resumed=folder if check_folder(folder, resume, overwrite) else None,
        progress=progress,
        split=split,
        dataset_config=dataset_config,
        text_column=text_column,
        target_column=target_column,
        file_encoding=file_encoding,
    )
    _log.info("Training on %d pairs and validating on %d (%s).", len(corpus.source), len(held), hardware)

    with torch.random.fork_rng([hardware.device] if hardware.device.type == "cuda" else []):
        model, frozen = _new_model(prep, settings, vocabulary)
        if start:
            inherit(model.network, vocabulary, start, corpus)
        trainer = Trainer(copy.deepcopy(model.network), corpus, settings.training, hardware, frozen)
        with locked(folder):
            # Another run may have written to the folder while this one was encoding.
            if check_folder(folder, resume, overwrite):
                with reading(folder / CHECKPOINT):
                    best = load_checkpoint(folder, trainer, key)
            else:
                best = Best()
                (folder / CHECKPOINT).unlink(missing_ok=True)
                save_config(folder / CHECKPOINT.parent, prep, settings)
            judge, metrics = Judge(model, hardware, held, folder), Metrics(folder, trainer.steps)
            loop = Loop(trainer, settings.budget, folder, key, metrics, judge.validate, judge.keep, progress)
            loop.run(best, trained=bool(start))
    return pipeline(folder, device=device, precision=precision)


def _preprocessor(
    language: str | os.PathLike[str] | Language,
    encoding: str | None,
    names: list[str],
    settings: Settings,
) -> Preprocessor:
    prep = preprocessor(
        language, encoding, names + ["salience"] * settings.text.salience, settings.text.options
    )
    kind = type(prep.language)
    if not prep.language.state() and type(registry.language(prep.language.name)) is not kind:
        raise PluginError(f"A model names its language, so {kind.__name__} must be a registered plugin.")
    return prep


def _new_model(prep: Preprocessor, settings: Settings, vocabulary: Vocabulary) -> tuple[Model, Tensor | None]:
    """An untrained model, and the ids of its frozen embeddings."""
    path = settings.training.vectors
    vectors = read_vectors(Path(path), vocabulary.token_ids, prep.language) if path else None
    if vectors:
        _log.info("%s has vectors for %d of %d tokens.", path, len(vectors.ids), len(vocabulary.tokens))
        # The saved model needs only the file's name, and should not tell where it was trained.
        settings = settings.updated(
            {"embedding_size": vectors.values.shape[1], "vectors": Path(str(path)).name}
        )
    torch.manual_seed(settings.training.seed)
    network = PointerGenerator(vocabulary.sizes, settings.model)
    if vectors:
        network.embeddings.table.weight.data[vectors.ids] = vectors.values
    frozen = vectors.ids if vectors and settings.training.freeze_vectors else None
    return Model(prep, settings, vocabulary, network), frozen
