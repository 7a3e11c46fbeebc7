"""Check the "perl" scorer on published outputs, against `rouge-score` and against ROUGE-1.5.5 itself.

python benchmarks/rouge_agreement.py DATA ROUGE_HOME

Exits with status 1 if either check fails.
"""

import argparse
import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphsum.scoring import METRICS, rouge
from morphsum.scoring.pairs import Pairs, read_pairs
from morphsum.scoring.scorers import make_scorer

# File, field, and the F1 that rouge-score 0.1.2 gives with its own tokenizer, stemming and rougeLsum.
SYSTEMS = [
    ("cnndm-see2017", "pointer-gen-cov", (39.26, 17.23, 36.17)),
    ("cnndm-see2017", "pointer-gen", (36.18, 15.62, 33.23)),
    ("gigaword-zhou2019", "output", (26.49, 10.06, 24.43)),
]
MEAN_TOLERANCE = 0.1
# The script rounds precision and recall to 0.001 points, and computes F1 from the rounded values.
PAIR_TOLERANCE = 0.002
PAIR_LINE = re.compile(r"X ROUGE-([12L]) Eval (\d+)\.X R:(\S+) P:(\S+) F:(\S+)")


def load(path: Path, field: str) -> Pairs:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return read_pairs((row[field] for row in rows), (row["reference"] for row in rows))


def run_script(home: Path, pairs: Pairs) -> NDArray[np.float64]:
    """ROUGE-1.5.5's unstemmed scores, with shape (pairs, METRICS, precision / recall / F1)."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, (output, reference) in enumerate(zip(*pairs, strict=True)):
            (folder / f"{index}.out").write_text(output, encoding="utf-8")
            (folder / f"{index}.ref").write_text(reference, encoding="utf-8")
        count = len(pairs.outputs)
        (folder / "pairs").write_text("".join(f"{index}.out {index}.ref\n" for index in range(count)))
        # The script opens its stop words and its WordNet exceptions even when it uses neither.
        shutil.copy(home / "data" / "smart_common_words.txt", folder)
        empty_database = 'tie my %db, "DB_File", "WordNet-2.0.exc.db" or die $!'
        subprocess.run(["perl", "-MDB_File", "-e", empty_database], cwd=folder, check=True)
        options = ["-e", ".", "-n", "2", "-d", "-r", "10", "-z", "SPL", "pairs"]
        command = ["perl", "-I", str(home), str(home / "ROUGE-1.5.5.pl"), *options]
        report = subprocess.check_output(command, cwd=folder, text=True)
    scores = np.full((count, len(METRICS), 3), np.nan)
    for order, number, recall, precision, f1 in PAIR_LINE.findall(report):
        scores[int(number) - 1, METRICS.index(f"rouge{order}")] = float(precision), float(recall), float(f1)
    scores *= 100
    return scores


def show(values: Iterable[float]) -> str:
    return " / ".join(f"{value:.2f}" for value in values)


def check_means(pairs: Pairs, expected: tuple[float, ...]) -> bool:
    scores = rouge(*pairs, language="generic", scorer="perl")
    ours = [scores[metric] for metric in METRICS]
    print(f"  stemmed:   morphsum {show(ours)}, rouge-score {show(expected)}")
    return np.allclose(ours, expected, rtol=0, atol=MEAN_TOLERANCE)


def check_pairs(pairs: Pairs, home: Path) -> bool:
    ours = make_scorer("perl", "generic", stem=False).statistics(pairs)
    theirs = run_script(home, pairs)
    gaps = np.abs(ours - theirs).max(axis=(1, 2))
    agreeing = int((gaps <= PAIR_TOLERANCE).sum())
    print(f"  unstemmed: morphsum {show(ours[..., -1].mean(0))}, ROUGE-1.5.5 {show(theirs[..., -1].mean(0))}")
    print(f"  {agreeing} of {len(gaps)} pairs agree; the largest gap is {gaps.max():.4f}", flush=True)
    return agreeing == len(gaps)


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the 'perl' scorer on published outputs.")
    parser.add_argument("data", type=Path, help="the folder that holds rouge/*.jsonl.gz")
    parser.add_argument("rouge_home", type=Path, help="the folder that holds ROUGE-1.5.5.pl")
    args = parser.parse_args()
    passed = []
    for name, field, expected in SYSTEMS:
        print(f"{name}, {field}")
        pairs = load(args.data / "rouge" / f"{name}.jsonl.gz", field)
        passed += [check_means(pairs, expected), check_pairs(pairs, args.rouge_home.resolve())]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
