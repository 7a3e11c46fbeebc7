"""From each row's outputs to its scores, and to its difference from the row that it is measured against."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphsum.comparison.corpora import TestSet
from morphsum.comparison.grid import FIRST_SENTENCE, POOLED, Grid, Row
from morphsum.evaluation import first_sentence
from morphsum.scoring.pairs import read_pairs
from morphsum.scoring.scorers import METRICS, UnicodeScorer
from morphsum.scoring.sentences import sentence_lines
from morphsum.scoring.significance import bootstrap

_RECALL, _F1 = 1, 2
_SAMPLES = 2000
#: A row's texts for one test file: a list for each seed.
type Outputs = Sequence[Sequence[str | None]]
#: Under each row's name, an array of shape (seeds, articles, METRICS, precision / recall / F1).
type Statistics = Mapping[str, NDArray[np.float64]]


class Scored(NamedTuple):
    test: TestSet
    outputs: Mapping[str, Outputs]
    statistics: Statistics


def scored(test: TestSet, outputs: Mapping[str, Outputs], scorer: UnicodeScorer) -> Scored:
    """The rows and the first sentence, scored as `evaluate` does it."""
    language = scorer.language
    references = [sentence_lines(pair.target, language) for pair in test.pairs]
    texts: dict[str, Outputs] = {
        name: [[text and sentence_lines(text, language) for text in seed] for seed in seeds]
        for name, seeds in outputs.items()
    }
    texts[FIRST_SENTENCE] = [[first_sentence(pair.text, language) for pair in test.pairs]]
    statistics = {
        name: np.stack([scorer.statistics(read_pairs(seed, references)) for seed in seeds])
        for name, seeds in texts.items()
    }
    return Scored(test, texts, statistics)


def figures_by_test(grid: Grid, tests: Sequence[Scored]) -> dict[str, Any]:
    statistics = {each.test.name: each.statistics for each in tests}
    if grid.pool and len(tests) > 1:
        statistics[POOLED] = {
            name: np.concatenate([each.statistics[name] for each in tests], axis=1)
            for name in tests[0].statistics
        }
    return {test: _test_figures(grid, test, arrays) for test, arrays in statistics.items()}


def _test_figures(grid: Grid, test: str, statistics: Statistics) -> dict[str, Any]:
    rows = {row.name: row for row in [*grid.rows, Row(FIRST_SENTENCE)]}
    scores = {}
    for name, row in rows.items():
        against = grid.opponent(row)
        own: dict[str, Any] = {"against": against}
        for index, metric in enumerate(METRICS):
            f1 = statistics[name][..., index, _F1]  # (seeds, articles)
            own[metric] = _spread(f1) | {"recall": float(statistics[name][..., index, _RECALL].mean())}
            for key, published in {
                "published": row.published,
                "published_recall": row.published_recall,
            }.items():
                if test in published:
                    own[metric][key] = published[test][index]
            if against:
                own[metric] |= _difference(f1, statistics[against][..., index, _F1])
                if test in row.published and test in rows[against].published:
                    lead = row.published[test][index] - rows[against].published[test][index]
                    own[metric] |= {"published_difference": lead, "finding": _finding(lead, own[metric])}
        scores[name] = own
    return {"articles": statistics[FIRST_SENTENCE].shape[1], "scores": scores}


def _spread(f1: NDArray[np.float64]) -> dict[str, Any]:
    seeds = f1.mean(axis=1)
    deviation = float(seeds.std(ddof=1)) if len(seeds) > 1 else None
    return {"mean": float(seeds.mean()), "seeds": seeds.tolist(), "deviation": deviation}


def _difference(a: NDArray[np.float64], b: NDArray[np.float64]) -> dict[str, Any]:
    whole = bootstrap(a, b, _SAMPLES)
    articles = bootstrap(a.mean(0)[None], b.mean(0)[None], _SAMPLES) if len(a) + len(b) > 2 else whole
    low, high = whole.interval
    return {
        "difference": whole.difference,
        "interval": [low, high],
        "articles_interval": list(articles.interval),
        "p": whole.p,
        "verdict": "better" if low > 0 else "worse" if high < 0 else "unclear",
    }


def _finding(published: float, ours: Mapping[str, Any]) -> str:
    if ours["verdict"] == "unclear" or not published:
        return "unclear"
    return "holds" if (published > 0) == (ours["difference"] > 0) else "reversed"
