"""Times every encoding, feature, language, control, scorer and command, and prints a Markdown table.

    python benchmarks/breadth.py DATA [--only PART ...] [--case TEXT] [--profile]

DATA holds the corpora ru, ru-summary, tr, pl, uk, fi, en-gigaword and en-cnndm, and the treebanks in ud. Each
case runs once, in a new process. Python's time leaves out importing and loading; the command's has them.
The parts that train do so for a few steps only, so their models may search again more often than good ones.
"""

import argparse
import multiprocessing
import os
import tempfile
from pathlib import Path

from sweep.cases import Parts
from sweep.timing import Case, as_command, in_python

PARTS = [name for name in vars(Parts) if not name.startswith("_")]
_HEADINGS = [
    "Part",
    "Case",
    "Input",
    "Python, ms",
    "CPU, ms",
    "CPU for each item, ms",
    "Command, ms",
    "CPU, ms",
]
_LIBRARIES = [
    "__main__",
    "morphsum.evaluation",
    "morphsum.training.run",
    "torch._dynamo",
    "matplotlib.figure",
]


def cells(case: Case, profile: bool) -> list[str]:
    try:
        python = in_python(case.prepare, profile) if case.prepare else None
        command = as_command(case.command) if case.command and not profile else None
    except Exception as error:  # one broken plugin should not cost the rest of the table
        return [f"failed: {str(error)[:100]}", *[""] * 4]
    seconds = [*((*python, python.cpu / case.items) if python else [None] * 3), *(command or [None] * 2)]
    return ["" if value is None else f"{1000 * value:,.{int(value < 0.1)}f}" for value in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    add("--case", default="", metavar="TEXT", help="only the cases whose names hold this")
    add("--profile", action="store_true", help="profile the Python side, to stderr")
    arguments = parser.parse_args()
    multiprocessing.set_forkserver_preload(_LIBRARIES)
    print(f"| {' | '.join(_HEADINGS)} |\n{'|---' * len(_HEADINGS)}|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        parts = Parts(arguments.data, Path(scratch))
        for part in arguments.only:
            for case in getattr(parts, part)():
                if arguments.case in case.name:
                    row = [part, case.name, case.input, *cells(case, arguments.profile)]
                    print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
