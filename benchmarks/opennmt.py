"""Times morphsum beside OpenNMT-py 2.3.0 in one run, and prints a Markdown table of the ratios.

    python benchmarks/opennmt.py DATA ONMT_BIN [--only PART ...] [--set KEY=VALUE ...]

DATA holds ru/train.jsonl.gz, ru/valid.jsonl.gz and ru/valid-short.jsonl.gz. docs/performance.md says how to
install OpenNMT-py. Each measurement runs in a process of its own. Neither side's first steps or articles are
timed, except in the time to ROUGE, which counts everything.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from comparison.arithmetic import limit
from comparison.rows import PRECISIONS, Bench, write_pairs
from comparison.shapes import LARGE, SMALL, Shape
from comparison.table import Row, table
from fresh import fresh

from morphsum.cli.values import assignment
from morphsum.data import read_pairs

PARTS = (
    "train-small",
    "train-large",
    "beam-small",
    "beam-large",
    "preset",
    "bundled",
    "jobs",
    "latency",
    "compiled",
    "rouge",
)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("programs", type=Path, help="the bin folder of OpenNMT-py's environment")
    add("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    add("--set", action="append", type=assignment, default=[], metavar="KEY=VALUE", help="for `rouge`")
    add("--minutes", type=float, default=4, help="after which `rouge` gives up, in each precision")
    add("--repeats", type=int, default=1, help="of both sides' generation; the median is shown")
    add("--threads", type=int, default=2, help="on both sides")
    add("--quick", action="store_true", help="only check that it runs; the figures mean nothing")
    return parser.parse_args()


def parts(arguments: argparse.Namespace, scratch: Path) -> dict[str, Callable[[], Row]]:
    corpus, *unseen = (arguments.data / f"ru/{name}.jsonl.gz" for name in ("train", "valid", "valid-short"))
    settings = {"validate_every": 300, "patience": 100}
    if arguments.quick:
        corpus = write_pairs(scratch / "train.jsonl", read_pairs(corpus)[:3000])
        unseen = [write_pairs(scratch / "valid.jsonl", read_pairs(unseen[0])[:40])]
        settings |= {"validate_every": 2, "max_steps": 4}

    def bench(shape: Shape) -> Bench:
        (folder := scratch / shape.name).mkdir()
        scaled = shape.quick() if arguments.quick else shape
        return Bench(scaled, corpus, unseen, arguments.programs.absolute(), folder, arguments.repeats)

    small, large = bench(SMALL), bench(LARGE)
    return {
        "train-small": lambda: small.training(must=2.5, aim=4),
        "train-large": lambda: large.training(must=5, aim=10),
        "beam-small": lambda: small.generation(must=5, aim=10),
        "beam-large": lambda: large.generation(must=8, aim=20),
        "preset": lambda: small.preset(must=3, aim=5),
        "bundled": lambda: small.bundled(must=6, aim=12, jobs=1),
        "jobs": lambda: small.bundled(must=6, aim=12, jobs=arguments.threads),
        "latency": lambda: small.latency(must=3, aim=8, compile=False),
        "compiled": lambda: small.latency(must=3, aim=8, compile=True),
        "rouge": lambda: small.quality(8, 20, settings | dict(arguments.set), 60 * arguments.minutes),
    }


def main() -> None:
    arguments, started = parse(), time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(OMP_NUM_THREADS=str(arguments.threads), XDG_CACHE_HOME=scratch)
        limits = {name: fresh(limit, name, 512 if arguments.quick else 2048) for name in PRECISIONS}
        measure, rows = parts(arguments, Path(scratch)), []
        try:
            for name in arguments.only:
                print(f"{time.perf_counter() - started:4.0f} s: {name}", file=sys.stderr)
                rows.append(measure[name]())
        finally:
            # A failure or Ctrl-C should not cost the rows that are done.
            print(table(rows, limits))


if __name__ == "__main__":
    main()
