"""Trains the bundled model, ru-headline: first on the articles alone, then on their headlines.

    python recipes/ru_headline.py TRAIN OUTPUT VALID [VALID ...]

OUTPUT gets the files of morphsum/bundled/ru-headline, less the model card. The two runs are kept in
OUTPUT-runs, and repeating the command resumes them.
"""

import sys
from pathlib import Path
from typing import Any

import morphsum
from morphsum.data import read_pairs

#: Where each differs from the defaults.
PRETRAINING: dict[str, Any] = {
    "encoder_layers": 2,
    "vocabulary": 28_000,
    "output_vocabulary": 3400,
    "batch_size": 256,
    "learning_rate": 0.005,
    "max_steps": 6000,
    "validate_every": 1000,
}
TRAINING: dict[str, Any] = {
    # The most that are added to the base's.
    "vocabulary": 1000,
    "output_vocabulary": 400,
    "optimizer": "muon",
    "batch_size": 128,
    "token_dropout": 0.1,
    "max_steps": 3000,
    "validate_every": 500,
    "min_words": 6,
}
SEARCH: dict[str, Any] = {}


def main(train: str, output: str, *valid: str) -> None:
    held = [{"text": text, "title": title} for path in valid for text, title in read_pairs(path)]
    runs = Path(f"{output}-runs")
    base = morphsum.pretrain(train, "ru", "lemma", output=runs / "base", resume=True, **PRETRAINING)
    morphsum.train(train, base=base, output=runs / "model", valid=held, resume=True, **TRAINING)
    morphsum.pipeline(runs / "model", **SEARCH).save(output, half=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
