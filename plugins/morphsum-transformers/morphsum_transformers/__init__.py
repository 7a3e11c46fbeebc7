"""Word vectors in context from a Hugging Face encoder, as a morphsum feature."""

from morphsum_transformers.feature import EncoderVectors

__all__ = ["EncoderVectors"]
