"""`morphsum.pretrain`: learning a language from articles that have no headlines.

The model writes a sentence, or its first clauses, from the text around it (gap sentences: Zhang et al. 2020).
"""

import os
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from morphsum import registry
from morphsum.data import Data
from morphsum.data.corpus import read_articles
from morphsum.data.table import TARGETS, TEXT
from morphsum.errors import DataError, SettingsError
from morphsum.generation.pipeline import Pipeline
from morphsum.languages import Language
from morphsum.preprocessing.cleaning import clean
from morphsum.presets import DEFAULT_PRESET, PRETRAINING, preset_settings
from morphsum.settings import Settings
from morphsum.training.run import train

#: A pair is this share of the lengths that the settings allow. Lengths here count what spaces separate.
_LENGTH_SHARE = 0.55
_FEWEST_WORDS, _FEWEST_AROUND = 4, 16
_CLAUSE_ENDS = (",", ":", ";")
#: This share of the sentences, and those with too little around them, leave scraps of themselves behind.
_SCRAPPED = 0.15
_SCRAP_WORDS, _SCRAPS_KEPT = 3, 0.65


def pretrain(
    data: Data,
    language: str | os.PathLike[str] | Language = "ru",
    encoding: str | None = None,
    features: Iterable[str] = (),
    output: str | os.PathLike[str] = "my-base",
    *,
    preset: str = DEFAULT_PRESET,
    lines: bool = False,
    split: str = "train",
    dataset_config: str | None = None,
    text_column: str | None = None,
    file_encoding: str = "utf-8",
    **options: Any,
) -> Pipeline:
    """Train a base into the folder `output`, for `train(..., base=output)` to teach headlines to.

    `data` is a table of articles, a folder of .txt files or, with `lines`, a file with one on each line.
    `options` are those of `train`, and settings.
    """
    if unfit := options.keys() & {"base", "valid", "target_file", "valid_target_file", "target_column"}:
        raise SettingsError(f"Pretraining starts from nothing but articles, so leave out {min(unfit)}.")
    options = PRETRAINING | options | {"pretraining": True}
    known = Settings().flat()
    settings = preset_settings(preset).updated({k: value for k, value in options.items() if k in known})
    articles = read_articles(data, lines, text_column, split, dataset_config, file_encoding)
    pairs = gap_pairs(articles, registry.language(language), settings)
    if not (first := list(islice(pairs, 2)))[1:]:
        name = data if isinstance(data, str | Path) else "The data"
        raise DataError(f"{name} has too few sentences of {_FEWEST_WORDS} words or more to pretrain on.")
    return train(chain(first, pairs), language, encoding, features, output, preset=preset, **options)


def gap_pairs(articles: Iterable[str], language: Language, settings: Settings) -> Iterator[dict[str, str]]:
    """A pair for each sentence that is short enough, or starts with clauses that are."""
    draw = random.Random(settings.training.seed)
    around = round(_LENGTH_SHARE * settings.text.source_words)
    longest = max(round(_LENGTH_SHARE * settings.text.target_words), _FEWEST_WORDS)
    for article in articles:
        sentences = [sentence.split(" ") for sentence in language.sentences(clean(article, language))]
        for number, sentence in enumerate(sentences):
            if not (target := _opening(sentence, longest)):
                continue
            before = sentences[number - 1][-around // 2 :] if number else []
            after = list(islice(chain.from_iterable(sentences[number + 1 : number + 1 + around]), around))
            if len(before) + len(after) < min(_FEWEST_AROUND, around) or draw.random() < _SCRAPPED:
                before, after = _scraps(sentence[:around], draw), after[: around // 2]
            yield {TEXT: " ".join([*before, *after][:around]), TARGETS[0]: target}


def _opening(sentence: Sequence[str], longest: int) -> str:
    """The sentence or, if it is too long, the clauses that fit. Like a headline, it has no full stop."""
    ends = [at for at, word in enumerate(sentence[:longest], 1) if word.endswith(_CLAUSE_ENDS)]
    stop = len(sentence) if len(sentence) <= longest else max(ends, default=0)
    text = " ".join(sentence[:stop]).rstrip("".join(_CLAUSE_ENDS) + ". ")
    return text if stop >= _FEWEST_WORDS and any(map(str.isalpha, text)) else ""


def _scraps(sentence: Sequence[str], draw: random.Random) -> list[str]:
    """Some runs of its words, out of order."""
    runs, start = [], 0
    while start < len(sentence):
        runs.append(sentence[start : (start := start + draw.randint(1, _SCRAP_WORDS))])
    return list(chain.from_iterable(draw.sample(runs, max(round(_SCRAPS_KEPT * len(runs)), 1))))
