"""The spaCy component `morphsum`, which sets `doc._.headline`.

spaCy imports this module for every pipeline. Those without the component must not need morphsum or torch.
"""

import multiprocessing
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
lazy import morphsum
lazy import torch

#: Beside a saved model: the value of `model` that it is a copy of.
_SOURCE = "source.txt"


class HeadlineWriter:
    """Sets `doc._.headline` from the document's text, or to None if the text is unusable."""

    def __init__(self, model: str, hardware: dict[str, Any], search: dict[str, Any]) -> None:
        self._model, self._hardware, self._search = model, hardware, search
        # Loaded late, because `spacy.load` builds a component before it says where its saved copy is.
        self._pipeline: morphsum.Pipeline | None = None
        self._process = os.getpid()
        _declare_headline()

    @property
    def pipeline(self) -> morphsum.Pipeline:
        """The morphsum pipeline, for its candidates and scores."""
        if self._pipeline is None:
            self._pipeline = self._load(self._model)
        return self._pipeline

    def __call__(self, doc: Doc) -> Doc:
        [doc] = self.pipe([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        self._enter_process()
        for batch in minibatch(docs, batch_size):  # type: ignore[no-untyped-call]
            headlines = self.pipeline([doc.text for doc in batch], on_error="skip", **self._search)
            for doc, headline in zip(batch, headlines, strict=True):
                doc._.headline = headline
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model, so that the saved spaCy pipeline works where the original is missing."""
        folder = Path(path)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as aside:
            self.pipeline.save(Path(aside, "model"))
            if (folder / "model").exists():
                shutil.move(folder / "model", Path(aside, "replaced"))
            Path(aside, "model").rename(folder / "model")
        (folder / _SOURCE).write_text(self._model, "utf-8")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Load the saved copy, unless the configuration now names another model."""
        source = Path(path, _SOURCE)
        is_copy = source.exists() and source.read_text("utf-8") == self._model
        self._pipeline = self._load(Path(path, "model") if is_copy else self._model)
        return self

    def _load(self, model: str | Path) -> morphsum.Pipeline:
        return morphsum.pipeline(model, **self._hardware)

    def _enter_process(self) -> None:
        _declare_headline()
        if os.getpid() != self._process and multiprocessing.parent_process():
            # A forked worker that uses its parent's OpenMP threads waits for them for ever.
            torch.set_num_threads(1)


# spaCy evaluates these annotations at once, so the class has to come first.
@Language.factory(
    "morphsum",
    assigns=["doc._.headline"],
    # The CPU, as everywhere in spaCy: CUDA does not survive the fork that `n_process` makes.
    default_config={"model": "ru-headline", "device": "cpu", "precision": "auto", "search": {}},
)
def make_headline_writer(
    nlp: Language, name: str, model: str, device: str, precision: str, search: dict[str, Any]
) -> HeadlineWriter:
    return HeadlineWriter(model, {"device": device, "precision": precision}, search)


def _declare_headline() -> None:
    if not Doc.has_extension("headline"):
        Doc.set_extension("headline", default=None)
