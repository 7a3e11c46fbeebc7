"""From treebanks to `language.json`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from morphsum.atomic import replace_file
from morphsum.errors import DataError, ModelError, SettingsError
from morphsum.languages.learned.morphology import Morphology
from morphsum.languages.learned.rules import Entry, part_of_speech
from morphsum.languages.learned.state import FILE, State
from morphsum.languages.learned.treebank import Token, read_treebank
lazy from morphsum.registry import base_language

_CODE = re.compile(r"\w[\w-]*")
_FUNCTION_CLASSES = frozenset({"ADP", "CCONJ", "DET", "SCONJ"})


class Report(NamedTuple):
    """Accuracy on held-out alphabetic words, from 0 to 1; None where there were no words to measure it on.

    Inflection goes from the treebank's lemma and features to the form. Unseen words are not in the table.
    """

    words: int
    lemma_accuracy: float | None
    inflection_accuracy: float | None
    unseen_words: int
    unseen_lemma_accuracy: float | None
    unseen_inflection_accuracy: float | None

    def __str__(self) -> str:
        if not self.words:
            return "The treebank is too small to hold out sentences, so accuracy was not measured."
        text = (
            f"{self.words:,} held-out words: lemma accuracy {self.lemma_accuracy:.1%}, "
            f"inflection accuracy {self.inflection_accuracy:.1%}"
        )
        if self.unseen_words:
            text += (
                f"\n{self.unseen_words:,} of them unseen: lemma accuracy {self.unseen_lemma_accuracy:.1%}, "
                f"inflection accuracy {self.unseen_inflection_accuracy:.1%}"
            )
        return text


def new_language(
    code: str,
    treebanks: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
) -> Report:
    """Learn a language from CoNLL-U files, and write it to the folder `output`.

    The report is measured on the last tenth of each file. What is written is learned from all of it.
    """
    if not _CODE.fullmatch(code):
        raise SettingsError(f"{code!r} is not a language code. Use letters, digits and hyphens, as in 'tr'.")
    target = Path(output) / FILE
    if os.path.lexists(target):
        raise ModelError(f"{target} already exists. Remove it, or choose another folder.")
    paths = [Path(treebanks)] if isinstance(treebanks, str | os.PathLike) else list(map(Path, treebanks))
    if not paths:
        raise DataError("There is no treebank to learn from. Name at least one CoNLL-U file.")

    base = base_language(code)
    kept: list[Token] = []
    held_out: list[Token] = []
    for path in paths:
        sentences = read_treebank(path, base)
        # One stretch, as sentences scattered over the file would share their documents' words with the rest.
        cut = len(sentences) - len(sentences) // 10
        kept += chain.from_iterable(sentences[:cut])
        held_out += chain.from_iterable(sentences[cut:])
    report = measure(Morphology(_table(kept)), held_out)
    tokens = kept + held_out
    state = State(code, [path.name for path in paths], _function_words(tokens), _table(tokens))
    replace_file(target, state.to_bytes())
    return report


def measure(morphology: Morphology, tokens: Iterable[Token]) -> Report:
    words = [token for token in tokens if token.lemma and token.form.isalpha()]
    unseen = [token for token in words if not morphology.knows(token.form)]

    def accuracy(gold: Sequence[Token]) -> tuple[int, float | None, float | None]:
        if not gold:
            return 0, None, None
        lemmas = sum(morphology.analyse(token.form).lemma == token.lemma for token in gold)
        forms = sum(morphology.inflect(token.lemma, token.tag) == token.form for token in gold)
        return len(gold), lemmas / len(gold), forms / len(gold)

    return Report(*accuracy(words), *accuracy(unseen))


def _table(tokens: Sequence[Token]) -> list[Entry]:
    """A part of a multiword token is listed too, but does not count, so it yields to any whole word."""
    counts = Counter(token[:3] for token in tokens)
    parts = {part[:3] for token in tokens for part in token.parts}
    return [Entry(*row, counts[row]) for row in sorted(parts.union(counts)) if all(row)]


def _function_words(tokens: Iterable[Token]) -> list[str]:
    """The words that nearly always lead up to another one. A postposition does not, and may end a title."""
    uses = defaultdict(list)
    for token in tokens:
        if token.form.isalpha():
            uses[token.form].append(token.precedes_head and part_of_speech(token.tag) in _FUNCTION_CLASSES)
    return sorted(form for form, leads in uses.items() if sum(leads) >= max(3, 0.85 * len(leads)))
