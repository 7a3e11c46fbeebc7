"""Finds an encoder's three files, in a folder or on the Hub. All three are data, and no other is read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from morphsum.errors import PluginError
lazy import huggingface_hub
lazy from huggingface_hub import errors

CONFIG, TOKENIZER, WEIGHTS = _NAMES = "config.json", "tokenizer.json", "model.safetensors"
_CONVERT = (
    "If you trust it, load the model and its tokenizer with transformers, write both to a folder with "
    "`save_pretrained`, and give that folder as the option `model`."
)


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    folder: Path
    #: Of the three files' content.
    digest: str
    #: None unless it came from the Hub.
    commit: str | None = field(compare=False)


def find(model: str, revision: str | None) -> EncoderFiles:
    folder, commit = Path(model), None
    if not folder.is_dir():
        folder = _download(model, revision)
        commit = folder.name
    digests = []
    for path in (folder.resolve() / name for name in _NAMES):
        if not path.is_file():
            raise PluginError(f"The encoder {model} has no {path.name}. {_CONVERT}")
        try:
            status = path.stat()
            digests.append(_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except OSError as error:
            raise PluginError(f"Cannot read {path}: {error.strerror}.") from error
    return EncoderFiles(model, folder.resolve(), hashlib.sha256(b"".join(digests)).hexdigest(), commit)


@cache
def _digest(path: Path, *version: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _download(model: str, revision: str | None) -> Path:
    for name in _NAMES:
        with _explained(model, revision, name):
            folder = Path(huggingface_hub.hf_hub_download(model, name, revision=revision)).parent
        # A snapshot is named for its commit. Asking for that keeps a push meanwhile from mixing two models.
        revision = folder.name
    return folder


@contextmanager
def _explained(model: str, revision: str | None, name: str) -> Iterator[None]:
    missing, log_in = f"There is no encoder in a folder {model}", "run `hf auth login` or set HF_TOKEN"
    try:
        yield
    except errors.HFValidationError as error:
        raise PluginError(f"{missing}. Set the option `model` to a folder or a Hub id.") from error
    except errors.GatedRepoError as error:
        raise PluginError(f"{model} is gated. Ask for access on its Hub page, then {log_in}.") from error
    except errors.RepositoryNotFoundError as error:
        raise PluginError(
            f"{missing}, and the Hub has no such model. Check the option `model`; if it is private, {log_in}."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise PluginError(
            f"The encoder {model} has no revision {revision!r}. Give one of its branches, tags or commits."
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise PluginError(f"The encoder {model} has no {name}. {_CONVERT}") from error
    except errors.LocalEntryNotFoundError as error:
        raise PluginError(
            f"{missing}, the Hub cannot be reached, and its {name} is not in the Hub's cache. "
            "Use it once with a connection, and with HF_HUB_OFFLINE unset."
        ) from error
    except Exception as error:  # the Hub client, its HTTP library and its storage share no base class
        raise PluginError(f"{missing}, and the Hub did not give it: {reason_of(error)}.") from error


def reason_of(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".")
