"""Reads CoNLL-U (https://universaldependencies.org/format.html)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from morphsum.data.files import read_lines
from morphsum.errors import DataError
from morphsum.languages.base import Language

_COLUMNS = 10
_ID = re.compile(r"(\d{1,6})(?:([-.])(\d{1,6}))?")
_UPOS = re.compile(r"[A-Za-z_]+")
_COMPOUND_MARKS = "#|_=+"
_CLITICS = frozenset({"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"})


class Token(NamedTuple):
    """What stands between spaces, normalised and lower-cased. The lemma is empty if none is given."""

    form: str
    lemma: str
    #: The part of speech and the features, joined by "|". Those of a multiword token are joined by "+".
    tag: str
    precedes_head: bool = False
    #: The syntactic words of a multiword token.
    parts: tuple[Token, ...] = ()


def read_treebank(path: Path, language: Language) -> list[list[Token]]:
    """The sentences of a file, which may be compressed."""
    sentences = [list(_tokens(rows, language)) for rows in _sentences(path)]
    if not any(token.lemma and token.form.isalpha() for sentence in sentences for token in sentence):
        raise DataError(
            f"{path} has no words with lemmas. Choose a treebank whose FORM and LEMMA columns are filled in."
        )
    return sentences


def _sentences(path: Path) -> Iterator[list[list[str]]]:
    rows: list[list[str]] = []
    for number, line in enumerate(read_lines(path, "utf-8"), 1):
        if not (line := line.strip()):
            if rows:
                yield rows
            rows = []
        elif not line.startswith("#"):
            row = [cell.strip() for cell in line.split("\t")]
            if problem := _problem(row):
                raise DataError(f"{path}, line {number}, is not CoNLL-U: {problem}.")
            if "." not in row[0]:
                rows.append(row)
    if rows:
        yield rows


def _problem(row: list[str]) -> str | None:
    if len(row) != _COLUMNS:
        return f"it needs {_COLUMNS} columns separated by tabs, and has {len(row)}"
    if not _ID.fullmatch(row[0]):
        return f"its ID is {row[0]!r}, and must be like 1, 1-2 or 1.1"
    if not _UPOS.fullmatch(row[3]):
        return f"its UPOS is {row[3]!r}, and must be like NOUN or _"
    return None


def _tokens(rows: list[list[str]], language: Language) -> Iterator[Token]:
    index = 0
    while index < len(rows):
        token = _token(rows[index], language)
        first, _, last = rows[index][0].partition("-")
        size = max(int(last) - int(first) + 1, 0) if last else 0
        if parts := tuple(_token(row, language) for row in rows[index + 1 : index + 1 + size]):
            host = next((part for part in parts if part.tag.partition("|")[0] not in _CLITICS), parts[0])
            tag = "+".join([host.tag, *(part.tag for part in parts if part is not host)])
            token = Token(token.form, host.lemma, tag, parts[-1].precedes_head, parts)
        if token.form:
            yield token
        index += 1 + size


def _token(row: list[str], language: Language) -> Token:
    number, form, lemma, upos, _, features, head = row[:7]
    form, lemma = (language.lower(language.normalize(text)) for text in (form, lemma))
    tag = ("X" if upos == "_" else upos) + ("" if features in ("_", "") else f"|{features}")
    precedes_head = number.isdecimal() and head.isdecimal() and int(number) < int(head)
    return Token(form, "" if lemma == "_" else _unmarked(lemma, form), tag, precedes_head)


def _unmarked(lemma: str, form: str) -> str:
    """The lemma without compound marks, but with a hyphen where the form has one in a mark's place."""
    plain = ""
    for letter in lemma:
        if letter not in _COMPOUND_MARKS or letter in form:
            plain += letter
        elif form.startswith(f"{plain}-"):
            plain += "-"
    return plain
