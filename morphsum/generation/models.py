"""Finds a model by its folder, its bundled name or its Hub id."""

import os
from pathlib import Path

from morphsum.data.reading import is_hub_id
from morphsum.errors import ModelError, SettingsError
from morphsum.folder import CONFIG
lazy from morphsum.hub import download

DEFAULT_MODEL = "ru-headline"
_BUNDLED = Path(__file__).parent.parent / "bundled"


def find_model(model: str | os.PathLike[str], revision: str | None = None) -> Path:
    bundled = {folder.parent.name: folder.parent for folder in _BUNDLED.glob(f"*/{CONFIG}")}
    folder = Path(model).expanduser()
    if isinstance(model, str) and is_hub_id(model):
        return download(model, revision)
    if revision is not None:
        raise SettingsError(f"Only a Hub id has revisions, and {str(model)!r} is not one. Drop the revision.")
    if (folder / CONFIG).exists():
        return folder
    if model in bundled:
        return bundled[str(model)]
    problem = f"{model} has no {CONFIG}" if folder.exists() else f"There is no model {str(model)!r}"
    raise ModelError(f"{problem}. Pass a folder written by `morphsum train`, or {' or '.join(bundled)}.")
