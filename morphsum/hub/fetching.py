"""From a Hub id to a model folder in the Hub's cache."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy from huggingface_hub import errors, hf_hub_download

from morphsum.errors import ModelError, MorphsumError
from morphsum.folder import CARD, CONFIG, check_format, model_files

LOG_IN = "run `hf auth login` or set HF_TOKEN"


def download(repo_id: str, revision: str | None = None, token: str | bool | None = None) -> Path:
    """The folder of a model on the Hub. With no connection, that of the copy fetched last."""
    with _explained(repo_id, revision):
        try:
            path = Path(hf_hub_download(repo_id, CONFIG, revision=revision, token=token))
        except errors.RemoteEntryNotFoundError as error:
            raise _not_a_model(repo_id, f"it has no {CONFIG}") from error
        if (config := own_config(path)) is None:
            raise _not_a_model(repo_id, f"its {CONFIG} was not written by morphsum")
        check_format(repo_id, config)
        # A snapshot is named for its commit. Asking for that keeps a push meanwhile from mixing two models.
        commit = path.parent.name
        for name in model_files(config):
            try:
                hf_hub_download(repo_id, name, revision=commit, token=token)
            except errors.RemoteEntryNotFoundError as error:
                raise ModelError(f"{repo_id} on the Hub lacks {name}. Push the model again.") from error
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(repo_id, CARD, revision=commit, token=token)
    return path.parent


def own_config(path: Path) -> dict[str, Any] | None:
    """The content of a config.json, if morphsum wrote it."""
    with suppress(ValueError, LookupError, TypeError):
        config: dict[str, Any] = json.loads(path.read_bytes())
        if config["morphsum"] and isinstance(config["format"], int):
            return config
    return None


def _not_a_model(repo_id: str, reason: str) -> ModelError:
    return ModelError(
        f"{repo_id} on the Hub is not a morphsum model: {reason}. Pass one that `push_to_hub` uploaded."
    )


def reason_of(error: Exception) -> str:
    """The Hub's own words if it gave any, on one line."""
    return " ".join(str(getattr(error, "server_message", None) or error).split())[:300].rstrip(".")


@contextmanager
def _explained(repo_id: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except MorphsumError:
        raise
    except errors.GatedRepoError as error:
        raise ModelError(f"{repo_id} is gated. Ask for access on its Hub page, then {LOG_IN}.") from error
    except errors.RepositoryNotFoundError as error:
        raise ModelError(
            f"There is no folder {repo_id}, and the Hub has no such model, or it is private. "
            f"Check the name; for a private model, {LOG_IN}."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise ModelError(
            f"{repo_id} has no revision {revision!r}. Pass one of its branches, tags or commits."
        ) from error
    except errors.LocalEntryNotFoundError as error:
        raise ModelError(
            f"There is no folder {repo_id}, the Hub cannot be reached, and the model is not in its cache. "
            "Load it once with a connection, and with HF_HUB_OFFLINE unset."
        ) from error
    except Exception as error:  # the Hub client, its HTTP library and its storage share no base class
        raise ModelError(
            f"There is no folder {repo_id}, and the Hub did not give it: {reason_of(error)}."
        ) from error
