import json
import os
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

import morphsum
from morphsum.errors import ModelError, PluginError

LANGUAGE = Path(__file__).parent / "formats/language-1"


def _edit(folder, change):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))


@pytest.fixture(scope="module")
def original(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    train(output=folder, encoding="bpe")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    logs = shutil.ignore_patterns("checkpoint", "tensorboard", "learning-curve.png")
    return shutil.copytree(original, tmp_path / "model", ignore=logs)


def test_a_folder_holds_only_json_safetensors_and_fitted_state(folder):
    names = {"config.json", "vocabulary.json", "model.safetensors", "encoding-bpe.bin", "metrics.jsonl"}
    assert {path.name for path in folder.iterdir()} == names


@pytest.mark.parametrize("name", ["config.json", "vocabulary.json", "model.safetensors", "encoding-bpe.bin"])
def test_a_truncated_or_missing_file_is_named(folder, name):
    content = (folder / name).read_bytes()
    for length in (0, 101, len(content) - 2):
        (folder / name).write_bytes(content[:length])
        with pytest.raises(ModelError, match=f"{name} is damaged"):
            morphsum.pipeline(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=name):
        morphsum.pipeline(folder)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"format": 99}, ModelError, "has format 99.*Upgrade"),
        ({"language": "elvish"}, PluginError, "needs a plugin.*no language 'elvish'"),
        ({"features": ["../mine"]}, PluginError, "needs a plugin.*no feature '../mine'"),
        ({"encoding": "os:getcwd"}, PluginError, "no encoding 'os:getcwd'"),
        ({"language": str(LANGUAGE)}, PluginError, "no language"),
        ({"language": LANGUAGE.name}, PluginError, "no language"),
        ({"fitted": ["encoding-../../mine"]}, ModelError, "not a plugin's name"),
        ({"settings": {"decoder_size": 10**6}}, ModelError, "fewer weights than config.json"),
        ({"settings": {"embedding_size": 10**30}}, ModelError, "fewer weights than config.json"),
        ({"settings": {"encoder_layers": 10**9}}, ModelError, "config.json holds a setting.*encoder_layers"),
        ({"encoded": []}, ModelError, "config.json is damaged"),
        ({"revisions": {"language": 0}}, ModelError, "needs revision 0 of its language plugin"),
        ({"encoded": {"tokens": ["мэр"]}}, ModelError, "has changed since"),
    ],
)
def test_a_model_that_would_misbehave_is_refused(folder, monkeypatch, change, error, message):
    monkeypatch.chdir(LANGUAGE.parent)
    _edit(folder, change)
    with pytest.raises(error, match=message):
        morphsum.pipeline(folder)


def test_save_writes_a_whole_model_and_never_over_one(folder, tmp_path, articles):
    pipe = morphsum.pipeline(folder, beam=2)
    pipe.save(tmp_path / "copy")
    assert morphsum.pipeline(tmp_path / "copy")(articles) == pipe(articles)
    with pytest.raises(ModelError, match="already holds a model"):
        pipe.save(folder)


def test_loading_gives_the_stored_weights_and_draws_no_random_numbers(folder):
    before = torch.get_rng_state()
    loaded = morphsum.pipeline(folder).model.network.state_dict()
    assert torch.equal(torch.get_rng_state(), before)
    torch.testing.assert_close(dict(loaded), safetensors.torch.load_file(folder / "model.safetensors"))


def test_the_vectors_that_a_model_names_are_not_read(folder, tmp_path):
    settings = json.loads((folder / "config.json").read_bytes())["settings"]
    _edit(folder, {"settings": settings | {"vectors": str(tmp_path / "absent.txt")}})
    assert morphsum.pipeline(folder).model.settings.training.vectors.endswith("absent.txt")


@pytest.mark.parametrize("name", ["config.json", "vocabulary.json", "model.safetensors", "encoding-bpe.bin"])
def test_a_link_out_of_the_folder_is_refused(folder, tmp_path, name):
    (folder / name).symlink_to((folder / name).rename(tmp_path / "outside"))
    with pytest.raises(ModelError, match=f"{name} is a link to .*outside its folder"):
        morphsum.pipeline(folder)


def test_a_linked_card_is_not_read_and_a_pipe_is_not_waited_for(folder, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (folder / "README.md").symlink_to(tmp_path / "private.txt")
    assert morphsum.pipeline(folder).model.card == ""
    (folder / "vocabulary.json").unlink()
    os.mkfifo(folder / "vocabulary.json")
    with pytest.raises(ModelError, match="not an ordinary file"):
        morphsum.pipeline(folder)


def test_a_linked_folder_and_a_snapshot_in_the_hubs_cache_load(folder, tmp_path, articles):
    expected = morphsum.pipeline(folder)(articles)
    snapshot = tmp_path / "models--me--news/snapshots/0123"
    snapshot.mkdir(parents=True)
    for file in folder.rename(tmp_path / "models--me--news/blobs").iterdir():
        (snapshot / file.name).symlink_to(f"../../blobs/{file.name}")
    (tmp_path / "latest").symlink_to(snapshot)
    assert morphsum.pipeline(tmp_path / "latest")(articles) == expected
