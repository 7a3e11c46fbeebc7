"""Whether one system's lead over another could be chance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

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
    differences = (method.statistics(a) - method.statistics(b))[:, METRICS.index(metric), -1]  # (pairs,)
    difference = float(differences.mean())

    rng = np.random.default_rng(seed)
    means = np.array([rng.choice(differences, len(differences)).mean() for _ in range(samples)])
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    # Centred on zero, the resampled means show what two equal systems would give. Ties survive rounding.
    as_extreme = int((np.abs(means - difference) >= abs(difference) - 1e-9).sum())
    return Comparison(difference, (low, high), p=(as_extreme + 1) / (samples + 1))
