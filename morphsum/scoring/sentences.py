"""The form in which a model's outputs and a corpus's references are scored."""

from morphsum.languages.base import Language
from morphsum.preprocessing.cleaning import clean


def sentence_lines(text: str, language: Language) -> str:
    """Summary-level ROUGE-L takes each line as a sentence."""
    return "\n".join(language.sentences(clean(text, language)))
