"""Languages split, normalise and case text, and may add morphology."""

from morphsum.languages.base import Analysis, Language, numerals
from morphsum.languages.snowball import SnowballLanguage

__all__ = ["Analysis", "Language", "SnowballLanguage", "numerals"]
