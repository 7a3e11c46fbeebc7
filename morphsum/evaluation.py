"""`morphsum.evaluate`: a model's scores beside those of the first sentence."""

import logging
import os
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from morphsum.data import Data, read_pairs
from morphsum.generation.models import DEFAULT_MODEL
from morphsum.generation.pipeline import Pipeline, pipeline
from morphsum.languages import Language
from morphsum.preprocessing.cleaning import clean
from morphsum.scoring import Scores, score
from morphsum.scoring.sacrerouge import check_sacrerouge_path, write_sacrerouge
from morphsum.scoring.sentences import sentence_lines

_SHORTEST_SENTENCE = 7


def first_sentence(article: str, language: Language) -> str:
    """The baseline: the first sentence of more than six words, after any dateline."""
    text = clean(article, language)
    return next((s for s in language.sentences(text) if len(s.split()) >= _SHORTEST_SENTENCE), text)


def evaluate(
    data: Data,
    model: Pipeline | str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    scorer: str = "unicode",
    stem: bool = True,
    target_file: str | os.PathLike[str] | None = None,
    text_column: str | None = None,
    target_column: str | None = None,
    split: str = "test",
    dataset_config: str | None = None,
    file_encoding: str = "utf-8",
    sacrerouge: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **search: Any,
) -> dict[str, Scores]:
    """Scores under "model" and "first_sentence". An article that the model refuses scores 0.

    `sacrerouge` names a .jsonl file for the model's outputs and their references, in SacreROUGE's format.
    """
    if sacrerouge is not None:
        for source in (data, target_file):
            check_sacrerouge_path(
                Path(sacrerouge), Path(source) if isinstance(source, str | os.PathLike) else None
            )
    pairs = read_pairs(
        data,
        target_file=target_file,
        text_column=text_column,
        target_column=target_column,
        split=split,
        dataset_config=dataset_config,
        file_encoding=file_encoding,
    )
    headline = model if isinstance(model, Pipeline) else pipeline(model)
    language = headline.model.preprocessor.language
    references = [sentence_lines(pair.target, language) for pair in pairs]
    baseline = score(
        [first_sentence(pair.text, language) for pair in pairs], references, language, scorer, stem
    )
    outcomes = headline.stream((pair.text for pair in pairs), **search)
    bar = tqdm(outcomes, "Generating", len(pairs), unit="article", disable=not progress, leave=False)
    found = list(bar)
    refusals = [(index, outcome) for index, outcome in enumerate(found) if not isinstance(outcome, str)]
    if refusals:
        logging.getLogger("morphsum").warning(
            "%d articles got no headline and score 0. The one at index %d %s.", len(refusals), *refusals[0]
        )
    outputs = [sentence_lines(outcome, language) if isinstance(outcome, str) else None for outcome in found]
    if sacrerouge is not None:
        write_sacrerouge(sacrerouge, outputs, references)
    return {"model": score(outputs, references, language, scorer, stem), "first_sentence": baseline}
