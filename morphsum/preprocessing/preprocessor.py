"""Joins a language, an encoding and features into one reversible step from text to pieces."""

import inspect
import os
from annotationlib import Format
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any, Self

from morphsum import __version__, registry
from morphsum.component import Component
from morphsum.encodings import Encoding, Piece, Pieces
from morphsum.errors import DataError, PluginError, SettingsError
from morphsum.features import Feature
from morphsum.languages import Language
from morphsum.limits import LONGEST_SPLIT_WORD, LONGEST_WORD
from morphsum.preprocessing import casing, cleaning
from morphsum.preprocessing.encoded import ATTACHED, CASE, SPACING, Encoded
from morphsum.preprocessing.words import WordEncoder, spread

#: A plugin's options, under its name.
type Options = Mapping[str, Mapping[str, Any]]
_BEST_ENCODINGS = ("lemma", "stem", "bpe")


def preprocessor(
    language: str | os.PathLike[str] | Language = "ru",
    encoding: str | None = None,
    features: Iterable[str] = (),
    options: Options | None = None,
) -> Preprocessor:
    """A preprocessor of the named plugins. The default encoding is the best that the language supports."""
    resolved = registry.language(language)
    encoding = encoding or next(
        name for name in _BEST_ENCODINGS if all(map(resolved.can, registry.load("encoding", name).needs))
    )
    names = [features] if isinstance(features, str) else list(dict.fromkeys(features))
    return Preprocessor(resolved, encoding, names, options or {})


class Preprocessor:
    """`decode(encode(text))` is always `normalize(text)`."""

    def __init__(self, language: Language, encoding: str, features: Sequence[str], options: Options) -> None:
        if unused := set(options) - {encoding, *features}:
            raise SettingsError(f"There are options for {min(unused)!r}, which is not in use. Remove them.")
        self.language = language
        self.encoding_name = encoding
        self.options = {name: dict(values) for name, values in options.items()}
        self.encoding: Encoding = self._create("encoding", encoding)
        self.features: dict[str, Feature] = {name: self._create("feature", name) for name in features}
        self.factors = (*self.encoding.factors, CASE, SPACING)
        #: Each feature column, with the length of its vectors or None.
        self.columns = {
            f"{name}.{column}": width
            for name, feature in self.features.items()
            for column, width in feature.columns.items()
        }
        self._words = WordEncoder(self.encoding)

    def _create(self, kind: registry.Kind, name: str) -> Any:
        plugin, options = registry.load(kind, name), self.options.get(name, {})
        if lacking := [ability for ability in plugin.needs if not self.language.can(ability)]:
            raise PluginError(
                f"The {kind} {name!r} needs a language that can {' and '.join(lacking)}, and "
                f"{self.language.name!r} cannot. {registry.how_to_get('language', self.language.name)} "
                f"Or choose another {kind}."
            )
        try:
            # An annotation may name what is imported lazily, or only for a type checker.
            inspect.signature(plugin, annotation_format=Format.STRING).bind(self.language, **options)
        except TypeError as error:
            raise SettingsError(f"Wrong options for the {kind} {name!r}: {error}.") from error
        return plugin(self.language, **options)

    @property
    def components(self) -> dict[str, Component]:
        """The encoding and the features, under names such as "encoding-bpe"."""
        features = {f"feature-{name}": feature for name, feature in self.features.items()}
        return {f"encoding-{self.encoding_name}": self.encoding, **features}

    @property
    def revisions(self) -> dict[str, int]:
        return {"language": self.language.revision} | {n: c.revision for n, c in self.components.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.language, self.encoding_name, list(self.features), self.options)
        # The versions are there for `datasets`, whose cache must not outlive the code that filled it.
        return Preprocessor, arguments, {**self.states(), "versions": f"{__version__} {self.revisions}"}

    def __setstate__(self, states: Mapping[str, bytes]) -> None:
        for name, part in self.components.items():
            if state := states.get(name):
                part.restore(state)

    def normalize(self, text: str) -> str:
        return self.language.normalize(text)

    def clean(self, text: str) -> str:
        """An article with no markup and no dateline. Training and generation do this before `encode`."""
        return cleaning.clean(text, self.language)

    def fit(self, texts: Iterable[str]) -> Self:
        """Learn whatever the plugins learn from data, such as subwords."""
        if self.learners:
            self.fit_words(count_words(self.language, [texts] if isinstance(texts, str) else texts))
        return self

    @property
    def learners(self) -> list[str]:
        """The components that have anything to learn."""
        return [name for name, part in self.components.items() if type(part).fit is not Component.fit]

    def fit_words(self, counts: Mapping[str, int]) -> None:
        """`fit`, from the result of `count_words`."""
        if not counts:
            raise DataError("There are no words to fit the preprocessor to. Pass some texts.")
        # New plugins, because the old ones remember how they split words before.
        vars(self).update(vars(self.restored({})))
        for name in self.learners:
            self.components[name].fit(counts)

    def restored(self, states: Mapping[str, bytes]) -> Preprocessor:
        """The same plugins anew, having learned only `states`."""
        fresh = Preprocessor(self.language, self.encoding_name, list(self.features), self.options)
        fresh.__setstate__(states)
        return fresh

    def states(self) -> dict[str, bytes]:
        """All that the components have learned."""
        return {name: state for name, part in self.components.items() if (state := part.state())}

    def encode(self, text: str, max_words: int | None = None) -> Encoded:
        """The pieces of a text, or of its first `max_words` words and signs."""
        return self.encode_batch([self.language.tidy(text)], max_words)[0]

    def encode_batch(self, texts: Sequence[str], max_words: int | None = None) -> list[Encoded]:
        """`encode` for texts that are already tidy or clean. Features see them all at once."""
        if not self.features and max_words is None:
            return [self._words.encode(text, self.language.split(text)) for text in texts]
        context = max_words and max(
            [max_words, *(feature.context_words for feature in self.features.values())]
        )
        articles, encoded = [], []
        for text in texts:
            articles.append(self._sentences(text, context))
            encoded.append(self._words.encode(text, list(islice(chain(*articles[-1]), max_words))))
            encoded[-1].sentences.extend(map(len, _leading(articles[-1], max_words)))
        for name, feature in self.features.items():
            seen = [
                _leading(article, max_words and max(max_words, feature.context_words)) for article in articles
            ]
            for result, article, columns in zip(encoded, seen, feature.extract(seen), strict=True):
                for column in feature.columns:
                    if len(columns[column]) != sum(map(len, article)):
                        raise PluginError(f"The feature {name!r} must give one {column!r} for each word.")
                    result.features[f"{name}.{column}"] = spread(
                        columns[column][: len(result.words)], result.continues
                    )
        return encoded

    def encode_target(self, text: str, source: Encoded, max_words: int | None = None) -> Encoded:
        """A tidy headline, with no features. Its names are read as they are in its article."""
        return self._words.encode(text, self.language.split(text)[:max_words], source.words)

    def decode(self, encoded: Encoded) -> str:
        text = []
        for start, stop in encoded.word_ranges():
            word = self.encoding.decode(self.pieces(encoded, start, stop))
            if start and encoded.factors[SPACING][start] != ATTACHED:
                text.append(" ")
            text.append(casing.apply(encoded.factors[CASE][start], word, self.language))
        return "".join(text)

    def pieces(self, encoded: Encoded, start: int, stop: int) -> Pieces:
        """A stretch of pieces, as the encoding knows them."""
        columns = [encoded.factors[name][start:stop] for name in self.encoding.factors]
        return tuple(Piece(row[0], row[1:]) for row in zip(encoded.tokens[start:stop], *columns, strict=True))

    def _sentences(self, text: str, max_words: int | None) -> list[list[str]]:
        # A text with no full stop is one sentence, and would otherwise be split and parsed whole.
        start = text[: LONGEST_WORD + max_words * LONGEST_SPLIT_WORD].rstrip() if max_words else text
        return _leading(map(self.language.split, self.language.sentences(start)), max_words)


def count_words(language: Language, texts: Iterable[str]) -> Counter[str]:
    return Counter(chain.from_iterable(language.split(language.lower(language.normalize(t))) for t in texts))


def _leading(sentences: Iterable[list[str]], max_words: int | None) -> list[list[str]]:
    """As many whole sentences as it takes to have `max_words` words."""
    kept, count = [], 0
    for sentence in sentences:
        kept.append(sentence)
        count += len(sentence)
        if max_words and count >= max_words:
            break
    return kept
