"""A model with its card, written to a folder or to a Hub repository."""

import logging
import os
import tempfile
from pathlib import Path
from typing import Any

lazy from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, ModelInfo

from morphsum.atomic import replace_file
from morphsum.errors import ModelError, MorphsumError, SettingsError
from morphsum.folder import CARD, CONFIG, WEIGHTS, Model, model_files, save_model
from morphsum.hub.card import is_untouched, model_card, split_card
from morphsum.hub.fetching import LOG_IN, own_config, reason_of

_log = logging.getLogger("morphsum")


def save_pretrained(model: Model, folder: str | os.PathLike[str], half: bool = False) -> None:
    """Write a model folder with a card. `half` stores the weights in 16 bits."""
    folder = Path(folder)
    if any(os.path.lexists(folder / name) for name in (CONFIG, WEIGHTS)):
        raise ModelError(f"{folder} already holds a model. Choose another folder, or remove that one.")
    has_card = os.path.lexists(folder / CARD)
    save_model(folder, model, half, card="" if has_card else model_card(model))
    if has_card:
        _log.warning("%s is left as it is, so the model's card was not written.", folder / CARD)


def push_to_hub(
    model: Model,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    commit_message: str = "Upload a morphsum model",
    commit_description: str | None = None,
    create_pr: bool = False,
    half: bool = False,
    **unknown: Any,
) -> str:
    """Upload a model in one commit, and give the URL of the repository, or of the pull request.

    A new repository is private unless `private` is False. `revision` is a branch, which is made if need be.
    """
    if unknown:
        known = ", ".join(push_to_hub.__kwdefaults__ or ())
        raise SettingsError(f"push_to_hub has no option {min(unknown)!r}. Choose from: {known}.")
    api = HfApi(token=token, library_name="morphsum")
    with tempfile.TemporaryDirectory() as scratch:
        # Saved afresh, so that nothing else in the folder that it came from can be uploaded.
        folder = Path(scratch)
        save_model(folder, model, half)
        try:
            url = api.create_repo(repo_id, private=private is not False, exist_ok=True)
            repo = _branch(api, url.repo_id, revision, private)
            commit = api.create_commit(
                repo.id,
                _operations(api, repo, model, folder),
                commit_message=commit_message,
                commit_description=commit_description,
                revision=revision,
                create_pr=create_pr,
                parent_commit=repo.sha,  # fails if the card is edited after it was looked at
            )
        except MorphsumError:
            raise
        except Exception as error:  # the Hub client, its HTTP library and its storage share no base class
            refused = getattr(getattr(error, "response", None), "status_code", None) in (401, 403)
            way_out = f"With a token that may write there, {LOG_IN}" if refused else "Correct that and retry"
            raise ModelError(f"Cannot push to {repo_id}: {reason_of(error)}. {way_out}.") from error
    return commit.pr_url or str(url)


def _branch(api: HfApi, repo_id: str, revision: str | None, private: bool | None) -> ModelInfo:
    repo = api.model_info(repo_id)
    if private and not repo.private:
        raise ModelError(
            f"{repo_id} already exists and is public. Make it private on the Hub, or choose another name."
        )
    if private is False and repo.private:
        _log.warning("%s already exists and stays private. Make it public on the Hub.", repo_id)
    if revision is None:
        return repo
    if not api.revision_exists(repo_id, revision):
        api.create_branch(repo_id, branch=revision)
    return api.model_info(repo_id, revision=revision)


def _operations(api: HfApi, repo: ModelInfo, model: Model, folder: Path) -> list[Any]:
    """Add the model's files, and delete those that only its predecessor needed."""

    def fetch(name: str) -> Path:
        return Path(api.hf_hub_download(repo.id, name, revision=repo.sha))

    present = {file.rfilename for file in repo.siblings or ()}
    earlier = own_config(fetch(CONFIG)) if CONFIG in present else None
    if earlier is None and present & {CONFIG, WEIGHTS}:
        raise ModelError(f"{repo.id} holds a model that is not morphsum's. Choose another repository.")

    card = fetch(CARD).read_text("utf-8-sig", errors="replace") if CARD in present else ""
    metadata, body = split_card(card)
    if is_untouched(card):
        replace_file(folder / CARD, model_card(model, repo.id).encode())
    elif not body:  # the Hub's form for a new repository writes a card of nothing but a licence
        replace_file(folder / CARD, model_card(model, repo.id, metadata).encode())
    else:
        _log.warning("The card of %s was edited, so it is kept. Check that it suits this model.", repo.id)

    files = {path.name: path for path in sorted(folder.iterdir())}
    stale = present.intersection(model_files(earlier) if earlier else ()) - set(files)
    return [
        *(CommitOperationAdd(name, path) for name, path in files.items()),
        *map(CommitOperationDelete, sorted(stale)),
    ]
