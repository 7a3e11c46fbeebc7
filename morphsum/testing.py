"""The conformance suite. Each check raises an AssertionError that names the rule and the text that broke it.

`texts` are ordinary texts in the language, used beside its sample. `options` are the plugin's own.
"""

import math
import os
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, product
from numbers import Real
from typing import Any

from morphsum import registry
from morphsum.encodings import Encoding, Piece
from morphsum.features import Column, Feature
from morphsum.languages import Language
from morphsum.preprocessing.encoded import Encoded
from morphsum.preprocessing.preprocessor import Preprocessor, preprocessor

__all__ = ["check_encoding", "check_feature", "check_language"]

_AWKWARD_TEXTS = (
    "",
    " \n\t\u200b",
    "?!",
    "a",
    "  Two\u00a0 spaces ,a soft\u00adhyphen\r\nand a bell\a.  Done…  ",
    "«Ёлки-ПАЛКИ», — сказа\u0301л А. С. О'Нил. Кто-то (в 1990-х) купил iPhone за $3,50!",
    "İSTANBUL'da ılık Straße ΟΔΟΣ ǅungla e\u0301te\u0301 ﬁn l’été",
    "##ing +ов ▁x <unk> [UNK] </s> a_b C++ @@ a|b x:y -- ' \\ https://example.org/?a=1&b=%20",
    "北京 مرحبا می\u200cخواهم हिन्दी 👩\u200d💻 ½ x² \u0301",
    "ха" * 80 + " " + "9" * 40,
)
_ODD_WORDS = ("", " ", "-", "'", "a", "A", "7", "a-", "a b", "x:y", "##", "<unk>", "\b", "ёж", "京", "я" * 80)
_ODD_VALUES = ("", " ", ",", "|", "=", "<unk>", "no such value")
#: How many of the real words and factor values are crossed with each other.
_CROSSED = 12
#: A network's vectors vary in their last digits with the shape of the batch.
_TOLERANCE = 1e-3


def check_language(name: str | os.PathLike[str] | Language, texts: Iterable[str] | None = None) -> None:
    """Check a language, then each encoding that rests on its own rules: `word`, `stem` and `lemma`."""
    language = registry.language(name)
    ordinary = _ordinary(language, texts)
    for text in (*ordinary, *_AWKWARD_TEXTS):
        _check_splitting(language, text)
        if language.can("analyse"):
            _check_analyses(language, text)
    for word in _ODD_WORDS:
        with _rule("stem and fit_to_next give a string for any word", word):
            _typed(language.fit_to_next(word, word), str)
            if language.can("stem"):
                _typed(language.stem(word), str)
    if language.can("analyse") and language.can("inflect"):
        _check_inflection(language, ordinary)
    for encoding in ("word", "stem", "lemma"):
        if all(map(language.can, registry.load("encoding", encoding).needs)):
            check_encoding(encoding, language, texts=ordinary)


def check_encoding(
    name: str,
    language: str | os.PathLike[str] | Language = "ru",
    options: Mapping[str, Any] | None = None,
    texts: Iterable[str] | None = None,
) -> None:
    """Check the encoding registered under `name`, fitted to the ordinary texts."""
    prep = preprocessor(language, name, options={name: options or {}})
    ordinary = _ordinary(prep.language, texts)
    _fit(prep, ordinary)
    for text in (*ordinary, *_AWKWARD_TEXTS):
        _check_pieces(prep.encoding, text)
    _check_decoding(prep.encoding, ordinary)
    _check_preprocessor(prep, ordinary)


def check_feature(
    name: str,
    language: str | os.PathLike[str] | Language = "ru",
    options: Mapping[str, Any] | None = None,
    texts: Iterable[str] | None = None,
) -> None:
    """Check the feature registered under `name`, fitted to the ordinary texts."""
    prep = preprocessor(language, "word", [name], {name: options or {}})
    ordinary = _ordinary(prep.language, texts)
    _fit(prep, ordinary)
    for text in (*ordinary, *_AWKWARD_TEXTS):
        _check_columns(prep.features[name], text)
    _check_preprocessor(prep, ordinary)


def _check_splitting(language: Language, text: str) -> None:
    with _rule("normalising twice changes nothing, and a fold is one letter for another", text):
        tidy, normal = language.tidy(text), language.normalize(text)
        _equal(language.normalize(normal), normal)
        _equal(len(normal), len(tidy))
    with _rule("split leaves out the spaces and nothing else", text):
        words = language.split(tidy)
        _equal("".join(words), tidy.replace(" ", ""))
        _require(all(word and word in tidy for word in words), f"a word of {words} is empty or spans a space")
    with _rule("the sentences join back into the text", text):
        sentences = list(language.sentences(tidy))
        _equal(" ".join(sentences), tidy)
        _require(all(sentences), "a sentence is empty")


def _check_analyses(language: Language, text: str) -> None:
    with _rule("analyse gives a lemma and a tag for each word", text):
        words = _words(language, text)
        analyses = language.analyse(words)
        _equal(len(analyses), len(words))
        for lemma, tag in analyses:
            _typed(lemma, str)
            _typed(tag, str)


def _check_inflection(language: Language, ordinary: Sequence[str]) -> None:
    analyses = dict.fromkeys(chain(*(language.analyse(_words(language, text)) for text in ordinary)))
    lemmas = _crossed((lemma for lemma, _ in analyses), _ODD_WORDS)
    for lemma, tag in product(lemmas, _crossed((tag for _, tag in analyses), _ODD_VALUES)):
        with _rule("inflect, paradigm and is_personal_name accept any lemma and tag", (lemma, tag)):
            _typed(language.inflect(lemma, tag), str, type(None))
            _check_forms(language.paradigm(lemma, tag))
            language.is_personal_name(tag)
    for lemma, own in analyses:
        with _rule("inflect and paradigm agree", (lemma, own)):
            # Homonyms share a lemma, so each tag is compared with the paradigm that it selects itself.
            for tag in filter(None, (own, *(language.paradigm(lemma, own) or ()))):
                if (forms := language.paradigm(lemma, tag)) is not None:
                    listed = language.fold(forms[tag]) if tag in forms else None
                    _equal((tag, language.inflect(lemma, tag)), (tag, listed))


def _check_pieces(encoding: Encoding, text: str) -> None:
    words = _words(encoding.language, text)
    with _rule("encode gives each word a tuple of pieces, with a string for each declared factor", text):
        encoded = encoding.encode(words)
        _equal(len(encoded), len(words))
        for pieces in encoded:
            _typed(pieces, tuple)
            for piece in pieces:
                _check_piece(encoding, piece)
    for word in map(encoding.language.lower, words):
        with _rule("surface gives a piece that decodes to the word itself", word):
            _check_piece(encoding, encoding.surface(word))
            _equal(encoding.decode([encoding.surface(word)]), word)


def _check_piece(encoding: Encoding, piece: Piece) -> None:
    _typed(piece, Piece)
    _typed(piece.factors, tuple)
    _require(len(piece.factors) == len(encoding.factors), f"{piece} does not fit {encoding.factors}")
    for value in (piece.text, *piece.factors):
        _typed(value, str)


def _check_decoding(encoding: Encoding, ordinary: Sequence[str]) -> None:
    language = encoding.language
    words = [_words(language, text) for text in ordinary]
    pairs = list(zip(map(language.lower, chain(*words)), chain(*map(encoding.encode, words)), strict=True))
    real = [piece for _, pieces in pairs for piece in pieces]
    odd_factors = [(value,) * len(encoding.factors) for value in _ODD_VALUES]
    texts = _crossed((piece.text for piece in real), _ODD_WORDS)
    mixed = [Piece(*pair) for pair in product(texts, _crossed((p.factors for p in real), odd_factors))]
    for piece, other in zip(mixed, reversed(mixed), strict=True):
        for pieces in ((piece,), (piece, other), (other, piece, piece)):
            with _rule("decode accepts any pieces", pieces):
                _typed(encoding.decode(pieces), str)
        with _rule("forms and is_personal_name accept any piece", piece):
            _check_forms(encoding.forms(piece))
            encoding.is_personal_name(piece)
    # The core hides a failed round trip behind the surface form, so this asks the encoding itself.
    with _rule("decode gives back most ordinary words", ordinary[0]):
        alphabetic = {(word, pieces) for word, pieces in pairs if word.isalpha()}
        lost = sorted(word for word, pieces in alphabetic if not pieces or encoding.decode(pieces) != word)
        _require(
            not lost or 2 * len(lost) < len(alphabetic),
            f"it lost {len(lost)} of {len(alphabetic)}, such as {lost[:5]}",
        )


def _check_forms(forms: Mapping[str, str] | None) -> None:
    _typed(forms, Mapping, type(None))
    for value in chain(*(forms or {}).items()):
        _typed(value, str)


def _check_columns(feature: Feature, text: str) -> None:
    language = feature.language
    article = [language.split(sentence) for sentence in language.sentences(language.tidy(text))]
    with _rule("extract gives the declared columns, with one value for each word", text):
        [columns] = feature.extract([article])
        lengths = {name: len(column) for name, column in columns.items()}
        _equal(lengths, dict.fromkeys(feature.columns, sum(map(len, article))))
    for name, width in feature.columns.items():
        kind = "strings" if width is None else f"vectors of {width} finite numbers"
        with _rule(f"the column {name!r} holds {kind}", text):
            for value in columns[name]:
                if width is None:
                    _typed(value, str)
                else:
                    _equal(len(value), width)
                    _require(all(isinstance(x, Real) and math.isfinite(x) for x in value), f"got {value!r}")


def _check_preprocessor(prep: Preprocessor, ordinary: Sequence[str]) -> None:
    """The rules that hold for every kind of plugin."""
    results = {}
    for text in (*ordinary, *_AWKWARD_TEXTS):
        with _rule("decoding an encoded text gives the normalised text", text):
            results[text] = prep.encode(text)
            _equal(prep.decode(results[text]), prep.normalize(text))
    for text in reversed(results):
        with _rule("the same text always gives the same result", text):
            _alike(prep, prep.encode(text), results[text])
    rule = "a result does not depend on the rest of the batch"
    with _rule(rule, list(results)):
        batch = dict(zip(results, prep.encode_batch(list(map(prep.language.tidy, results))), strict=True))
    for text, result in results.items():
        with _rule(rule, text):
            _alike(prep, batch[text], result)
    rule = "a copy made by pickle, state and restore gives the same result"
    with _rule(rule, ordinary[0]):
        for component in prep.components.values():
            _typed(component.state(), bytes)
        copy = pickle.loads(pickle.dumps(prep))
    for text, result in results.items():
        with _rule(rule, text):
            _alike(prep, copy.encode(text), result)


def _alike(prep: Preprocessor, got: Encoded, expected: Encoded) -> None:
    _equal(got.tokens, expected.tokens)
    _equal(got.continues, expected.continues)
    _equal(got.factors, expected.factors)
    for name, width in prep.columns.items():
        if width is None:
            _equal(got.features[name], expected.features[name])
        else:
            _require(_close(got.features[name], expected.features[name]), f"the vectors of {name!r} differ")


def _close(one: Column, other: Column) -> bool:
    pairs = zip(chain(*one), chain(*other), strict=True)
    return all(math.isclose(x, y, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE) for x, y in pairs)


def _ordinary(language: Language, texts: Iterable[str] | None) -> list[str]:
    return list(dict.fromkeys([*([texts] if isinstance(texts, str) else texts or ()), language.sample]))


def _fit(prep: Preprocessor, ordinary: Sequence[str]) -> None:
    with _rule("fit accepts even a few words", ordinary[0]):
        prep.fit(ordinary)


def _words(language: Language, text: str) -> list[str]:
    return language.split(language.normalize(text))


def _crossed(real: Iterable[Any], odd: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys([*list(dict.fromkeys(real))[:_CROSSED], *odd]))


class _Breach(Exception):
    """A wrong result, as opposed to a crash in the plugin."""


@contextmanager
def _rule(rule: str, subject: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        detail = str(error) if isinstance(error, _Breach) else f"it raised {error!r}"
        raise AssertionError(f"Broken rule: {rule}. On {subject!r:.300}, {detail}.") from error


def _require(condition: bool, detail: str) -> None:
    if not condition:
        raise _Breach(detail)


def _equal(got: object, expected: object) -> None:
    if got != expected:
        raise _Breach(f"got {got!r} instead of {expected!r}")


def _typed(value: object, *types: type) -> None:
    if not isinstance(value, types):
        raise _Breach(f"got {value!r} instead of {' or '.join(kind.__name__ for kind in types)}")
