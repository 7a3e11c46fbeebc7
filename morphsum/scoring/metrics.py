"""Scores of a whole test set."""

from collections.abc import Iterable
from typing import Any

lazy from sacrebleu.metrics.chrf import CHRF

from morphsum.languages.base import Language
from morphsum.scoring.pairs import read_pairs
from morphsum.scoring.scorers import METRICS, make_scorer


class Scores(dict[str, Any]):
    """Scores from 0 to 100, ready for `json.dumps`.

    "rouge1", "rouge2" and "rougeL" are F1, averaged over pairs; "precision" and "recall" are dicts with
    the same three keys. `score` adds "chrf".
    """

    @property
    def signature(self) -> str:
        """The settings behind the figures. Compare figures only when their signatures match."""
        return str(self["signature"])


def rouge(
    outputs: Iterable[str | None],
    references: Iterable[str],
    language: str | Language = "ru",
    scorer: str = "unicode",
    stem: bool = True,
) -> Scores:
    """`score` without chrF, which takes most of its time."""
    method = make_scorer(scorer, language, stem)
    means = method.statistics(read_pairs(outputs, references)).mean(axis=0)
    precision, recall, f1 = (dict(zip(METRICS, column, strict=True)) for column in means.T.tolist())
    return Scores(f1, precision=precision, recall=recall, signature=method.signature)


def score(
    outputs: Iterable[str | None],
    references: Iterable[str],
    language: str | Language = "ru",
    scorer: str = "unicode",
    stem: bool = True,
) -> Scores:
    """ROUGE-1, ROUGE-2, ROUGE-L and chrF of `outputs`, each against the reference in the same position.

    `scorer` is "unicode" (word forms), "lemma" or "perl" (ROUGE-1.5.5's conventions); only "perl" reads
    `stem`. An output of None counts as an empty one. chrF is sacreBLEU's, on the texts as they are.
    """
    pairs = read_pairs(outputs, references)
    scores = rouge(*pairs, language, scorer, stem)
    chrf = CHRF()
    scores["chrf"] = chrf.corpus_score(pairs.outputs, [pairs.references]).score
    settings = chrf.get_signature().format().replace("version:", "sacrebleu:").replace("|", ",")
    scores["signature"] += f"|chrF{chrf.beta}:[{settings}]"
    return scores
