"""Dependency features from any spaCy pipeline."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from morphsum.errors import PluginError, SettingsError
from morphsum.features import Dependency, DependencyFeature, Sentences
from morphsum.languages import Language
lazy import spacy
lazy from spacy.language import Language as Pipeline
lazy from spacy.tokens import Doc
lazy from spacy.util import get_installed_models

#: The environment variable that lists the folders from which a pipeline may be loaded.
TRUSTED = "MORPHSUM_SPACY_TRUSTED"
_NEWS_LANGUAGES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
_DEFAULTS = {code: f"{code}_core_news_sm" for code in _NEWS_LANGUAGES.split()} | {
    code: f"{code}_core_web_sm" for code in ("en", "zh")
}
_UNUSED = """ner entity_ruler entity_linker lemmatizer trainable_lemmatizer senter sentencizer spancat
    span_ruler textcat textcat_multilabel merge_entities merge_noun_chunks merge_subtokens token_splitter"""
_BATCH_SENTENCES = 64


class SpacyDependencies(DependencyFeature):
    """Dependency features from a spaCy pipeline.

    `pipeline` is the name of an installed one, or a folder that MORPHSUM_SPACY_TRUSTED lists.
    """

    def __init__(self, language: Language, pipeline: str | None = None) -> None:
        super().__init__(language)
        name = _DEFAULTS.get(language.name) if pipeline is None else pipeline
        if name is None:
            raise PluginError(
                f"There is no default spaCy pipeline for the language {language.name!r}. "
                'Name one in the options, as {"spacy": {"pipeline": "en_core_web_sm"}}.'
            )
        if not isinstance(name, str) or not name:
            raise SettingsError(f"The spaCy pipeline must be a name or a path in a string, not {name!r}.")
        self._pipeline = _load(_locate(name))

    def parse(self, sentences: Sentences) -> list[list[Dependency]]:
        docs = self._pipeline.pipe(map(self._doc, sentences), batch_size=_BATCH_SENTENCES)
        return [[Dependency(word.pos_ or word.tag_, word.head.i, word.dep_) for word in doc] for doc in docs]

    def _doc(self, sentence: Sequence[str]) -> Doc:
        # Gigaword writes every digit as "#", which a parser would take for a sign.
        words = [word.replace("#", "2") for word in sentence]
        return Doc(self._pipeline.vocab, words=words, sent_starts=[at == 0 for at in range(len(words))])


def _locate(name: str) -> str | Path:
    """What spaCy may load for `name`, which can come from a stranger's model folder.

    Left alone, spaCy would import any installed package of that name, or build whatever the
    configuration in a folder of that name describes.
    """
    if name in get_installed_models():
        return name
    folder = Path(name).resolve()
    if folder in [Path(path).resolve() for path in os.environ.get(TRUSTED, "").split(os.pathsep) if path]:
        return folder
    if name.isidentifier() and not folder.is_dir():
        raise PluginError(
            f"The spaCy pipeline {name!r} is not installed. Run `python -m spacy download {name}`, "
            f"or install spacy-model-{name} from conda-forge."
        )
    raise PluginError(
        f"The spaCy pipeline {name!r} is a path, and loading a pipeline can run code. "
        f"If you trust {folder}, add it to the environment variable {TRUSTED}."
    )


@cache
def _load(source: str | Path) -> Pipeline:
    try:
        pipeline = spacy.load(source, exclude=_UNUSED.split())
    except (OSError, ValueError, ImportError) as error:
        reason = " ".join(str(error).split())[:200]
        raise PluginError(
            f"The spaCy pipeline {str(source)!r} failed to load ({reason}). Install it again."
        ) from error
    if not any("token.dep" in pipeline.get_pipe_meta(name).assigns for name in pipeline.pipe_names):
        raise PluginError(f"The spaCy pipeline {str(source)!r} has no parser. Choose one that has.")
    return pipeline
