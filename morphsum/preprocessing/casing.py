"""Letter case as a factor.

A pattern describes each part between hyphens and apostrophes by itself, so it still fits after inflection:
«Ростове-на-Дону» and «Ростов-на-Дону» are both "title-lower-title", and "ABD" and "ABD'nin" are both "upper".
Mixed case lists its capitals: "iPhone" is "1".
"""

import re

from morphsum.languages import Language

LOWER, TITLE, UPPER = "lower", "title", "upper"
_JOINT = re.compile("([-'’])")


def separate(word: str, language: Language) -> tuple[str, str]:
    """A pattern and a lower-cased word that `apply` turns back into the word, or else LOWER and the word."""
    lower = language.lower(word)
    if lower == word:
        return LOWER, word
    if word.isalpha() and word[1:] == lower[1:] and language.upper(lower[0]) == word[0]:
        return TITLE, lower
    pattern = pattern_of(word, language)
    return (pattern, lower) if apply(pattern, lower, language) == word else (LOWER, word)


def pattern_of(word: str, language: Language) -> str:
    if language.lower(word) == word:
        return LOWER
    parts = [_pattern_of_part(part, language) for part in _JOINT.split(word)[::2]]
    while len(parts) > 1 and parts[-1] == LOWER:
        parts.pop()
    return "-".join(parts)


def _pattern_of_part(part: str, language: Language) -> str:
    if language.lower(part) == part:
        return LOWER
    capitals = [str(index) for index, letter in enumerate(part) if language.lower(letter) != letter]
    if capitals == ["0"]:
        return TITLE
    return UPPER if language.upper(part) == part else ".".join(capitals)


def apply(pattern: str, word: str, language: Language) -> str:
    """A lower-cased word with the capitals of `pattern`."""
    if pattern == LOWER:
        return word
    parts = _JOINT.split(word)
    for index, own in zip(range(0, len(parts), 2), pattern.split("-"), strict=False):
        parts[index] = _apply_to_part(own, parts[index], language)
    return "".join(parts)


def _apply_to_part(pattern: str, part: str, language: Language) -> str:
    if pattern == UPPER:
        return language.upper(part)
    if pattern == TITLE:
        return language.upper(part[:1]) + part[1:]
    capitals = pattern.split(".")
    return "".join(
        language.upper(letter) if str(at) in capitals else letter for at, letter in enumerate(part)
    )
