"""Shows how time and memory grow when an input is ten times as large, for ordinary and for odd inputs.

    python benchmarks/growth.py [--model M] [--megabytes N]

Each case runs in a new process, whose data may not exceed the given memory.
"""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path

from fresh import fresh

import morphsum
import morphsum.generation.pipeline
from morphsum.errors import DataError

ARTICLE = (Path(__file__).parent.parent / "examples/bridge.txt").read_text("utf-8")
type Case = Callable[[morphsum.Pipeline, int], object]


def filled(unit: str) -> Case:
    return lambda headline, size: headline(f"Открыт мост {unit * (size // len(unit))} {ARTICLE}")


#: Each case, with the smaller of its two sizes.
CASES: dict[str, tuple[int, Case]] = {
    "characters of prose": (900_000, filled(ARTICLE)),
    "characters of HTML": (900_000, filled(f"<p class='a'>{ARTICLE}&nbsp;</p>")),
    "characters of one sentence": (900_000, filled("мост и ")),
    "characters of initials": (900_000, filled("А. ")),
    "characters of unclosed tags": (900_000, filled("<p мост <a через <!- реку &amp ")),
    "characters of quotes": (900_000, filled("« ")),
    "characters of stress marks": (900_000, filled("о\u0301\u0301\u00ad ")),
    "characters of one word": (999, filled("мост-")),
    "characters of one word, refused": (900_000, filled("м")),
    "characters, explained": (
        900_000,
        lambda h, size: h.candidates(ARTICLE * (size // len(ARTICLE))).to_html(),
    ),
    "articles": (200, lambda headline, size: headline([ARTICLE] * size)),
    "beam, 64 articles": (4, lambda headline, size: headline([ARTICLE] * 64, beam=size)),
    "candidates": (5, lambda headline, size: headline.candidates(ARTICLE, size)),
    "words written": (9, lambda headline, size: headline(ARTICLE, min_words=size, block_repeats=0)),
    "words excluded": (100, lambda h, size: h(ARTICLE, exclude=[f"слово{n}" for n in range(size)])),
    "characters scored": (1000, lambda headline, size: headline.score(ARTICLE, (ARTICLE * 20)[:size])),
}


def measure(name: str, size: int, model: str, megabytes: int) -> tuple[float, float]:
    """CPU seconds, and megabytes beyond those of the loaded model."""
    resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
    headline = morphsum.pipeline(model, device="cpu")
    headline(ARTICLE)
    started, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:
        CASES[name][1](headline, size)
    except DataError:
        if "refused" not in name:
            raise
    return time.process_time() - started, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="ru-headline")
    parser.add_argument("--megabytes", type=int, default=1500)
    given = parser.parse_args()
    print("| Input | Size | CPU seconds | At ten times the size | Further MB |\n|---|---|---|---|---|")
    for name, (size, _) in CASES.items():
        (small, _), (large, memory) = (
            fresh(measure, name, n, given.model, given.megabytes, method="fork") for n in (size, 10 * size)
        )
        print(f"| {name} | {size:,} | {small:.2f} | {large:.2f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
