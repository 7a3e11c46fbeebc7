"""Cuts an article into the stretches that the view styles differently."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

type Span = tuple[int, int]
#: Characters shown of a long stretch that was not read. Little comes before the last word read, or a web
#: page's markup would push the source words out of sight.
_SHOWN_BETWEEN, _SHOWN_AFTER = 40, 300
_CONTEXT = 32


class Passage(NamedTuple):
    text: str
    read: bool
    #: The numbers of the source words that it is a part of.
    sources: tuple[int, ...] = ()
    #: What follows `text`, and shows only on request.
    folded: str = ""


def passages(text: str, read: Iterable[Span], sources: Mapping[Span, int]) -> list[Passage]:
    """All of `text`, in order and once, even if spans overlap."""
    seen = {at for span in (*read, *sources) for at in range(*span)}
    numbers: defaultdict[int, list[int]] = defaultdict(list)
    for span, number in sources.items():
        for at in range(*span):
            numbers[at].append(number)
    edges = {edge for at in seen for edge in (at, at + 1)}
    stretches = pairwise(sorted({0, len(text), *edges}))

    def kind(span: Span) -> tuple[bool, tuple[int, ...]]:
        return span[0] in seen or text[slice(*span)].isspace(), tuple(numbers.get(span[0], ()))

    result = []
    for (was_read, held), group in groupby(stretches, kind):
        spans = list(group)
        start, end = spans[0][0], spans[-1][1]
        shown = _SHOWN_AFTER if end == len(text) else _SHOWN_BETWEEN
        cut = end
        if not was_read and end - start > 2 * shown:
            cut = max(text.find(" ", start + shown, start + 2 * shown) + 1, start + shown)
        result.append(Passage(text[start:cut], was_read, held, text[cut:end]))
    return result


def in_context(text: str, span: Span) -> tuple[str, str, str]:
    """A few words before a span, the span, and a few words after it."""
    start, end = span
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = "…" + before.split(" ", 1)[-1]
    if end + _CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0] + "…"
    return before, text[start:end], after
