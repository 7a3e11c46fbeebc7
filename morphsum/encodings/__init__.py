"""Encodings turn each word into pieces, and back."""

from morphsum.encodings.base import Encoding, Piece, Pieces

__all__ = ["Encoding", "Piece", "Pieces"]
