"""Which scripts a text is written in, so that a model can refuse what it cannot read."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache

#: A script counts if it has this share of the letters.
_SHARE = 0.15
_SAMPLE, _GLANCE = 200, 50


@cache
def _script(character: str) -> str:
    return unicodedata.name(character, "unknown").partition(" ")[0].title() if character.isalpha() else ""


def scripts_of(text: str) -> list[str]:
    """The scripts that count, the commonest first."""
    counts = Counter(filter(None, map(_script, text)))
    return [script for script, count in counts.most_common() if count >= _SHARE * counts.total()]


def foreign_script(text: str, known: Collection[str]) -> str | None:
    """The text's main script, if none of the `known` ones counts in it."""
    start = text[:_SAMPLE]
    # Usually the first few letters already make up the share, whatever the rest of the sample holds.
    glance = list(map(_script, start[:_GLANCE]))
    if any(glance.count(script) >= _SHARE * len(start) for script in known):
        return None
    for sample in (start, text):
        found = scripts_of(sample)
        if not known or any(script in known for script in found):
            return None
    return found[0] if found else None
