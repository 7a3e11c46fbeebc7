"""Trains the bundled model, ru-headline: on the articles alone, then on their headlines, then for ROUGE.

    python recipes/ru_headline.py TRAIN OUTPUT VALID [VALID ...]

OUTPUT gets the files of morphsum/bundled/ru-headline, less the model card. The three runs are kept in
OUTPUT-runs, and repeating the command resumes them.
"""

import sys
from pathlib import Path
from typing import Any

import morphsum
from morphsum.data import read_pairs
from morphsum.settings import TextSettings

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
    "max_steps": 4000,
    "validate_every": 500,
    "min_words": 6,
    # The best step is chosen by the network's own ROUGE.
    "splice_penalty": 0.0,
}
#: The result is averaged with its base, as in any fine-tuning. That keeps most of the ROUGE and more grammar.
POLISHING: dict[str, Any] = TRAINING | {
    "vocabulary": 10,
    "output_vocabulary": 10,
    "risk_weight": 15,
    "batch_size": 64,
    "learning_rate": 0.0006,
    "max_steps": 1000,
    "validate_every": 1000,
}
#: Training for ROUGE has done some of the reward's work. The beam and the source are cut for speed.
GENERATION: dict[str, Any] = {
    "beam": 3,
    "source_words": 64,
    "overlap_reward": 0.8,
    "novelty_penalty": 1.5,
    "splice_penalty": 2.0,
}


def main(train: str, output: str, *valid: str) -> None:
    held = [{"text": text, "title": title} for path in valid for text, title in read_pairs(path)]
    runs = Path(f"{output}-runs")
    base = morphsum.pretrain(train, "ru", "lemma", output=runs / "base", resume=True, **PRETRAINING)
    for name, settings in {"trained": TRAINING, "polished": POLISHING}.items():
        base = morphsum.train(train, base=base, output=runs / name, valid=held, resume=True, **settings)
    # Fine-tuning takes its limits on new tokens from the base, so they go back to the defaults.
    limits = {name: getattr(TextSettings(), name) for name in ("vocabulary", "output_vocabulary")}
    model = base.model._replace(settings=base.model.settings.updated(GENERATION | limits))
    morphsum.Pipeline(model, base.hardware).save(output, half=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
