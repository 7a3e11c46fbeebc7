"""Whether one system's lead over another could be chance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphsum.errors import SettingsError
from morphsum.languages.base import Language
from morphsum.scoring.pairs import read_pairs
from morphsum.scoring.scorers import METRICS, make_scorer


@dataclass(frozen=True)
class Comparison:
    """System A's F1 less system B's, the 95% interval of that difference, and its two-sided p-value."""

    difference: float
    interval: tuple[float, float]
    p: float


def paired_bootstrap(
    outputs_a: Iterable[str | None],
    outputs_b: Iterable[str | None],
    references: Iterable[str],
    language: str | Language = "ru",
    scorer: str = "unicode",
    stem: bool = True,
    *,
    metric: str = "rouge1",
    samples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Compare two systems on the same references, by resampling the articles with replacement."""
    if metric not in METRICS:
        raise SettingsError(f"The test has no metric {metric!r}. Choose one of {', '.join(METRICS)}.")
    if not isinstance(samples, int) or samples < 1:
        raise SettingsError(f"samples is {samples!r}. Pass a positive whole number.")
    method = make_scorer(scorer, language, stem)
    a = read_pairs(outputs_a, references, "outputs_a")
    b = read_pairs(outputs_b, a.references, "outputs_b")
    f1_a, f1_b = (method.statistics(pairs)[None, :, METRICS.index(metric), -1] for pairs in (a, b))
    return bootstrap(f1_a, f1_b, samples, seed)


def bootstrap(a: NDArray[np.float64], b: NDArray[np.float64], samples: int, seed: int = 0) -> Comparison:
    """Compare the means of two systems' scores, each of shape (training seeds, articles)."""
    differences = a.mean(axis=0) - b.mean(axis=0)  # (articles,)
    difference = float(differences.mean())

    rng = np.random.default_rng(seed)
    means = np.array([rng.choice(differences, len(differences)).mean() for _ in range(samples)])
    means += _luck_of_seeds(a, b, rng, samples)
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    # Centred on zero, the resampled means show what two equal systems would give. Ties survive rounding.
    as_extreme = int((np.abs(means - difference) >= abs(difference) - 1e-9).sum())
    return Comparison(difference, (low, high), p=(as_extreme + 1) / (samples + 1))


def _luck_of_seeds(
    a: NDArray[np.float64], b: NDArray[np.float64], rng: np.random.Generator, samples: int
) -> NDArray[np.float64]:
    """Draws of the error in the difference of two means over seeds, from Welch's t distribution.

    Resampling two or three seeds would understate it. They are not paired, because the same seed gives two
    different networks nothing in common.
    """
    errors = [
        (scores.mean(axis=1).var(ddof=1) / len(scores), len(scores)) for scores in (a, b) if len(scores) > 1
    ]
    variance = sum(error for error, _ in errors)
    if not variance:
        return np.zeros(samples)
    freedom = variance**2 / sum(error**2 / (seeds - 1) for error, seeds in errors)
    return float(np.sqrt(variance)) * rng.standard_t(freedom, samples)
