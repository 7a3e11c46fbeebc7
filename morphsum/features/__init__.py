"""Features give the encoder extra columns for each word of the article."""

from morphsum.features.base import Column, Feature, Sentences

__all__ = ["Column", "Feature", "Sentences"]
