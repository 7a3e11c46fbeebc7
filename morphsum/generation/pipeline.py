"""The object that users call."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, Literal, overload

from morphsum.errors import DataError, SettingsError
from morphsum.folder import Model, load_model
from morphsum.generation.alternatives import alternatives, rate
from morphsum.generation.candidates import Candidates
from morphsum.generation.headliner import Headliner, Order, Reading
from morphsum.generation.jobs import Jobs
from morphsum.generation.models import DEFAULT_MODEL, find_model
from morphsum.generation.provenance import trace
from morphsum.limits import LONGEST_ARTICLE, LONGEST_HEADLINE, LONGEST_WORD, MOST_CANDIDATES
from morphsum.memory import no_garbage_collection
from morphsum.model.hardware import Hardware, Precision, choose_hardware
from morphsum.preprocessing.scripts import foreign_script
from morphsum.settings import SearchSettings
from morphsum.workers import cores
lazy from morphsum import hub

#: Articles are sorted by length within this many batches.
_BATCHES_AT_ONCE = 4


def pipeline(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    revision: str | None = None,
    device: str = "auto",
    precision: Precision = "auto",
    batch_size: int | None = None,
    compile: bool = False,
    jobs: int = 1,
    **search: Any,
) -> Pipeline:
    """Load a bundled model, a model folder or a Hub id. `search` changes its search settings.

    With `compile`, a CPU writes single headlines with native code, which takes a C++ compiler to make.
    With `jobs`, a CPU shares lists of articles among so many processes.
    """
    hardware = choose_hardware(device, precision)
    loaded = load_model(find_model(model, revision))
    settings = loaded.settings.updated(vars(loaded.settings.search.updated(search)))
    firm = "min_words" in search
    return Pipeline(loaded._replace(settings=settings), hardware, batch_size, firm, compile, jobs)


class Pipeline:
    """Writes a headline for an article, or for each of many."""

    def __init__(
        self,
        model: Model,
        hardware: Hardware,
        batch_size: int | None = None,
        firm: bool = False,
        compile: bool = False,
        jobs: int = 1,
    ) -> None:
        """A model's own `min_words` gives way to a short article. One that the user asked for is `firm`."""
        for name, value in {"batch_size": 1 if batch_size is None else batch_size, "jobs": jobs}.items():
            if not (isinstance(value, int) and value > 0):
                raise SettingsError(f"{name} must be a positive whole number, not {value!r}.")
        self.model, self.hardware, self._firm = model, hardware, firm
        self._headliner = Headliner(model, hardware, batch_size)
        self.batch_size = self._headliner.batch_size
        self._headliner.requests.check(model.settings.search)
        self._compiled = compile and hardware.device.type == "cpu"
        if self._compiled:
            self._headliner.compile()
        jobs = min(jobs, cores()) if jobs > 1 and hardware.device.type == "cpu" else 1
        self._writer = Jobs(self._headliner, jobs) if jobs > 1 else self._headliner
        self._read_ahead = self.batch_size * _BATCHES_AT_ONCE * jobs

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts no processes, since it is usually made for one of many."""
        return Pipeline, (self.model, self.hardware, self.batch_size, self._firm, self._compiled)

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
        settings, firm = self._settings(search)
        for chunk in batched(articles, self._read_ahead, strict=False):
            with no_garbage_collection():
                outcomes = self._headlines(chunk, settings, firm)
            yield from outcomes

    def _headlines(
        self, articles: Sequence[object], settings: SearchSettings, firm: bool
    ) -> list[str | DataError]:
        texts = list(map(self._clean, articles))
        written = self._writer.write(Order([text for text in texts if isinstance(text, str)], settings, firm))
        headlines = (DataError(_unmet(settings, firm)) if text is None else text for text in written)
        return [next(headlines) if isinstance(text, str) else text for text in texts]

    def candidates(self, article: str, n: int = 5, **search: Any) -> Candidates:
        """`n` headlines that differ in their words. The first is the one that calling the pipeline gives."""
        if not (isinstance(n, int) and 1 <= n <= MOST_CANDIDATES):
            raise SettingsError(f"n must be a whole number from 1 to {MOST_CANDIDATES}, not {n!r}.")
        settings, firm = self._settings(search)
        reading = self._read(article)
        request = self._headliner.request(reading, settings, firm)
        if results := alternatives(self._headliner, request, settings, n):
            return trace(self._headliner, article, reading, request, results)
        raise DataError(f"The article {_unmet(settings, firm)}.")

    @overload
    def score(self, article: str, headline: str, **search: Any) -> float: ...
    @overload
    def score(self, article: str, headline: Iterable[str], **search: Any) -> list[float]: ...

    def score(self, article: str, headline: Any, **search: Any) -> Any:
        """How likely the model finds a headline, or each of several, on the scale of candidates' scores."""
        single = isinstance(headline, str | bytes) or not isinstance(headline, Iterable)
        texts = [headline] if single else list(headline)
        for text in texts:
            if not (isinstance(text, str) and any(map(str.isalnum, text)) and len(text) <= LONGEST_HEADLINE):
                raise DataError(
                    f"A headline must be text with words, of at most {LONGEST_HEADLINE:,} characters, "
                    f"and {text!r:.60} is not."
                )
        settings, _ = self._settings(search)
        rated = rate(self._headliner, self._headliner.request(self._read(article), settings), texts, settings)
        scores = [result.hypothesis.score for result in rated]
        return scores[0] if single else scores

    def save_pretrained(self, folder: str | os.PathLike[str], half: bool = False) -> None:
        """Write the model and its card to a new folder. `half` stores the weights in 16 bits."""
        hub.save_pretrained(self.model, Path(folder), half)

    save = save_pretrained

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload the model and its card, and give the URL. A new repository is private unless asked."""
        return hub.push_to_hub(self.model, repo_id, **options)

    def _settings(self, search: Mapping[str, Any]) -> tuple[SearchSettings, bool]:
        """The settings of a call, and whether their `min_words` is firm."""
        settings = self.model.settings.search
        if search:
            settings = settings.updated(search)
            self._headliner.requests.check(settings)
        return settings, "min_words" in search or (
            self._firm and settings.min_words == self.model.settings.search.min_words
        )

    def _read(self, article: object) -> Reading:
        text = self._clean(article)
        if isinstance(text, DataError):
            raise DataError(f"The article {text}.")
        return self._headliner.encode([text])[0]

    def _clean(self, article: object) -> str | DataError:
        if not isinstance(article, str):
            return DataError(f"is {type(article).__name__}, not text")
        if len(article) > LONGEST_ARTICLE:
            return DataError(f"has {len(article):,} characters, and the limit is {LONGEST_ARTICLE:,}")
        text = self.model.preprocessor.clean(article)
        if len(text) > LONGEST_WORD and (longest := self._longest_word(text)) > LONGEST_WORD:
            return DataError(f"has {longest:,} characters with no space, and the limit is {LONGEST_WORD:,}")
        if not any(map(str.isalpha, text)):
            return DataError("has no words" if article.strip() else "is empty")
        known = self.model.vocabulary.scripts
        if script := foreign_script(text, known):
            return DataError(f"is in {script} script, and the model reads {' and '.join(known)}")
        return text

    def _longest_word(self, text: str) -> int:
        """Of those that the model would read."""
        read = self.model.settings.text.source_words
        return max(map(len, text.split(" ", read)[:read]))


def _unmet(settings: SearchSettings, firm: bool) -> str:
    def listed(phrases: Iterable[str]) -> str:
        return " and ".join(map(repr, phrases))

    asked = {
        f"of at most {settings.max_chars} characters": settings.max_chars,
        f"of at least {settings.min_words} words": firm,
        f"that starts with {settings.prefix!r}": settings.prefix,
        f"with {listed(settings.include)}": settings.include,
        f"without {listed(settings.exclude)}": settings.exclude,
        f"in {settings.max_words} words": settings.include or settings.prefix,
    }
    return " ".join(["gave no headline", ", ".join(text for text, is_set in asked.items() if is_set)]).strip()
