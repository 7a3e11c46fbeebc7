"""The feature: its options, its fitted state, and the check that the encoder is still the same."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from itertools import chain
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from morphsum.errors import ModelError, SettingsError
from morphsum.features import Column, Feature, Sentences
from morphsum.languages import Language
lazy from morphsum.model.hardware import Hardware, Precision, choose_hardware

from morphsum_transformers.cache import Articles, cached
from morphsum_transformers.files import EncoderFiles, find
from morphsum_transformers.projection import Projection, Vectors, sample_texts
lazy from morphsum_transformers.encoder import load_encoder

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
#: Raise it when the same encoder starts to give other vectors.
_REVISION = 1
_LIBRARIES = [version(name) for name in ("tokenizers", "torch", "transformers")]


class _Fitted(NamedTuple):
    digest: str
    commit: str | None
    projection: Projection


class EncoderVectors(Feature):
    """Each word's vector in context, from a Hugging Face encoder."""

    def __init__(
        self,
        language: Language,
        model: str = DEFAULT_MODEL,
        revision: str | None = None,
        layer: int | None = None,
        width: int = 128,
        precision: Precision = "auto",
    ) -> None:
        super().__init__(language)
        _require(isinstance(model, str) and model != "", "model", model, "a Hub id or a folder, as text")
        _require(isinstance(revision, str | None), "revision", revision, "text")
        _require(layer is None or _is_count(layer), "layer", layer, "a whole number from 1")
        _require(_is_count(width), "width", width, "a whole number from 1")
        _require(precision in ("auto", "fp32", "bf16"), "precision", precision, "auto, fp32 or bf16")
        self._model, self._model_revision, self._layer = model, revision, layer
        self._width, self._precision = width, precision
        self._fitted: _Fitted | None = None
        self.columns = {"vector": width}

    @property
    def revision(self) -> int:  # type: ignore[override]
        """It follows the encoder's content, so that morphsum reuses no corpus or run of another encoder."""
        return _REVISION * 10**12 + int(self._files.digest, 16) % 10**12

    def fit(self, counts: Mapping[str, int]) -> None:
        projection = Projection.fitted(np.concatenate(self._vectors(sample_texts(counts))), self._width)
        self._fitted = _Fitted(self._files.digest, self._files.commit, projection)

    def state(self) -> bytes:
        if not self._fitted:
            return b""
        origin = json.dumps([self._fitted.digest, self._fitted.commit]).encode()
        tensors = self._fitted.projection._asdict() | {"origin": np.frombuffer(origin, np.uint8)}
        return safetensors.numpy.save(tensors)

    def restore(self, state: bytes) -> None:
        tensors = safetensors.numpy.load(state)
        digest, commit = json.loads(tensors.pop("origin").tobytes())
        self._fitted = _Fitted(digest, commit, Projection(**tensors))
        vars(self).pop("_files", None)

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        found = self._vectors([list(chain(*article)) for article in articles])
        return [{"vector": list(self._narrowed(vectors))} for vectors in found]

    def _narrowed(self, vectors: Vectors) -> Vectors:
        # `morphsum compare` and `morphsum inspect` may try a feature before it is fitted.
        if self._fitted is None:
            return vectors[:, : self._width].astype(np.float32)
        return self._fitted.projection(vectors)

    @cached_property
    def _files(self) -> EncoderFiles:
        fitted = self._fitted
        files = find(self._model, (fitted and fitted.commit) or self._model_revision)
        if fitted and fitted.digest != files.digest:
            raise ModelError(
                f"The encoder {self._model} has changed since the model was trained with it. "
                "Put its earlier files back, or train the model again."
            )
        return files

    @cached_property
    def _hardware(self) -> Hardware:
        return choose_hardware(precision=self._precision)

    def _vectors(self, articles: Articles) -> list[Vectors]:
        """At the encoder's full width."""
        terms = [_REVISION, self._files.digest, self._layer, str(self._hardware), _LIBRARIES]
        found = cached(self._computed, articles, terms)
        if found and (available := found[0].shape[1]) < self._width:
            raise SettingsError(
                f"The option `width` is {self._width}, and the encoder {self._model} has only {available}."
            )
        return found

    def _computed(self, articles: Articles) -> list[Vectors]:
        return load_encoder(self._files, self._layer, self._hardware).vectors(articles)


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 1


def _require(condition: bool, option: str, value: object, expected: str) -> None:
    if not condition:
        raise SettingsError(f"The option `{option}` of 'transformers' must be {expected}, not {value!r}.")
