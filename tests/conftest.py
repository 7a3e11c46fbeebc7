import json
import signal
from pathlib import Path

import pytest

import morphsum

EXAMPLES = Path(__file__).parent.parent / "examples"
#: A network small enough to train in a second or two.
TINY = {
    "embedding_size": 24,
    "factor_size": 8,
    "encoder_size": 16,
    "decoder_size": 32,
    "source_words": 30,
    "batch_size": 8,
    "learning_rate": 0.01,
    "warmup_steps": 0,
}


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_works():
    """A shell's background job starts with it ignored, and so would the processes that tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def corpus():
    return [json.loads(line) for line in (EXAMPLES / "corpus.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def articles():
    return [path.read_text("utf-8") for path in sorted(EXAMPLES.glob("*.txt"))]


@pytest.fixture(scope="session")
def tiny():
    return TINY


@pytest.fixture(scope="session")
def train(corpus, tmp_path_factory):
    """Trains a tiny model on the CPU, by default on the example corpus and into a new folder."""

    def run(data=corpus, **options):
        defaults = {"output": tmp_path_factory.mktemp("model"), "max_steps": 10, "device": "cpu"}
        return morphsum.train(data, **TINY | defaults | {"progress": False, "precision": "fp32"} | options)

    return run


@pytest.fixture(scope="session")
def headline():
    """The bundled model."""
    return morphsum.pipeline(device="cpu")
