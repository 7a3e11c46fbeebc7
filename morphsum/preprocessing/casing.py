"""Letter case as a factor.

A pattern describes each hyphen-separated part by itself, so it still fits when inflection changes the length:
«Ростове-на-Дону» and «Ростов-на-Дону» are both "title-lower-title". Mixed case lists its capitals: "iPhone"
is "1".
"""

from itertools import zip_longest

from morphsum.languages import Language

LOWER, TITLE, UPPER = "lower", "title", "upper"


def pattern_of(word: str, language: Language) -> str:
    if language.lower(word) == word:
        return LOWER
    parts = [_pattern_of_part(part, language) for part in word.split("-")]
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
    parts = word.split("-")
    patterns = pattern.split("-")[: len(parts)]
    return "-".join(_apply_to_part(*pair, language) for pair in zip_longest(patterns, parts, fillvalue=LOWER))


def _apply_to_part(pattern: str, part: str, language: Language) -> str:
    if pattern == UPPER:
        return language.upper(part)
    if pattern == TITLE:
        return language.upper(part[:1]) + part[1:]
    capitals = pattern.split(".")
    return "".join(
        language.upper(letter) if str(at) in capitals else letter for at, letter in enumerate(part)
    )
