"""Features give the encoder extra columns for each word of the article."""

from morphsum.features.base import Column, Feature, Sentences
from morphsum.features.dependency import Dependency, DependencyFeature

__all__ = ["Column", "Dependency", "DependencyFeature", "Feature", "Sentences"]
