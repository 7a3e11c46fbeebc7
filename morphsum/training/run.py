"""`morphsum.train`: from a corpus to a model folder."""

import copy
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from morphsum import registry
from morphsum.data import Data, Pair
from morphsum.errors import PluginError
from morphsum.folder import Model, reading, save_config
from morphsum.generation.pipeline import Pipeline, pipeline
from morphsum.ids.vocabulary import Vocabulary
from morphsum.languages import Language
from morphsum.model.hardware import Precision, choose_hardware
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.presets import DEFAULT_PRESET, FINE_TUNING_HELD_OUT, HELD_OUT, preset_settings
from morphsum.settings import Settings
from morphsum.training.base import Base, check_plugins, inherited_settings, load_base, protect_base
from morphsum.training.cache import encoded_corpus, fingerprint
from morphsum.training.checkpoint import CHECKPOINT, Best, load_checkpoint
from morphsum.training.growing import inherit
from morphsum.training.holdout import hold_out
from morphsum.training.judge import Judge
from morphsum.training.loop import Loop
from morphsum.training.metrics import Metrics
from morphsum.training.output import check_folder, locked, resumed_preprocessor
from morphsum.training.pairs import read_parts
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
        prep = _preprocessor("ru" if language is None else language, encoding, names, settings)
    resuming = check_folder(folder, resume, overwrite)
    columns = {"text_column": text_column, "target_column": target_column, "file_encoding": file_encoding}
    pairs, held = read_parts(data, valid, prep, split, dataset_config, **columns)
    if held is None:
        pairs, held = hold_out(pairs, settings.training.seed, FINE_TUNING_HELD_OUT if start else HELD_OUT)
    settings = _suited(settings, changes, pairs, tuning=bool(start))
    if resuming:
        prep = resumed_preprocessor(folder, prep, settings)
    elif not start:
        prep.fit(chain.from_iterable(pairs))
    key = fingerprint(pairs, prep, settings, start)
    vocabulary, corpus = encoded_corpus(pairs, prep, settings, start, key, progress)
    _log.info("Training on %d pairs and validating on %d (%s).", len(pairs), len(held), hardware)
    del pairs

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


def _suited(settings: Settings, changes: Mapping[str, Any], pairs: Sequence[Pair], tuning: bool) -> Settings:
    """With the defaults that depend on the data."""
    search, lengths = settings.search, [pair.target.count(" ") + 1 for pair in pairs]
    shortest, short = map(int, np.percentile(lengths, [5, 25]))
    defaults = {"min_words": min(search.min_words, shortest)}
    if tuning:
        # A little fine-tuning makes headlines shorter than the outlet's own, so the limit may also rise.
        most = search.min_words if search.max_chars else max(search.min_words, search.max_words // 2)
        epoch = -(-len(pairs) // settings.training.batch_size)
        defaults = {"min_words": min(short, most), "validate_every": min(max(epoch, 40), 200)}
    return settings.updated({name: value for name, value in defaults.items() if name not in changes})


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
