"""`morphsum.train`: from a corpus to a model folder."""

import copy
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import torch
from torch import Tensor

from morphsum import registry
from morphsum.data import Data, Pair, read_pairs
from morphsum.data.reading import validation_split
from morphsum.errors import DataError, ModelError, PluginError, SettingsError
from morphsum.folder import CONFIG, WEIGHTS, Model, load_config, reading, save_config, save_model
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
    settings, hardware, folder = (
        preset_settings(preset).updated(changes),
        choose_hardware(device, precision),
        Path(output),
    )
    features = [features] if isinstance(features, str) else list(features)
    prep = preprocessor(
        language, encoding, features + ["salience"] * settings.text.salience, settings.text.options
    )
    if not prep.language.state() and type(registry.language(prep.language.name)) is not type(prep.language):
        raise PluginError(
            f"A model names its language, so {type(prep.language).__name__} must be a registered plugin."
        )
    resuming = _check_folder(folder, resume, overwrite)

    def read(source: Data, split: str) -> list[Pair]:
        pairs = read_pairs(
            source,
            text_column=text_column,
            target_column=target_column,
            split=split,
            file_encoding=file_encoding,
        )
        return _cleaned(pairs, prep)

    pairs = read(data, "train")
    if valid is None and not validation_split(data):
        pairs, held = hold_out(pairs, settings.training.seed)
    else:
        source = data if valid is None else valid
        held = read(source, validation_split(source) or "validation")
    if "min_words" not in changes:
        shortest = np.percentile([pair.target.count(" ") + 1 for pair in pairs], 5)
        settings = settings.updated({"min_words": min(settings.search.min_words, int(shortest))})
    prep = _resumed(folder, prep, settings) if resuming else prep.fit(chain.from_iterable(pairs))
    key = fingerprint(pairs, prep, settings)
    vocabulary, corpus = encoded_corpus(pairs, prep, settings, key, progress)
    _log.info("Training on %d pairs and validating on %d (%s).", len(pairs), len(held), hardware)
    del pairs

    gpus = [hardware.device] if hardware.device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        model, frozen = _new_model(prep, settings, vocabulary)
        trainer = Trainer(copy.deepcopy(model.network), corpus, settings.training, hardware, frozen)
        with _locked(folder):
            if resuming:
                with reading(folder / CHECKPOINT):
                    best = load_checkpoint(folder, trainer, key)
            else:
                best = Best()
                for stale in (CONFIG, CHECKPOINT):
                    (folder / stale).unlink(missing_ok=True)
                save_config(folder / CHECKPOINT.parent, prep, settings)
            judge = _Judge(model, hardware, held, folder)
            Loop(trainer, settings.budget, folder, key, judge.validate, judge.keep, progress).run(best)
    return pipeline(folder, device=device, precision=precision)


def _check_folder(folder: Path, resume: bool, overwrite: bool) -> bool:
    """Whether there is a run to resume. Refuses to train over a model unasked."""
    if resume and overwrite:
        raise SettingsError("Pass --resume or --overwrite, not both.")
    if folder.is_file():
        raise ModelError(f"{folder} is a file. Pass a folder as the output.")
    has_checkpoint = (folder / CHECKPOINT).exists()
    taken = has_checkpoint or (folder / CONFIG).exists() or (folder / WEIGHTS).exists()
    if taken and not overwrite and not (resume and has_checkpoint):
        ways = "--resume to continue its training, or --overwrite" if has_checkpoint else "--overwrite"
        held = "a model" if has_checkpoint else "a model, but no checkpoint"
        raise ModelError(
            f"{folder} already holds {held}. Choose another folder, or pass {ways} to replace it."
        )
    return resume and has_checkpoint


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        (folder / CHECKPOINT.parent).mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / CHECKPOINT.parent / "lock", timeout=0):
            yield
    except filelock.Timeout as error:
        raise ModelError(f"Another run is training into {folder}. Choose another folder.") from error
    except OSError as error:
        raise ModelError(f"Cannot write to {folder}: {error.strerror}.") from error


def _cleaned(pairs: Sequence[Pair], prep: Preprocessor) -> list[Pair]:
    cleaned = [pair for pair in (Pair(*map(prep.clean, pair)) for pair in pairs) if all(pair)]
    if not cleaned:
        raise DataError("No row has any text once its markup is removed.")
    if len(cleaned) < len(pairs):
        _log.warning("Skipped %d rows that hold nothing but markup.", len(pairs) - len(cleaned))
    return cleaned


def _resumed(folder: Path, asked: Preprocessor, settings: Settings) -> Preprocessor:
    """The fitted preprocessor of the run in `folder`, which must have had the same settings."""

    def fixed(prep: Preprocessor, settings: Settings) -> dict[str, Any]:
        plugins = {
            "language": prep.language.name,
            "encoding": prep.encoding_name,
            "features": list(prep.features),
        }
        return plugins | vars(settings.text) | vars(settings.model) | vars(settings.training)

    prep, earlier = load_config(folder / CHECKPOINT.parent)
    before = fixed(prep, earlier)
    for name, value in fixed(asked, settings).items():
        if value != before[name]:
            raise SettingsError(
                f"{folder} was started with {name}={before[name]!r}, not {value!r}. Pass the same."
            )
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
