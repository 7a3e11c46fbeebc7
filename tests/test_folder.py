import json
import shutil

import pytest
import safetensors.torch
import torch

import morphsum
from morphsum.errors import ModelError, PluginError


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
    (folder / name).write_bytes((folder / name).read_bytes()[:101])
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        morphsum.pipeline(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=name):
        morphsum.pipeline(folder)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"format": 99}, ModelError, "has format 99.*Upgrade"),
        ({"language": "elvish"}, PluginError, "no language 'elvish'"),
        ({"revisions": {"language": 0}}, ModelError, "needs revision 0 of its language plugin"),
        ({"encoded": {"tokens": ["мэр"]}}, ModelError, "has changed since"),
    ],
)
def test_a_model_that_would_misbehave_is_refused(folder, change, error, message):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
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
