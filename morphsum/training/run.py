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
from morphsum.data import Data, Pair, read_pairs
from morphsum.data.reading import validation_split
from morphsum.errors import DataError, PluginError
from morphsum.folder import Model, reading, save_config, save_model
from morphsum.generation.headliner import Headliner, best_text
from morphsum.generation.pipeline import Pipeline, pipeline
from morphsum.ids.vocabulary import Vocabulary
from morphsum.languages import Language
from morphsum.model.hardware import Hardware, Precision, choose_hardware
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.presets import DEFAULT_PRESET, preset_settings
from morphsum.scoring import METRICS, rouge
from morphsum.settings import Settings
from morphsum.training.cache import encoded_corpus, fingerprint
from morphsum.training.checkpoint import CHECKPOINT, Best, load_checkpoint
from morphsum.training.holdout import hold_out
from morphsum.training.loop import Loop
from morphsum.training.output import check_folder, locked, resumed_preprocessor
from morphsum.training.trainer import Trainer
from morphsum.training.vectors import read_vectors

_log = logging.getLogger("morphsum")


def train(
    data: Data,
    language: str | os.PathLike[str] | Language = "ru",
    encoding: str | None = None,
    features: Iterable[str] = (),
    output: str | os.PathLike[str] = "my-model",
    *,
    valid: Data | None = None,
    preset: str = DEFAULT_PRESET,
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
    """
    settings, folder = preset_settings(preset).updated(changes), Path(output)
    hardware = choose_hardware(device, precision)
    prep = _preprocessor(language, encoding, features, settings)
    resuming = check_folder(folder, resume, overwrite)
    columns = {"text_column": text_column, "target_column": target_column, "file_encoding": file_encoding}
    pairs, held = _read(data, valid, prep, settings.training.seed, **columns)
    if "min_words" not in changes:
        shortest = np.percentile([pair.target.count(" ") + 1 for pair in pairs], 5)
        settings = settings.updated({"min_words": min(settings.search.min_words, int(shortest))})
    prep = resumed_preprocessor(folder, prep, settings) if resuming else prep.fit(chain.from_iterable(pairs))
    key = fingerprint(pairs, prep, settings)
    vocabulary, corpus = encoded_corpus(pairs, prep, settings, key, progress)
    _log.info("Training on %d pairs and validating on %d (%s).", len(pairs), len(held), hardware)
    del pairs

    with torch.random.fork_rng([hardware.device] if hardware.device.type == "cuda" else []):
        model, frozen = _new_model(prep, settings, vocabulary)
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
            judge = _Judge(model, hardware, held, folder)
            Loop(trainer, settings.budget, folder, key, judge.validate, judge.keep, progress).run(best)
    return pipeline(folder, device=device, precision=precision)


def _preprocessor(
    language: str | os.PathLike[str] | Language,
    encoding: str | None,
    features: Iterable[str],
    settings: Settings,
) -> Preprocessor:
    names = [features] if isinstance(features, str) else list(features)
    prep = preprocessor(
        language, encoding, names + ["salience"] * settings.text.salience, settings.text.options
    )
    kind = type(prep.language)
    if not prep.language.state() and type(registry.language(prep.language.name)) is not kind:
        raise PluginError(f"A model names its language, so {kind.__name__} must be a registered plugin.")
    return prep


def _read(
    data: Data, valid: Data | None, prep: Preprocessor, seed: int, **columns: Any
) -> tuple[list[Pair], list[Pair]]:
    """The clean pairs to train on, and those to validate on."""
    pairs = _cleaned(read_pairs(data, **columns), prep)
    if valid is None and not validation_split(data):
        return hold_out(pairs, seed)
    source = data if valid is None else valid
    return pairs, _cleaned(
        read_pairs(source, split=validation_split(source) or "validation", **columns), prep
    )


def _cleaned(pairs: Sequence[Pair], prep: Preprocessor) -> list[Pair]:
    cleaned = [pair for pair in (Pair(*map(prep.clean, pair)) for pair in pairs) if all(pair)]
    if not cleaned:
        raise DataError("No row has any text once its markup is removed.")
    if len(cleaned) < len(pairs):
        _log.warning("Skipped %d rows that hold nothing but markup.", len(pairs) - len(cleaned))
    return cleaned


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


class _Judge:
    """Validates and saves weights, apart from the network that is being trained."""

    def __init__(self, model: Model, hardware: Hardware, held: Sequence[Pair], folder: Path) -> None:
        self._model, self._folder = model, folder
        self._headliner = Headliner(model, hardware)
        self._articles = self._headliner.encode([pair.text for pair in held])
        self._references = [pair.target for pair in held]

    def validate(self, network: PointerGenerator) -> dict[str, float]:
        self._headliner.network.load_state_dict(network.state_dict())
        found = self._headliner.search(self._articles, self._model.settings.search)
        scores = rouge(map(best_text, found), self._references, self._model.preprocessor.language)
        return {name: scores[name] for name in METRICS}

    def keep(self, weights: Mapping[str, Tensor]) -> None:
        self._model.network.load_state_dict(weights)
        save_model(self._folder, self._model)
