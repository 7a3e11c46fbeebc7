"""Trains the bundled model, ru-headline.

    python recipes/ru_headline.py TRAIN OUTPUT VALID [VALID ...]

OUTPUT gets the files of morphsum/bundled/ru-headline, less the model card.
"""

import sys
import tempfile
from typing import Any

import morphsum
from morphsum.data import read_pairs

#: Where it differs from the `headline` preset.
SETTINGS: dict[str, Any] = {
    "encoder_layers": 2,
    "dropout": 0.3,
    "batch_size": 128,
    "learning_rate": 0.003,
    "max_steps": 7000,
    "validate_every": 1000,
}
MIN_WORDS = 6


def main(train: str, output: str, *valid: str) -> None:
    held = [{"text": text, "title": title} for path in valid for text, title in read_pairs(path)]
    with tempfile.TemporaryDirectory() as folder:
        morphsum.train(train, "ru", "lemma", output=folder, valid=held, **SETTINGS)
        morphsum.pipeline(folder, min_words=MIN_WORDS).save(output, half=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
