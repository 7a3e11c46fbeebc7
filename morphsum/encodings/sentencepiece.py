"""Byte-pair encoding and the unigram language model, both from sentencepiece."""

import io
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from morphsum.encodings.subword import SubwordEncoding

_WORD_START = "▁"
_RESERVED_PIECES = 2


class _SentencePiece(SubwordEncoding):
    algorithm: ClassVar[str]
    _processor: SentencePieceProcessor | None = None

    def fit(self, counts: Mapping[str, int]) -> None:
        alphabet = {letter for word in counts for letter in word}
        model = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "counts.tsv")
            table.write_text("".join(f"{word}\t{count}\n" for word, count in counts.items()), "utf-8")
            SentencePieceTrainer.train(
                input=str(table),
                input_format="tsv",
                model_writer=model,
                model_type=self.algorithm,
                vocab_size=max(self.size, len(alphabet) + _RESERVED_PIECES),
                hard_vocab_limit=False,
                normalization_rule_name="identity",
                bos_id=-1,
                eos_id=-1,
                num_threads=1,
                minloglevel=2,
            )
        # The model records its input's path, which would leak into model folders and differ between runs.
        name = str(table).encode()
        self.restore(model.getvalue().replace(name, b"-" * len(name)))

    def state(self) -> bytes:
        return bytes(self._processor.serialized_model_proto()) if self._processor else b""

    def restore(self, state: bytes) -> None:
        self._processor = SentencePieceProcessor(model_proto=state)

    def split(self, word: str) -> list[str]:
        if self._processor is None:
            raise self._unfitted()
        pieces = [piece.removeprefix(_WORD_START) for piece in self._processor.encode(word, out_type=str)]
        return [piece for piece in pieces if piece]


class BytePairEncoding(_SentencePiece):
    """Subwords by byte-pair encoding."""

    algorithm = "bpe"


class UnigramEncoding(_SentencePiece):
    """Subwords by a unigram language model."""

    algorithm = "unigram"
