"""`morphsum.train`: from a corpus to a model folder."""

import copy
import logging
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from morphsum import registry
from morphsum.atomic import replace_file
from morphsum.data import Data
from morphsum.errors import DataError, PluginError, SettingsError
from morphsum.folder import Model, load_model, reading, save_config
from morphsum.generation.pipeline import Pipeline
from morphsum.ids.vocabulary import Vocabulary
from morphsum.languages import Language
from morphsum.model.hardware import Hardware, Precision
from morphsum.model.network import PointerGenerator
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor
from morphsum.presets import DEFAULT_PRESET, preset_settings
from morphsum.settings import Settings
from morphsum.training.base import (
    Base,
    check_plugins,
    inherited_settings,
    load_base,
    protect_base,
    writes_headlines,
)
from morphsum.training.checkpoint import CHECKPOINT, Best, load_checkpoint
from morphsum.training.distributed import Ranks, joined
from morphsum.training.growing import inherit
from morphsum.training.judge import Judge
from morphsum.training.loop import Loop, Records
from morphsum.training.output import check_folder, locked
from morphsum.training.preparing import Prepared, prepare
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
    target_file: str | os.PathLike[str] | None = None,
    valid_target_file: str | os.PathLike[str] | None = None,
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
    With no `valid`, a small part of the data is held out. `target_file` and `valid_target_file` hold the
    headlines of a `data` and a `valid` that are plain text, as in `read_pairs`.

    `base` is a model to fine-tune: a bundled name, a folder, a Hub id or a pipeline. It fixes the plugins and
    the network's shape. Without it, the language is "ru" and the preset is "headline" unless they are given.

    Under torchrun every rank must make the same call, and each gets the pipeline.
    """
    folder = Path(output)
    names = [features] if isinstance(features, str) else list(features)
    with joined() as ranks:
        ranks, hardware = ranks.placed(device, precision)
        progress = progress and not ranks.rank
        start, prep, settings = ranks.each(lambda: _plan(base, language, encoding, names, preset, changes))
        if start and not resume:
            ranks.first(lambda: protect_base(start, folder))
        preparing = partial(
            prepare,
            data,
            valid,
            prep,
            settings,
            changes=changes,
            base=start,
            progress=progress,
            target_file=target_file,
            valid_target_file=valid_target_file,
            split=split,
            dataset_config=dataset_config,
            text_column=text_column,
            target_column=target_column,
            file_encoding=file_encoding,
        )
        resuming = partial(check_folder, folder, resume, overwrite)
        prepared = _in_turn(ranks, preparing, folder if ranks.first(resuming) else None)
        where = f"{hardware}, {ranks.size} ranks over {ranks.backend}" if ranks.size > 1 else hardware
        pairs, held = len(prepared.corpus.source), len(prepared.held)
        _log.info("Training on %d pairs and validating on %d (%s).", pairs, held, where)

        gpus = [hardware.device] if hardware.device.type == "cuda" else []
        with torch.random.fork_rng(gpus), ExitStack() as stack:
            model, trainer = ranks.each(lambda: _new_trainer(prepared, start, hardware, ranks))
            ranks.first(lambda: stack.enter_context(locked(folder)))
            # Another run may have written to the folder while this one was encoding.
            resumed = ranks.first(resuming)
            records = ranks.each(
                lambda: None if ranks.rank else _open(folder, resumed, prepared, model, trainer, progress)
            )
            if resumed:
                trainer.follow_first()
            Loop(trainer, prepared.settings.budget, records, progress).run(trained=writes_headlines(start))
        return Pipeline(ranks.first(lambda: load_model(folder)), hardware)


def _plan(
    base: Base | None,
    language: str | os.PathLike[str] | Language | None,
    encoding: str | None,
    names: list[str],
    preset: str | None,
    changes: dict[str, Any],
) -> tuple[Model | None, Preprocessor, Settings]:
    """The model to start from, if any, the plugins and the settings."""
    if base is not None:
        start = load_base(base)
        check_plugins(start, language, encoding, names)
        return start, start.preprocessor, inherited_settings(start, preset, changes)
    settings = preset_settings(DEFAULT_PRESET if preset is None else preset).updated(changes)
    if settings.training.base_share:
        raise SettingsError("base_share needs a base. Pass --from, or leave it out.")
    return None, _preprocessor("ru" if language is None else language, encoding, names, settings), settings


def _in_turn(ranks: Ranks, preparing: Callable[..., Prepared], resumed: Path | None) -> Prepared:
    """Rank 0 prepares the data, then one rank of each other machine, and then the rest find it cached."""
    if ranks.size == 1:
        return preparing(resumed=resumed)
    own: list[Prepared] = []
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, CHECKPOINT.parent)

        def lead() -> dict[str, bytes]:
            own.append(preparing(resumed=resumed))
            save_config(config, own[0].preprocessor, own[0].settings)
            return {file.name: file.read_bytes() for file in config.iterdir()}

        def follow(due: bool) -> None:
            # Fitting is not always repeatable, so the others resume from the plugins that rank 0 fitted.
            if due and not own:
                for name, content in files.items():
                    replace_file(config / name, content)
                own.append(preparing(resumed=Path(scratch)))

        files = ranks.first(lead)
        ranks.each(lambda: follow(ranks.local == 0))
        ranks.each(lambda: follow(True))
    keys = ranks.gather(own[0].fingerprint)
    if others := [rank for rank, key in enumerate(keys) if key != keys[0]]:
        raise DataError(
            f"Rank {others[0]} has other data than rank 0, or another base. Give every rank the same rows "
            "in the same order: training shares them out itself."
        )
    return own[0]


def _new_trainer(
    prepared: Prepared, start: Model | None, hardware: Hardware, ranks: Ranks
) -> tuple[Model, Trainer]:
    corpus, settings = prepared.corpus, prepared.settings
    model, frozen = _new_model(prepared.preprocessor, settings, prepared.vocabulary)
    if start:
        inherit(model.network, prepared.vocabulary, start, corpus)
    signs = [n for (text, _), n in model.vocabulary.token_ids.items() if not any(map(str.isalnum, text))]
    network = copy.deepcopy(model.network)
    return model, Trainer(network, corpus, settings.training, hardware, frozen, ranks, signs)


def _open(
    folder: Path, resumed: bool, prepared: Prepared, model: Model, trainer: Trainer, progress: bool
) -> Records:
    """Load the folder's checkpoint into the trainer, or start the folder anew."""
    if resumed:
        with reading(folder / CHECKPOINT):
            best = load_checkpoint(folder, trainer, prepared.fingerprint)
    else:
        best = Best()
        (folder / CHECKPOINT).unlink(missing_ok=True)
        save_config(folder / CHECKPOINT.parent, prepared.preprocessor, prepared.settings)
    judge = Judge(model, trainer.hardware, prepared.held, folder)
    return Records(folder, prepared.fingerprint, trainer, judge, best, progress)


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
