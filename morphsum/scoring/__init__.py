"""ROUGE and chrF in any script, and a significance test."""

from morphsum.scoring.metrics import Scores, rouge, score
from morphsum.scoring.sacrerouge import write_sacrerouge
from morphsum.scoring.scorers import METRICS, SCORERS
from morphsum.scoring.significance import Comparison, paired_bootstrap

__all__ = [
    "METRICS",
    "SCORERS",
    "Comparison",
    "Scores",
    "paired_bootstrap",
    "rouge",
    "score",
    "write_sacrerouge",
]
