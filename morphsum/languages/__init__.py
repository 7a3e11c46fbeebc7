"""Languages split, normalise and case text, and may add morphology."""

from morphsum.languages.base import Analysis, Language

__all__ = ["Analysis", "Language"]
