import copy
import json
import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from datasets.fingerprint import Hasher

import morphsum
from morphsum.languages.learned import new_language

ENCODINGS = ["word", "bpe", "wordpiece", "unigram", "stem", "lemma"]
# The workers are forked after the parent has started OpenMP's threads.
MAP = """
import json, sys
import datasets, morphsum, torch
from datasets.fingerprint import Hasher

torch.set_num_threads(2)
torch.ones(10**6).exp()
texts, folders = json.loads(sys.argv[1]), sys.argv[2:]
pipes = [morphsum.pipeline(folder, device="cpu", precision="fp32") for folder in ["ru-headline", *folders]]
hashes = list(map(Hasher.hash, pipes))
expected = [pipe(texts, on_error="skip") for pipe in pipes]
datasets.Dataset.from_dict({"text": texts}).save_to_disk("data")

def write(rows):
    with open("calls", "a") as calls:
        calls.write("x")
    return {str(n): pipe(rows["text"], on_error="skip") for n, pipe in enumerate(pipes)}

def mapped():
    return datasets.load_from_disk("data").map(write, batched=True, num_proc=2)

for result in (mapped(), mapped()):
    assert [list(result[str(n)]) for n in range(len(pipes))] == expected
print(json.dumps(hashes[1:]))
"""


@pytest.fixture(scope="module")
def folders(train, corpus, tmp_path_factory):
    root = tmp_path_factory.mktemp("fingerprints")
    words = ["1\tгорода\tгород\tNOUN\t_\tCase=Gen", "1\tмост\tмост\tNOUN\t_\tCase=Nom"] * 10
    (root / "toy.conllu").write_text("".join(f"{word}\t0\t_\t_\t_\n\n" for word in words), "utf-8")
    new_language("xx", root / "toy.conllu", root / "xx")
    choices = {name: {"encoding": name} for name in ENCODINGS} | {"learned": {"language": root / "xx"}}
    for name, options in choices.items():
        train(corpus[:20], valid=corpus[:1], output=root / name, max_steps=8, max_words=8, **options)
    return [root / name for name in choices]


def load(folder, **search):
    return morphsum.pipeline(folder, device="cpu", precision="fp32", **search)


def test_use_and_pickling_change_neither_fingerprints_nor_headlines(folders, articles):
    for pipe in map(load, folders):
        before = Hasher.hash(pipe), Hasher.hash(pipe.model.preprocessor)
        expected = pipe(articles, on_error="skip")
        assert any(expected)
        twin = pickle.loads(pickle.dumps(pipe))
        assert twin(articles, on_error="skip") == expected
        for each in (pipe, twin):
            assert (Hasher.hash(each), Hasher.hash(each.model.preprocessor)) == before


def test_other_weights_settings_or_plugins_give_another_fingerprint(folders, monkeypatch):
    pipe = load(folders[0])
    network = copy.deepcopy(pipe.model.network)
    next(network.parameters()).data[5] += 0.001
    nudged = morphsum.Pipeline(pipe.model._replace(network=network), pipe.hardware)
    hashes = set(map(Hasher.hash, [pipe, nudged, load(folders[0], beam=2)]))
    monkeypatch.setattr(type(pipe.model.preprocessor.encoding), "revision", 99)
    assert len(hashes | {Hasher.hash(pipe)}) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_another_process_agrees_and_maps_in_workers_once(folders, articles, tmp_path):
    command = [sys.executable, "-c", MAP, json.dumps([*articles, *articles]), *folders]
    env = os.environ | {
        "PYTHONHASHSEED": "7",
        "OMP_WAIT_POLICY": "passive",
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
    }
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, start_new_session=True
    ) as run:
        try:
            output, _ = run.communicate(timeout=120)
        finally:
            with suppress(ProcessLookupError):  # workers that hang would outlive their parent
                os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode == 0
    assert json.loads(output) == [Hasher.hash(load(folder)) for folder in folders]
    assert (tmp_path / "calls").read_text() == "xx"
