"""WordPiece, from Hugging Face tokenizers."""

from collections.abc import Mapping

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from morphsum.encodings.subword import SubwordEncoding

# Control characters stand in for "##" and "[UNK]", which real text can hold.
_CONTINUES = "\x01"
_UNKNOWN = "\x02"
_WORDS_AT_ONCE = 10_000


class WordPieceEncoding(SubwordEncoding):
    """Subwords by WordPiece. Fitting twice gives different pieces, so the fitted state is always stored."""

    _tokenizer: Tokenizer | None = None

    def fit(self, counts: Mapping[str, int]) -> None:
        tokenizer = Tokenizer(models.WordPiece(unk_token=_UNKNOWN, continuing_subword_prefix=_CONTINUES))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        trainer = trainers.WordPieceTrainer(
            vocab_size=self.size,
            special_tokens=[_UNKNOWN],
            continuing_subword_prefix=_CONTINUES,
            show_progress=False,
        )
        runs = (
            f"{word} " * min(count - done, _WORDS_AT_ONCE)
            for word, count in counts.items()
            for done in range(0, count, _WORDS_AT_ONCE)
        )
        tokenizer.train_from_iterator(runs, trainer)
        self._tokenizer = tokenizer

    def state(self) -> bytes:
        return str(self._tokenizer.to_str()).encode() if self._tokenizer else b""

    def restore(self, state: bytes) -> None:
        self._tokenizer = Tokenizer.from_str(state.decode())

    def split(self, word: str) -> list[str]:
        if self._tokenizer is None:
            raise self._unfitted()
        return [piece.removeprefix(_CONTINUES) for piece in self._tokenizer.encode(word).tokens]
