"""The model that fine-tuning starts from: what it fixes, and what tells it from any other."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from morphsum import registry
from morphsum.errors import ModelError, MorphsumError, SettingsError
from morphsum.folder import Model, load_model
from morphsum.generation.pipeline import Pipeline, pipeline
from morphsum.languages import Language
from morphsum.presets import FINE_TUNING
from morphsum.settings import Budget, ModelSettings, Settings, TrainingSettings

type Base = str | os.PathLike[str] | Pipeline
#: The settings of the network that act only in training.
_NOISE = ("dropout", "token_dropout", "cloze")


def writes_headlines(base: Model | None) -> bool:
    """One that is only pretrained has no skill to protect, and is trained on as a new model would be."""
    return base is not None and not base.settings.training.pretraining


def load_base(base: Base) -> Model:
    if isinstance(base, Pipeline):
        return base.model
    if not isinstance(base, str | os.PathLike):
        raise SettingsError(f"base must be a model's name, folder or pipeline, not {type(base).__name__}.")
    return pipeline(base, device="cpu").model


def inherited_settings(base: Model, preset: str | None, changes: Mapping[str, Any]) -> Settings:
    """The base's text, network and search settings, with those of fine-tuning for the rest."""
    if preset is not None:
        raise SettingsError(f"The base sets what the preset {preset!r} would. Leave out one of the two.")
    own = FINE_TUNING if writes_headlines(base) else {n: getattr(ModelSettings(), n) for n in _NOISE}
    fresh = replace(base.settings, training=TrainingSettings(), budget=Budget()).updated(own)
    if base.network.covers:
        fresh = fresh.updated({"coverage_from": 0})
    settings = fresh.updated(changes)
    asked, kept = settings.flat(), fresh.flat()
    for name in ("salience", "options", "vectors", *vars(settings.model)):
        if name not in _NOISE:
            _require(name, kept[name], asked[name])
    return settings


def check_plugins(
    base: Model,
    language: str | os.PathLike[str] | Language | None,
    encoding: str | None,
    features: Sequence[str],
) -> None:
    """Refuses plugins other than the base's. Those that are not named are taken from it."""
    prep = base.preprocessor
    if language is not None and language != prep.language.name:
        asked = registry.language(language)
        _require("language", prep.language.name, asked.name)
        if asked.state() != prep.language.state():
            raise SettingsError(f"The base has other tables for {asked.name!r}. Leave out the language.")
    if encoding is not None:
        _require("encoding", prep.encoding_name, encoding)
    if features:
        implied = ["salience"] * base.settings.text.salience
        _require("features", sorted(prep.features), sorted({*features, *implied}))


def _require(name: str, kept: object, asked: object) -> None:
    if asked != kept:
        raise SettingsError(
            f"Fine-tuning keeps the base's {name}={kept!r}, so it cannot be {asked!r}. "
            "Leave it out, or train with no base."
        )


def identity(model: Model) -> str:
    """A digest of the vocabulary and the weights, the same from a name, a folder or a pipeline."""
    digest = hashlib.sha256(model.vocabulary.to_json().encode())
    for weights in model.network.state_dict().values():
        digest.update(weights.cpu().numpy().tobytes())
    return digest.hexdigest()


def protect_base(base: Model, output: Path) -> None:
    """Refuses the base's own folder. It goes by content, as a pipeline does not know where it came from."""
    try:
        held = load_model(output)
    except MorphsumError:
        return
    if held.settings.training == base.settings.training and identity(held) == identity(base):
        raise ModelError(f"{output} holds the base, which fine-tuning never replaces. Choose another output.")
