"""Named settings: the two papers', and what measures best."""

import json
import tomllib
from pathlib import Path
from typing import Any

from morphsum.errors import SettingsError
from morphsum.settings import Settings

DEFAULT_PRESET = "headline"

#: The search goes by likelihood alone.
UNREWARDED: dict[str, Any] = {"overlap_reward": 0.0, "novelty_penalty": 0.0, "splice_penalty": 0.0}

# The pointer-generator of See et al. (2017), which both papers start from.
_PAPERS: dict[str, Any] = UNREWARDED | {
    "min_count": 1,
    "salience": False,
    "encoder_size": 256,
    "attention": "additive",
    "input_feeding": True,
    "selective_read": False,
    "own_pointer": False,
    "selection": False,
    "coverage_from": 0,
    "heads": "independent",
    "tie_output": False,
    "dropout": 0.0,
    "token_dropout": 0.0,
    "averaging": 0.0,
    "warmup_steps": 0,
}

PRESETS: dict[str, dict[str, Any]] = {
    "headline": {},
    "summary": UNREWARDED
    | {
        "source_words": 300,
        "target_words": 100,
        "batch_size": 16,
        "min_words": 30,
        "max_words": 90,
        "block_repeats": 3,
    },
    "stepanov": _PAPERS
    | {
        "source_words": 400,
        "target_words": 12,
        "vocabulary": 100_000,
        "output_vocabulary": 100_000,
        "optimizer": "adam",
        "learning_rate": 0.001,
    },
    "ozkan": _PAPERS
    | {
        "source_words": 100,
        "target_words": 50,
        "vocabulary": 50_000,
        "output_vocabulary": 50_000,
        "embedding_size": 200,
        "cell": "gru",
        "encoder_layers": 2,
        "batch_size": 16,
        "optimizer": "adagrad",
        "learning_rate": 0.15,
        "freeze_vectors": True,
        "max_words": 50,
    },
}

#: What differs from the default training settings and budget when training starts from a base.
#: Training hard and then averaging with the base (Wortsman et al. 2022) gains more than training gently.
FINE_TUNING: dict[str, Any] = {"learning_rate": 0.002, "base_share": 0.5, "warmup_steps": 10, "patience": 8}
#: What differs in pretraining, which sees each pair too few times to need much dropout.
PRETRAINING: dict[str, Any] = {
    "optimizer": "muon",
    "batch_size": 128,
    "learning_rate": 0.004,
    "dropout": 0.05,
    "token_dropout": 0.05,
    "cloze": 0.15,
    "case_patterns": 30,
}
PRETRAINING_EPOCHS = 3
#: The share of the rows that is held out. Fine-tuning has few rows, and small gains to tell from noise.
HELD_OUT, FINE_TUNING_HELD_OUT = 0.05, 0.2


def preset_settings(name: str) -> Settings:
    if name not in PRESETS:
        raise SettingsError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    return Settings().updated(PRESETS[name])


def read_settings(path: str) -> dict[str, Any]:
    """The settings in a JSON file or, with any other extension, a TOML one."""
    try:
        text = Path(path).read_text("utf-8-sig")
        return dict(json.loads(text) if path.endswith(".json") else tomllib.loads(text))
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError) as error:
        raise SettingsError(
            f"{path} must hold settings in TOML, such as `dropout = 0.3`: {error}."
        ) from error
