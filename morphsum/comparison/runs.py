"""One model's share of the work. Its folder is named by a digest of all that its results depend on."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import torch

import morphsum
from morphsum.atomic import replace_file
from morphsum.comparison.corpora import TestSet, TrainingSet, digest, file_digest
from morphsum.comparison.grid import Row
from morphsum.comparison.terms import Terms
from morphsum.folder import CONFIG, LOG, WEIGHTS, describe_plugins, model_files
from morphsum.generation.models import find_model
from morphsum.generation.pipeline import Pipeline, pipeline
from morphsum.languages import Language
from morphsum.preprocessing.preprocessor import preprocessor
from morphsum.training.run import train

_FACTS = "run.json"


@dataclass(frozen=True)
class Run:
    row: str
    folder: Path
    #: The device and the precision.
    hardware: Mapping[str, Any]
    #: The arguments of `pipeline`.
    loading: Mapping[str, Any]
    seed: int | None = None
    #: The data and the other arguments of `train`, unless the model exists.
    corpus: TrainingSet | None = None
    training: Mapping[str, Any] | None = None

    def __str__(self) -> str:
        return self.row if self.seed is None else f"{self.row}, seed {self.seed}"

    def facts(self) -> Any:
        """None until the model is trained to the end."""
        return _read(self.folder / _FACTS)

    def outputs(self, test: TestSet) -> Any:
        """The texts and the seconds that they took, or None."""
        return _read(self._outputs_file(test))

    def finished(self, tests: Sequence[TestSet]) -> bool:
        return bool(self.facts()) and all(map(self.outputs, tests))

    def finish(self, tests: Sequence[TestSet], progress: bool) -> None:
        """Do whatever is not stored yet."""
        facts = self.facts()
        if self.corpus and self.training and not (facts and (self.folder / WEIGHTS).exists()):
            self.corpus.check_unchanged()
            options = {"valid": self.corpus.valid, **self.corpus.reading, **self.hardware, **self.training}
            train(self.corpus.data, output=self.folder, resume=True, progress=progress, **options)
            self.corpus.check_unchanged()
        headline = pipeline(**self.loading, **self.hardware)
        if not facts:
            _write(self.folder / _FACTS, self._described(headline))
        for test in tests:
            if not self.outputs(test):
                _write(self._outputs_file(test), _generate(headline, test))

    def _outputs_file(self, test: TestSet) -> Path:
        return self.folder / f"outputs-{test.digest}.json"

    def _described(self, headline: Pipeline) -> dict[str, Any]:
        model = headline.model
        facts = {
            "encoding": model.preprocessor.encoding_name,
            "features": list(model.preprocessor.features),
            "settings": model.settings.flat(),
            "parameters": sum(weight.numel() for weight in model.network.parameters()),
            "hardware": _hardware(headline),
        }
        batch_size = model.settings.training.batch_size
        return facts | (_history(self.folder / LOG, batch_size) if self.training else {})


def trained_runs(
    row: Row,
    terms: Terms,
    seeds: Sequence[int],
    language: Language,
    corpus: TrainingSet,
    parent: Path,
    hardware: Mapping[str, Any],
) -> list[Run]:
    """Loads the row's plugins, so that a missing one is found before any row is trained."""
    text, vectors = terms.settings.text, terms.settings.training.vectors
    prep = preprocessor(language, row.encoding, [*row.features, *["salience"] * text.salience], text.options)
    plugins = [language.name, language.state().hex(), prep.encoding_name, list(prep.features), prep.revisions]
    # An unfitted encoding cannot show its work, which tells when a dictionary or a parser has changed.
    sample = describe_plugins(
        preprocessor(language, "word", prep.features, _own(text.options, prep.features))
    )
    shared = [corpus.digest, plugins, sample, vectors and file_digest(Path(vectors))]
    runs = []
    for seed in seeds:
        settings = terms.settings.updated({"seed": seed}).flat() | {"save_every": None}
        # A `min_words` that is not given yields to the data.
        key = _key(hardware, shared, settings, "min_words" in terms.changes)
        folder = parent / f"{prep.encoding_name}-seed{seed}-{key}"
        training = {"language": language, "encoding": prep.encoding_name, "features": row.features}
        training |= {"preset": terms.preset, **terms.changes, "seed": seed}
        runs.append(Run(row.name, folder, hardware, {"model": folder}, seed, corpus, training))
    return runs


def existing_run(row: Row, parent: Path, hardware: Mapping[str, Any]) -> tuple[Run, Language]:
    """The run of a row's own model, and that model's language."""
    folder = find_model(str(row.model))
    loading = {"model": folder, **row.settings}
    language = pipeline(**loading, **hardware).model.preprocessor.language
    files = [file_digest(folder / name) for name in model_files(_read(folder / CONFIG))]
    return Run(row.name, parent / f"model-{_key(hardware, files, row.settings)}", hardware, loading), language


def _own(options: Mapping[str, Any], names: Mapping[str, object]) -> dict[str, Any]:
    return {name: values for name, values in options.items() if name in names}


def _key(hardware: Mapping[str, Any], *parts: object) -> str:
    return digest([morphsum.__version__, hardware["precision"], *parts])


def _generate(headline: Pipeline, test: TestSet) -> dict[str, Any]:
    prep, articles = headline.model.preprocessor, [pair.text for pair in test.pairs]
    # Analyses are remembered for the whole process, so otherwise only the first row would pay for them.
    for article in articles:
        prep.encode(prep.clean(article), max_words=headline.model.settings.text.source_words)
    started = time.perf_counter()
    texts = headline(articles, on_error="skip")
    return {"texts": texts, "seconds": time.perf_counter() - started, "hardware": _hardware(headline)}


def _hardware(headline: Pipeline) -> str:
    threads = torch.get_num_threads()
    return f"{headline.hardware}, {threads} thread{'s' * (threads > 1)}"


def _history(log: Path, batch_size: int) -> dict[str, Any]:
    lines = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    timed = [line for line in lines if "seconds" in line]
    rates = []
    for before, after in pairwise([{"step": 0, "seconds": 0}, *timed]):
        # The clock starts anew on resuming.
        seconds = after["seconds"] - before["seconds"] * (after["seconds"] > before["seconds"])
        rates.append(batch_size * (after["step"] - before["step"]) / max(seconds, 1e-4))
    steps, epochs = timed[-1]["step"], timed[-1]["epoch"]
    curve = [line | {"epoch": line["step"] * epochs / steps} for line in lines if "rouge1" in line]
    best = max(curve, key=lambda line: line["rouge1"] + line["rouge2"] + line["rougeL"])
    # The median leaves out the stretches that hold a validation or a checkpoint.
    return {"steps": steps, "epochs": epochs, "pairs_per_second": median(rates), "curve": curve, "best": best}


def _read(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except OSError, ValueError:
        return None


def _write(path: Path, value: object) -> None:
    replace_file(path, json.dumps(value, ensure_ascii=False, indent=1).encode(errors="backslashreplace"))
