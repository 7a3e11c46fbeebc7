"""Grammemes as a source feature."""

from collections.abc import Mapping, Sequence
from itertools import chain

from morphsum.features.base import Column, Feature, Sentences


class Grammemes(Feature):
    """Each word's morphological tag, for encodings that do not carry it themselves."""

    needs = ("analyse",)
    columns: Mapping[str, int | None] = {"tag": None}

    def extract(self, articles: Sequence[Sentences]) -> list[Mapping[str, Column]]:
        return [
            {"tag": [tag for _, tag in self.language.analyse(list(chain(*article)))]} for article in articles
        ]
