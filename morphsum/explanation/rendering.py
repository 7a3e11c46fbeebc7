"""Fills the templates."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from morphsum.errors import DataError
from morphsum.explanation.attention import LEAST_PERCENT, attention_map
from morphsum.explanation.passages import in_context, passages
from morphsum.generation.candidates import Candidate

#: UTF-8 cannot hold a lone surrogate, and HTML cannot hold NUL.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


def page(candidates: Sequence[Candidate]) -> str:
    """A whole HTML document that explains the candidates of one article."""
    return _render("page.html", candidates)


def fragment(candidates: Sequence[Candidate]) -> str:
    """The same view, to put inside another document. It has no ids, so any number can share one."""
    return _render("view.html", candidates)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("morphsum.explanation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _render(template: str, candidates: Sequence[Candidate]) -> str:
    view = _view(candidates) if candidates else {}
    return _UNWRITABLE.sub("\ufffd", _templates().get_template(template).render(view, candidates=candidates))


def _view(candidates: Sequence[Candidate]) -> dict[str, Any]:
    article = candidates[0].article
    for index, candidate in enumerate(candidates):
        if candidate.article.text != article.text:
            raise DataError(
                f"The candidate at index {index}, {candidate.text!r}, is for another article than the first. "
                "Explain each article's candidates separately."
            )
    maps = list(map(attention_map, candidates))
    spans = {word.span for candidate in candidates for word in candidate.words if word.span}
    spans.update(span for table in maps for span in table.columns)
    sources = {span: number for number, span in enumerate(sorted(spans))}
    return {
        "passages": passages(article.text, article.spans, sources),
        "sources": sources,
        "contexts": {span: in_context(article.text, span) for span in sources},
        "maps": maps,
        "least_percent": LEAST_PERCENT,
    }
