"""Removes markup and datelines, and finds the cleaned words again in the text as it was given."""

import html
from collections.abc import Iterator, Sequence
from html.entities import html5
from itertools import islice

import regex

from morphsum.languages import Language

type Span = tuple[int, int]

_BLOCKS = "p|div|br|hr|li|ul|ol|h[1-6]|table|tr|td|th|blockquote|article|section|figure|figcaption|body|html"
_BLOCK_TAG = rf"</?(?:{_BLOCKS})(?:\s[^<>]*+)?/?>"
_ENTITY = r"&(?:#\d{1,7}|#x[\da-f]{1,6}|(?P<name>[a-z][a-z\d]{1,31}));"
_SIGN_OF_HTML = regex.compile(rf"(?i){_BLOCK_TAG}|{_ENTITY}")
_MARKUP = regex.compile(
    rf"(?is)(?P<gap><!--.*?(?:-->|$)|<(?P<code>script|style|head)\b.*?(?:</(?P=code)\s*>|$)|{_BLOCK_TAG})"
    rf"|(?P<entity>{_ENTITY})|<[/!?]?[a-z][a-z\d:-]*+(?:\s[^<>]*+)?/?>"
)
_GRAPHEME = regex.compile(r"\X")


def clean(text: str, language: Language) -> str:
    """The tidy text, with no markup and no dateline."""
    text = _without_markup(text, language)
    return text[_dateline_length(text, language) :].lstrip()


def _without_markup(text: str, language: Language) -> str:
    return language.tidy(_MARKUP.sub(_shown, text) if _is_html(text) else text)


def _dateline_length(text: str, language: Language) -> int:
    dateline = language.dateline and language.dateline.match(text)
    return dateline.end() if dateline else 0


def _is_html(text: str) -> bool:
    return ("<" in text or "&" in text) and any(
        sign["name"] is None or sign["name"] + ";" in html5 for sign in _SIGN_OF_HTML.finditer(text)
    )


def _shown(markup: regex.Match[str]) -> str:
    return " " if markup["gap"] else html.unescape(markup["entity"] or "")


def locate(words: Sequence[str], text: str, language: Language) -> list[Span]:
    """Where each of the first words of `clean(text)` stands in `text`."""
    shown = _without_markup(text, language)
    at = len(shown[: _dateline_length(shown, language)].replace(" ", ""))
    needed, characters = at + sum(map(len, words)), _visible_characters(text)
    visible: list[tuple[str, Span]] = []
    places: list[Span] = []
    # Spaces and invisible characters take room too, so it is not known how far to look.
    while len(places) <= needed and (more := list(islice(characters, 2 * needed + len(visible) + 1))):
        visible += more
        places = _places(visible, language)
    spans = []
    for word in words:
        covered = places[at : at + len(word)] or places[-1:]
        spans.append((covered[0][0], covered[-1][1]))
        at += len(word)
    return spans


def _places(visible: Sequence[tuple[str, Span]], language: Language) -> list[Span]:
    """The span of each character that tidying leaves, but for spaces."""
    return [
        (visible[cluster.start()][1][0], visible[cluster.end() - 1][1][1])
        for cluster in _GRAPHEME.finditer("".join(character for character, _ in visible))
        for _ in language.tidy(cluster[0])
    ]


def _visible_characters(text: str) -> Iterator[tuple[str, Span]]:
    at = 0
    for markup in _MARKUP.finditer(text) if _is_html(text) else ():
        yield from ((text[index], (index, index + 1)) for index in range(at, markup.start()))
        yield from ((character, markup.span()) for character in _shown(markup))
        at = markup.end()
    yield from ((text[index], (index, index + 1)) for index in range(at, len(text)))
