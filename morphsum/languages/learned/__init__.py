"""A language whose morphology is learned from a Universal Dependencies treebank."""

from morphsum.languages.learned.language import LearnedLanguage
from morphsum.languages.learned.learning import Report, new_language

__all__ = ["LearnedLanguage", "Report", "new_language"]
