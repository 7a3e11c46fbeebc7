import json
from unittest.mock import MagicMock, Mock

import huggingface_hub
import morphsum
import numpy as np
import pytest
import safetensors.torch
import torch
from huggingface_hub import errors
from morphsum.errors import ModelError, PluginError

ROWS = [
    {"text": f"The {who} opened a new {what} on Monday.", "title": f"New {what} opened"}
    for who in ("mayor", "minister", "governor")
    for what in ("bridge", "park", "museum", "station")
]
ARTICLE = "The mayor opened a new library on Friday."


def train(encoder, output):
    sizes = {"embedding_size": 16, "factor_size": 4, "encoder_size": 8, "decoder_size": 16}
    run = {"valid": ROWS[:2], "output": output, "max_steps": 2, "device": "cpu", "progress": False}
    options = {"transformers": {"model": str(encoder), "width": 8}}
    return morphsum.train(ROWS[2:], language="en", features=["transformers"], options=options, **sizes | run)


def column(headline):
    return np.array(headline.model.preprocessor.encode(ARTICLE).features["transformers.vector"])


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_reloads_until_its_encoder_changes(own_encoder, write_encoder, tmp_path):
    trained = train(own_encoder, tmp_path / "model")
    loaded = morphsum.pipeline(tmp_path / "model", device="cpu")
    assert loaded(ARTICLE) == trained(ARTICLE) != ""
    np.testing.assert_array_equal(column(loaded), column(trained))

    write_encoder(own_encoder, seed=1)
    with pytest.raises(ModelError, match="has changed since the model was trained"):
        morphsum.pipeline(tmp_path / "model", device="cpu")
    # The corpus that was cached for the earlier encoder must not stand in the way.
    assert not np.allclose(column(train(own_encoder, tmp_path / "again")), column(trained), atol=0.01)


def test_a_fitted_feature_keeps_to_its_commit_when_the_branch_moves(write_encoder, feature, tmp_path):
    repository = tmp_path / "hub/models--someone--encoder"
    (repository / "refs").mkdir(parents=True)
    for seed, commit in enumerate(("a" * 40, "b" * 40)):
        write_encoder(repository / "snapshots" / commit, seed=seed)
    (repository / "refs/main").write_text("a" * 40)
    fitted = feature("someone/encoder")
    fitted.fit({"ab": 1, "c": 1})

    (repository / "refs/main").write_text("b" * 40)
    restored = feature("someone/encoder")
    assert restored.revision != fitted.revision == feature("someone/encoder", revision="a" * 40).revision
    restored.restore(fitted.state())
    np.testing.assert_equal(restored.extract([[["ab"]]]), fitted.extract([[["ab"]]]))


def test_code_that_an_encoder_names_is_not_run(own_encoder, vectors, tmp_path):
    (own_encoder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (own_encoder / "adapter_config.json").write_text('{"base_model_name_or_path": "someone/other"}')
    edit_config(
        own_encoder,
        auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"},
        attn_implementation="someone/kernel",
        _attn_implementation="someone/kernel",
        transformers_weights="adapter_model.bin",
    )
    assert torch.equal(vectors("a b", model=own_encoder), vectors("a b"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "own"}, "needs code from outside transformers"),
        ({"model_type": "yoso"}, "needs code from outside transformers"),
        ({"model_type": "gpt2"}, "not a text encoder"),
        ({"quantization_config": {"quant_method": "gptq"}}, "is quantised"),
        ({"num_hidden_layers": 12}, r"does not fit its config\.json: encoder\.layer\.4"),
        ({"intermediate_size": 16}, r"does not fit its config\.json"),
    ],
)
def test_unusable_encoders_are_refused(own_encoder, vectors, changes, message):
    edit_config(own_encoder, **changes)
    with pytest.raises(PluginError, match=message):
        vectors("a", model=own_encoder)


def test_pickled_weights_are_refused(own_encoder, vectors):
    weights = own_encoder / "model.safetensors"
    torch.save(safetensors.torch.load(weights.read_bytes()), own_encoder / "pytorch_model.bin")
    weights.unlink()
    with pytest.raises(PluginError, match=r"has no model\.safetensors.*save_pretrained"):
        vectors("a", model=own_encoder)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_file_is_explained(own_encoder, vectors, name):
    (own_encoder / name).write_bytes((own_encoder / name).read_bytes()[:100])
    with pytest.raises(PluginError, match=r"cannot load the encoder .* Copy it again"):
        vectors("a", model=own_encoder)


def test_a_missing_encoder_is_explained(vectors, tmp_path):
    with pytest.raises(PluginError, match=r"no encoder in a folder .* Set the option `model`"):
        vectors("a", model=tmp_path / "gone")
    with pytest.raises(PluginError, match="the Hub cannot be reached"):
        vectors("a", model="someone/encoder")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (errors.RepositoryNotFoundError, "the Hub has no such model"),
        (errors.GatedRepoError, "is gated"),
        (errors.RevisionNotFoundError, "has no revision 'v2'"),
        (errors.RemoteEntryNotFoundError, r"has no config\.json"),
        (errors.HfHubHTTPError, "the Hub did not give it: refused"),
    ],
)
def test_the_hubs_refusals_are_explained(vectors, monkeypatch, error, message):
    refusal = Mock(side_effect=error("refused", response=MagicMock(headers={})))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refusal)
    with pytest.raises(PluginError, match=message):
        vectors("a", model="someone/encoder", revision="v2")
