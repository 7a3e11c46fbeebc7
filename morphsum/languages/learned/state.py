"""The content of `language.json`."""

import json
from typing import NamedTuple

from morphsum.errors import ModelError
from morphsum.languages.learned.rules import Entry

FILE = "language.json"
FORMAT = 1


class State(NamedTuple):
    """The rules are not stored: they follow from the table."""

    code: str
    treebanks: list[str]
    function_words: list[str]
    table: list[Entry]

    def to_bytes(self) -> bytes:
        content = {"format": FORMAT, **self._asdict()}
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, state: bytes) -> State:
        try:
            content = json.loads(state)
            if content["format"] > FORMAT:
                raise ModelError(
                    f"{FILE} has format {content['format']}, and this morphsum reads format {FORMAT}. "
                    "Upgrade morphsum."
                )
            code, treebanks, function_words, rows = (content[field] for field in cls._fields)
            table = [Entry(*row) for row in rows]
            if not all(isinstance(text, str) for text in (code, *treebanks, *function_words)):
                raise TypeError("a name or a function word is not a string")
            if {tuple(map(type, entry)) for entry in table} != {(str, str, str, int)}:
                raise TypeError("the table must hold a form, a lemma, a tag and a count in each row")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise ModelError(
                f"{FILE} is damaged ({type(error).__name__}: {error}). "
                "Copy it again, or make it anew with `morphsum new-language`."
            ) from error
        return cls(code, treebanks, function_words, table)
