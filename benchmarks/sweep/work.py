"""What is timed through Python. Each function gets ready, and gives the work to time."""

import os
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import morphsum
from morphsum.data import read_pairs
from morphsum.languages.learned import new_language as learn
from morphsum.scaffold import new_plugin as scaffold
from sweep.timing import Work


def _texts(data: Path) -> list[str]:
    return [pair.text for pair in read_pairs(data)]


def _warm(model: Path | str) -> morphsum.Pipeline:
    headline = morphsum.pipeline(model, device="cpu")
    headline([headline.model.preprocessor.language.sample], on_error="skip", max_words=2)
    return headline


def generate(model: Path | str, data: Path, search: Mapping[str, Any]) -> Work:
    return partial(_warm(model), _texts(data), on_error="skip", **search)


def candidates(data: Path, n: int) -> Work:
    headline, texts = _warm("ru-headline"), _texts(data)
    return lambda: [headline.candidates(text, n) for text in texts]


def explain(data: Path) -> Work:
    headline, texts = _warm("ru-headline"), _texts(data)
    return lambda: [headline.candidates(text).to_html() for text in texts]


def rate(data: Path) -> Work:
    headline, pairs = _warm("ru-headline"), read_pairs(data)
    return lambda: [headline.score(*pair) for pair in pairs]


def evaluate(data: Path) -> Work:
    return partial(morphsum.evaluate, data, _warm("ru-headline"), progress=False)


def score(outputs: Path, references: Path, options: Mapping[str, Any]) -> Work:
    written, expected = (path.read_text("utf-8").splitlines() for path in (outputs, references))
    return partial(morphsum.score, written, expected, **options)


def train(data: Path, output: Path, options: Mapping[str, Any]) -> Work:
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=output.parent)
    return partial(morphsum.train, data, output=output, device="cpu", progress=False, **options)


def inspect(data: Path) -> Work:
    return partial(morphsum.inspect, data, "ru", progress=False)


def plugins() -> Work:
    return morphsum.plugins


def new_language(code: str, treebank: Path, output: Path) -> Work:
    return partial(learn, code, [treebank], output)


def new_plugin(output: Path) -> Work:
    return partial(scaffold, "feature", "example", output)
