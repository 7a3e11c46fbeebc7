"""Compares a model fine-tuned on a few rows of one outlet with its base, and with one of those rows alone.

python benchmarks/fine_tuning.py DATA [--base FOLDER]

DATA is a folder of train, valid and test.jsonl.gz, whose column `source` names the outlet.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import morphsum
from morphsum.data.reading import read_table
from morphsum.scoring import METRICS, paired_bootstrap

BASE_STEPS = 7000


def rows_of(data: Path, split: str, outlet: str, own: bool) -> list[dict[str, Any]]:
    """The outlet's `own` rows, or all the others."""
    rows = (dict(row.values) for row in read_table(data / f"{split}.jsonl.gz"))
    return [row for row in rows if (row["source"] == outlet) == own]


def timed_training(rows: list[dict[str, Any]], output: Path, **options: Any) -> morphsum.Pipeline:
    started = time.monotonic()
    model = morphsum.train(rows, output=output, **options)
    print(f"{output.name}: {len(rows):,} rows, {time.monotonic() - started:.0f} s on {model.hardware}")
    return model


def report(models: dict[str, morphsum.Pipeline], rows: list[dict[str, Any]]) -> None:
    references = [row["title"] for row in rows]
    outputs = {name: model((row["text"] for row in rows), on_error="skip") for name, model in models.items()}
    print(f"ROUGE-1 / 2 / L on {len(rows)} rows")
    for name, headlines in outputs.items():
        scores = morphsum.score(headlines, references)
        print(f"{name:12}{' / '.join(f'{scores[metric]:.1f}' for metric in METRICS)}")
    for name in ("base", "scratch"):
        for metric in METRICS:
            lead = paired_bootstrap(outputs["fine-tuned"], outputs[name], references, metric=metric)
            low, high = lead.interval
            print(
                f"Over {name}, {metric}: {lead.difference:+.1f} ({low:.1f} to {high:.1f}), p = {lead.p:.3f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--base", help="a model that has not seen the outlet (default: train one)")
    parser.add_argument("--outlet", default="nplus1.ru")
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--split", default="test", choices=["valid", "test"], help="the rows to score")
    given = parser.parse_args()
    sample = random.Random(0).sample(rows_of(given.data, "train", given.outlet, own=True), given.rows)
    with tempfile.TemporaryDirectory() as scratch:
        if given.base:
            base = morphsum.pipeline(given.base)
        else:
            train, valid = (rows_of(given.data, part, given.outlet, own=False) for part in ("train", "valid"))
            base = timed_training(train, Path(scratch, "base"), valid=valid, max_steps=BASE_STEPS)
        models = {
            "base": base,
            "scratch": timed_training(sample, Path(scratch, "scratch")),
            "fine-tuned": timed_training(sample, Path(scratch, "fine-tuned"), base=base),
        }
    report(models, rows_of(given.data, given.split, given.outlet, own=True))


if __name__ == "__main__":
    main()
