"""Languages split, normalise and case text, and may add morphology."""

from morphsum.languages.base import Analysis, Language
from morphsum.languages.snowball import SnowballLanguage

__all__ = ["Analysis", "Language", "SnowballLanguage"]
