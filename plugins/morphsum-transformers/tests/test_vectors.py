import numpy as np
import pytest
import torch
import transformers
from morphsum.errors import SettingsError
from morphsum.testing import check_feature
from tokenizers import Tokenizer, models, pre_tokenizers


def assert_close(got, expected, atol=3e-3):
    torch.testing.assert_close(got, expected, atol=atol, rtol=0)


def states(network, ids, layer):
    with torch.no_grad():
        return network(torch.tensor([ids]), output_hidden_states=True).hidden_states[layer][0]


def standardised(*vectors):
    return torch.layer_norm(torch.stack(vectors), [32])


def test_it_conforms(encoder):
    check_feature("transformers", "en", {"model": str(encoder), "width": 8, "precision": "fp32"})


@pytest.mark.parametrize(("option", "layer"), [(None, 2), (1, 1), (4, 4)])
def test_a_word_is_the_mean_of_its_subwords_at_the_layer(write_encoder, tmp_path, vectors, option, layer):
    folder = write_encoder(tmp_path, initializer_range=0.3)
    own = states(transformers.AutoModel.from_pretrained(folder), [2, 4, 32, 6, 3], layer)
    assert_close(vectors("ab c", model=folder, layer=option), standardised(own[1:3].mean(0), own[3]))


@pytest.mark.parametrize(
    ("kind", "architecture", "settings"),
    [
        ("xlm-roberta", transformers.AutoModelForMaskedLM, {"pad_token_id": 1}),
        ("distilbert", transformers.AutoModelForMaskedLM, {"hidden_dim": 32}),
        ("modernbert", transformers.AutoModelForMaskedLM, {}),
        ("mt5", transformers.AutoModel, {"d_ff": 32}),
    ],
)
def test_other_architectures_agree_with_transformers(
    write_encoder, tmp_path, vectors, kind, architecture, settings
):
    folder = write_encoder(tmp_path, kind, architecture=architecture, **settings)
    network = transformers.AutoModel.from_pretrained(folder)
    own = states(network.encoder if kind == "mt5" else network, [2, 4, 5, 3], -1)
    assert_close(vectors("a b", model=folder, layer=4), standardised(own[1], own[2]))
    assert vectors("a b " * 40, model=folder).shape == (80, 32)


def test_a_long_text_is_read_in_overlapping_windows(vectors):
    letters = list("thequickbrownfoxjumpsoverthelazydogandrunsofftothewoods")
    whole = vectors(" ".join(letters))
    assert_close(whole[:27], vectors(" ".join(letters[:30]))[:27])
    assert_close(whole[27:51], vectors(" ".join(letters[24:54]))[3:27])
    assert_close(whole[51:], vectors(" ".join(letters[25:]))[26:])


def test_a_very_long_word_leaves_room_for_its_neighbours(vectors):
    assert_close(vectors(f"a {'x' * 90} b"), vectors(f"a {'x' * 16} b"))


def test_special_tokens_in_a_text_are_only_text(vectors):
    assert_close(vectors("a [SEP] b"), vectors("a [ZZZ] b"))


def test_a_lone_surrogate_is_an_unknown_sign(vectors):
    assert_close(vectors("a \ud800 b"), vectors("a ? b"))


def test_a_byte_level_tokenizer_sees_where_words_start(own_encoder, vectors):
    tokenizer = Tokenizer(models.WordLevel({"?": 1, "a": 4, "b": 5, "Ġa": 6, "Ġb": 7}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.save(str(own_encoder / "tokenizer.json"))
    own = states(transformers.AutoModel.from_pretrained(own_encoder), [6, 7], 2)
    assert_close(vectors("a b", model=own_encoder), standardised(*own))


def test_a_word_with_no_subword_gets_zeros_and_shifts_no_other(feature):
    fitted = feature(width=8)
    fitted.fit({"ab": 3, "c": 1})
    articles = [[["ab", "§"], ["c"]], [["ab", "c"]], [["§"]], []]
    gapped, plain, alone, empty = (columns["vector"] for columns in fitted.extract(articles))
    np.testing.assert_allclose(gapped, [plain[0], np.zeros(8), plain[1]], atol=1e-3)
    np.testing.assert_array_equal(alone, np.zeros((1, 8)))
    assert empty == []


def test_fitting_gives_centred_uncorrelated_components(feature):
    words = ["the", "mayor", "opened", "a", "new", "bridge", "on", "monday"]
    fitted = feature(width=4)
    fitted.fit(dict.fromkeys(words, 5))
    texts = np.random.default_rng(1).choice(words, (40, 1, 64)).tolist()
    found = np.concatenate([columns["vector"] for columns in fitted.extract(texts)])
    np.testing.assert_allclose(found.mean(0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(found.T), 0.09 * np.eye(4), atol=0.015)


def test_bf16_is_close_to_fp32(vectors):
    rough, exact = (vectors("the mayor opened it", precision=precision) for precision in ("bf16", "fp32"))
    assert not torch.equal(rough, exact)
    assert_close(rough, exact, atol=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": 0}, "`layer` .* whole number from 1, not 0"),
        ({"layer": 5}, "`layer` is 5, .* has only 4"),
        ({"width": "8"}, "`width` .* whole number from 1, not '8'"),
        ({"width": 33}, "`width` is 33, .* has only 32"),
        ({"model": ""}, "`model` .* a Hub id or a folder"),
        ({"revision": 1}, "`revision` .* text, not 1"),
        ({"precision": "fp16"}, "`precision` .* auto, fp32 or bf16"),
        ({"trust_remote_code": True}, "Wrong options"),
    ],
)
def test_wrong_options_are_refused(vectors, options, message):
    with pytest.raises(SettingsError, match=message):
        vectors("a", **options)
