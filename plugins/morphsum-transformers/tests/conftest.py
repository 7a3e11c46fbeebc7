import shutil

import huggingface_hub.constants
import morphsum
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

LETTERS = "abcdefghijklmnopqrstuvwxyz."
SIZES = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 32}


@pytest.fixture(autouse=True)
def _private_and_offline(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))
    monkeypatch.delenv("MORPHSUM_TRANSFORMERS_CACHE", raising=False)
    monkeypatch.delenv("MORPHSUM_TRANSFORMERS_CACHE_GB", raising=False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture(scope="session")
def write_encoder():
    """Writes a random encoder. Its subwords are letters, and it drops `§`. A window holds 30."""

    def write(folder, kind="bert", seed=0, architecture=transformers.AutoModel, **settings):
        subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]
        tokenizer = Tokenizer(models.WordPiece({text: id_ for id_, text in enumerate(subwords)}))
        tokenizer.add_special_tokens(subwords[:4])
        tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), normalizers.Replace("§", "")])
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
        tokenizer.enable_truncation(8)
        tokenizer.enable_padding(length=8)
        shared = {"vocab_size": len(subwords), "max_position_embeddings": 34, "pad_token_id": 0}
        config = transformers.AutoConfig.for_model(kind, **SIZES | shared | settings)
        torch.manual_seed(seed)
        architecture.from_config(config).save_pretrained(folder)
        tokenizer.save(str(folder / "tokenizer.json"))
        return folder

    return write


@pytest.fixture(scope="session")
def encoder(write_encoder, tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def own_encoder(encoder, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(encoder, tmp_path / "encoder")


@pytest.fixture
def feature(encoder):
    """Makes the feature. Until it is fitted, it gives the encoder's vectors unprojected."""

    def make(model=encoder, **options):
        options = {"model": str(model), "width": 32, "precision": "fp32"} | options
        prep = morphsum.preprocessor("en", "word", ["transformers"], {"transformers": options})
        return prep.features["transformers"]

    return make


@pytest.fixture
def vectors(feature):
    """The vectors of a text's words, from a new feature."""

    def of(text, **options):
        [columns] = feature(**options).extract([[text.split()]])
        return torch.tensor([vector.tolist() for vector in columns["vector"]])

    return of
