"""The results as one HTML page, with no script and no outside file."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from morphsum.comparison import tables
from morphsum.comparison.figures import Scored
from morphsum.comparison.plots import curves_plot, scores_plot
from morphsum.scoring.scorers import UnicodeScorer

_SAMPLES, _ARTICLE_CHARS = 6, 600


def report(results: Mapping[str, Any], tests: Sequence[Scored], scorer: UnicodeScorer) -> str:
    templates = Environment(
        loader=PackageLoader("morphsum.comparison"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        results=results,
        tables=tables,
        plots={test: scores_plot(figures["scores"]) for test, figures in results["tests"].items()},
        curves=curves_plot(results["rows"]),
        samples={each.test.name: list(_samples(each, scorer)) for each in tests},
    )


def _samples(scored: Scored, scorer: UnicodeScorer) -> Iterator[dict[str, Any]]:
    """Evenly spaced, so that they are not chosen by their scores. Each row shows its first seed."""
    pairs = scored.test.pairs
    for at in sorted({len(pairs) * number // _SAMPLES for number in range(_SAMPLES)}):
        wanted = set(scorer.tokenize(pairs[at].target))
        outputs = [
            {
                "row": name,
                "words": [
                    (word, not wanted.isdisjoint(scorer.tokenize(word)))
                    for word in (seeds[0][at] or "").split()
                ],
                "rouge1": scored.statistics[name][0, at, 0, -1],
            }
            for name, seeds in scored.outputs.items()
        ]
        article = textwrap.wrap(pairs[at].text, _ARTICLE_CHARS)
        yield {
            "number": at + 1,
            "article": "".join(article[:1]) + " …" * (len(article) > 1),
            "reference": pairs[at].target,
            "outputs": outputs,
        }
