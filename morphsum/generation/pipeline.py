"""The object that users call."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, overload

from morphsum.data.reading import is_hub_id
from morphsum.errors import DataError, ModelError, SettingsError
from morphsum.folder import CONFIG, Model, load_model, save_model
from morphsum.generation.headliner import Headliner, best_text
from morphsum.generation.surface import Origin
from morphsum.memory import no_garbage_collection
from morphsum.model.hardware import Hardware, Precision, choose_hardware
from morphsum.preprocessing import cleaning
from morphsum.preprocessing.scripts import foreign_script
from morphsum.settings import SearchSettings

DEFAULT_MODEL = "ru-headline"
_BUNDLED = Path(__file__).parent.parent / "bundled"
#: Articles are sorted by length within this many batches.
_BATCHES_AT_ONCE = 8
_MOST_CANDIDATES = 64


@dataclass(frozen=True)
class Word:
    text: str
    #: Where its source word starts and ends in the article as it was passed; None if it was generated.
    span: tuple[int, int] | None
    origin: Origin


@dataclass(frozen=True)
class Candidate:
    text: str
    #: The log-probability, over the length penalty.
    score: float
    words: tuple[Word, ...]


def pipeline(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    device: str = "auto",
    precision: Precision = "auto",
    batch_size: int | None = None,
    **search: Any,
) -> "Pipeline":
    """Load a bundled model, a model folder or a Hub id. `search` changes its search settings."""
    hardware = choose_hardware(device, precision)
    loaded = load_model(_find(model))
    settings = loaded.settings.updated(vars(loaded.settings.search.updated(search)))
    return Pipeline(loaded._replace(settings=settings), hardware, batch_size)


def _find(model: str | os.PathLike[str]) -> Path:
    bundled = {folder.parent.name: folder.parent for folder in _BUNDLED.glob(f"*/{CONFIG}")}
    folder = Path(model).expanduser()
    if (folder / CONFIG).exists():
        return folder
    if model in bundled:
        return bundled[str(model)]
    if isinstance(model, str) and is_hub_id(model):
        from huggingface_hub import snapshot_download

        try:
            return Path(snapshot_download(model))
        except Exception as error:
            raise ModelError(f"There is no folder {model}, and the Hub did not give it: {error}") from error
    problem = f"{model} has no {CONFIG}" if folder.exists() else f"There is no model {str(model)!r}"
    raise ModelError(f"{problem}. Pass a folder written by `morphsum train`, or {' or '.join(bundled)}.")


class Pipeline:
    """Writes a headline for an article, or for each of many."""

    def __init__(self, model: Model, hardware: Hardware, batch_size: int | None = None) -> None:
        if batch_size is not None and not (isinstance(batch_size, int) and batch_size > 0):
            raise SettingsError(f"batch_size must be a positive whole number, not {batch_size!r}.")
        self.model, self.hardware = model, hardware
        self._headliner = Headliner(model, hardware, batch_size)
        self.batch_size = self._headliner.batch_size

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.model, self.hardware, self.batch_size)

    def __repr__(self) -> str:
        prep = self.model.preprocessor
        return f"<morphsum pipeline: {prep.language.name}, {prep.encoding_name}, {self.hardware}>"

    @overload
    def __call__(self, articles: str, **search: Any) -> str: ...
    @overload
    def __call__(
        self, articles: Iterable[str], *, on_error: Literal["skip"], **search: Any
    ) -> list[str | None]: ...
    @overload
    def __call__(self, articles: Iterable[str], **search: Any) -> list[str]: ...

    def __call__(self, articles: Any, *, on_error: str = "raise", **search: Any) -> Any:
        """A headline for a string, or a list of them, in order, for any iterable of strings.

        An unusable article raises a DataError that gives its index; with `on_error="skip"` it gives None.
        """
        if on_error not in ("raise", "skip"):
            raise SettingsError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
        single = isinstance(articles, str | bytes | Mapping) or not isinstance(articles, Iterable)
        if hasattr(articles, "columns"):
            raise DataError("A table is not a list of articles. Pass its column of texts.")
        headlines: list[str | None] = []
        for index, outcome in enumerate(self.stream([articles] if single else articles, **search)):
            if isinstance(outcome, DataError) and on_error == "raise":
                where = "The article" if single else f"The article at index {index}"
                raise DataError(f"{where} {outcome}." + ("" if single else ' Pass on_error="skip" to go on.'))
            headlines.append(outcome if isinstance(outcome, str) else None)
        return headlines[0] if single else headlines

    def stream(self, articles: Iterable[object], **search: Any) -> Iterator[str | DataError]:
        """Each article's headline, or what is wrong with it ("is empty"). It reads a few batches ahead."""
        settings = self.model.settings.search.updated(search)
        remaining = iter(articles)
        while chunk := list(islice(remaining, self.batch_size * _BATCHES_AT_ONCE)):
            with no_garbage_collection():
                outcomes = self._headlines(chunk, settings)
            yield from outcomes

    def _headlines(self, articles: list[object], settings: SearchSettings) -> list[str | DataError]:
        texts = list(map(self._clean, articles))
        encoded = self._headliner.encode([text for text in texts if isinstance(text, str)])
        within = f" of at most {settings.max_chars} characters" if settings.max_chars else ""
        headlines = map(best_text, self._headliner.search(encoded, settings))
        return [
            (next(headlines) or DataError(f"gave no headline{within}")) if isinstance(text, str) else text
            for text in texts
        ]

    def candidates(self, article: str, n: int = 5, **search: Any) -> list[Candidate]:
        """The `n` best different headlines. The first is the one that calling the pipeline gives."""
        if not (isinstance(n, int) and 1 <= n <= _MOST_CANDIDATES):
            raise SettingsError(f"n must be a whole number from 1 to {_MOST_CANDIDATES}, not {n!r}.")
        text = self._clean(article)
        if isinstance(text, DataError):
            raise DataError(f"The article {text}.")
        [encoded] = self._headliner.encode([text])
        best = self._headliner.alternatives(encoded, self.model.settings.search.updated(search), n)
        located = cleaning.locate(encoded.words, article, self.model.preprocessor.language)
        spans: dict[int | None, cleaning.Span] = dict(enumerate(located))
        return [
            Candidate(
                text, hypothesis.score, tuple(Word(w.text, spans.get(w.source), w.origin) for w in words)
            )
            for text, (words, hypothesis) in best.items()
        ]

    def save(self, folder: str | os.PathLike[str], half: bool = False) -> None:
        """Write the model to a new folder. `half` stores the weights in 16 bits, at half the size."""
        if Path(folder, CONFIG).exists():
            raise ModelError(f"{folder} already holds a model. Choose another folder, or remove that one.")
        save_model(Path(folder), self.model, half)

    def _clean(self, article: object) -> str | DataError:
        if not isinstance(article, str):
            return DataError(f"is {type(article).__name__}, not text")
        text = self.model.preprocessor.clean(article)
        if not any(map(str.isalpha, text)):
            return DataError("has no words" if article.strip() else "is empty")
        known = self.model.vocabulary.scripts
        if script := foreign_script(text, known):
            return DataError(f"is in {script} script, and the model reads {' and '.join(known)}")
        return text
