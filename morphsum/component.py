"""What encodings and features share: a language, options, and state that is fitted and saved."""

from collections.abc import Mapping
from typing import ClassVar

from morphsum.languages.base import Language


class Component:
    """A plugin that works on a language's words. Its options are keyword arguments of its constructor."""

    #: Raise it whenever the same text starts to give another result: saved models and caches depend on it.
    revision: ClassVar[int] = 1
    #: The optional methods of Language that it calls.
    needs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, language: Language) -> None:
        self.language = language

    def fit(self, counts: Mapping[str, int]) -> None:
        """Learn from how often each lower-cased word occurs in the training texts."""

    def state(self) -> bytes:
        """All that `fit` has learned."""
        return b""

    def restore(self, state: bytes) -> None:
        """Take back what `state` returned."""
