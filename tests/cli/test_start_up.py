import subprocess
import sys

import pytest


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]


def imported_by(*arguments):
    return set(
        python(
            "import contextlib, sys\n"
            "from morphsum.cli import main\n"
            f"with contextlib.suppress(SystemExit): assert main({list(map(str, arguments))!r}) == 0\n"
            "print(*sys.modules)"
        ).split()
    )


def test_help_imports_no_library():
    assert not imported_by("--help") & {"numpy", "regex", "stevedore", "torch", "tqdm"}


def test_scoring_imports_no_network_and_no_dictionary(examples):
    text = examples / "bridge.txt"
    assert not imported_by("score", text, text) & {"datasets", "pyarrow", "pymorphy3", "torch"}


def test_listing_plugins_does_not_import_torch():
    assert not imported_by("plugins") & {"datasets", "spacy", "torch"}


def test_a_headline_imports_nothing_that_training_scoring_or_the_hub_needs(examples):
    unneeded = {"datasets", "huggingface_hub", "jinja2", "matplotlib", "nltk", "pyarrow", "torch._dynamo"}
    assert not imported_by("generate", examples / "bridge.txt") & unneeded


@pytest.mark.parametrize(
    ("before", "after"),
    [("pass", "True False"), ("gc.disable()", "False False"), ("gc.freeze()", "True True")],
)
def test_first_use_leaves_the_garbage_collector_as_the_caller_set_it(before, after):
    code = (
        f"import gc, morphsum; {before}; morphsum.pipeline; print(gc.isenabled(), gc.get_freeze_count() > 0)"
    )
    assert python(code) == after


def test_training_ends_on_its_own_last_message(examples, tmp_path):
    command = [
        "train",
        examples / "corpus.jsonl",
        "--language",
        "ru",
        "--output",
        tmp_path,
        "--max-steps",
        "1",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "morphsum", *command], capture_output=True, text=True, check=True
    )
    assert done.stderr.splitlines()[-1].startswith("Stopped at step 1.")
