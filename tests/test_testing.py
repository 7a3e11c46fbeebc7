import subprocess
import sys
from itertools import chain, count

import pytest

import morphsum
from morphsum import registry, testing
from morphsum.encodings import Encoding, Piece
from morphsum.features import Feature
from morphsum.languages import Analysis, Language

BUILT_IN = [(p.kind, p.name) for p in morphsum.plugins() if p.distribution.split()[:1] == ["morphsum"]]


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_every_built_in_conforms(kind, name):
    getattr(testing, f"check_{kind}")(name)


def test_the_suite_needs_neither_torch_nor_pytest():
    script = "import sys, morphsum.testing as t; t.check_language('en'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"torch", "pytest", "morphsum.testing"} & set(modules) == {"morphsum.testing"}


class Plurals(Language):
    def analyse(self, words):
        return [
            Analysis(w.removesuffix("s"), "many" if w[-1] == "s" else "one") for w in map(str.lower, words)
        ]

    def inflect(self, lemma, tag):
        return {"one": lemma, "many": lemma + "s"}.get(tag)

    def paradigm(self, lemma, tag):
        return {"one": lemma, "many": lemma + "s"}


class Halves(Encoding):
    def split(self, word):
        return [word[: len(word) // 2], word[len(word) // 2 :]]


class Shapes(Feature):
    columns = {"kind": None, "size": 2}  # noqa: RUF012

    def extract(self, articles):
        return [self.of(list(chain(*article)), articles) for article in articles]

    def of(self, words, batch):
        return {"kind": [self.kind(w, batch) for w in words], "size": [self.size(w, batch) for w in words]}

    def kind(self, word, batch):
        return word[:1]

    def size(self, word, batch):
        return [len(word), 0.5]


@pytest.fixture
def check(monkeypatch):
    """Checks a sound plugin, some of whose members are replaced."""

    def run(plugin, members, **arguments):
        for name, member in members.items():
            monkeypatch.setattr(plugin, name, member, raising=False)
        if plugin is Plurals:
            return testing.check_language(Plurals("plurals"), **arguments)
        load = registry.load
        monkeypatch.setattr(
            registry, "load", lambda kind, name: plugin if name == "mine" else load(kind, name)
        )
        return (testing.check_encoding if plugin is Halves else testing.check_feature)(
            "mine", "en", **arguments
        )

    return run


def _learn(self, counts):
    self.known = set(counts)


_ticks = count()
LEARNS = {"known": (), "fit": _learn, "split": lambda self, w: [w] if w in self.known else list(w)}
BROKEN = [
    (Plurals, {"folds": {"ß": "ss"}}, "a fold is one letter"),
    (Plurals, {"split": lambda self, text: text.replace("!", "").split()}, "split leaves out"),
    (Plurals, {"split": lambda self, text: text.split(" ")}, "is empty or spans a space"),
    (Plurals, {"sentences": lambda self, text: text.split(". ") if text else []}, "sentences join back"),
    (Plurals, {"stem": lambda self, word: word[0]}, "give a string for any word"),
    (Plurals, {"analyse": lambda self, words: [Analysis(w, "one") for w in words[1:]]}, "for each word"),
    (Plurals, {"analyse": lambda self, words: [Analysis(w, None) for w in words]}, "None instead of str"),
    (Plurals, {"inflect": lambda self, lemma, tag: {"one": lemma}[tag]}, "any lemma and tag"),
    (Plurals, {"paradigm": lambda self, lemma, tag: [lemma]}, "instead of Mapping"),
    (Plurals, {"paradigm": lambda self, lemma, tag: {"one": lemma, "many": lemma}}, "paradigm agree"),
    (Plurals, {"analyse": lambda self, words: [Analysis("x", "one") for _ in words]}, "most ordinary words"),
    (Plurals, {"__reduce__": lambda self: (Plurals, ())}, "pickle"),
    (Halves, {"split": lambda self, word: [word[:2]]}, "most ordinary words"),
    (Halves, {"split": lambda self, word: []}, "most ordinary words"),
    (Halves, {"factors": ("tag",)}, "does not fit"),
    (Halves, {"encode": lambda self, words: [[Piece(w)] for w in words]}, "instead of tuple"),
    (Halves, {"encode": lambda self, words: [(Piece(w),) for w in words or ["."]]}, "On '', got 1"),
    (Halves, {"surface": lambda self, word: Piece("?")}, "surface gives"),
    (Halves, {"decode": lambda self, pieces: "".join(p.text[0] + p.text[1:] for p in pieces)}, "any pieces"),
    (Halves, {"forms": lambda self, piece: {"": piece.text[-1]}}, "accept any piece"),
    (Halves, {"fit": lambda self, counts: counts["the"] / counts["rare"]}, "fit accepts"),
    (Halves, LEARNS, "state and restore"),
    (Halves, {"state": lambda self: "text"}, "instead of bytes"),
    (Shapes, {"columns": {"kind": None}}, "the declared columns"),
    (Shapes, {"of": lambda self, words, batch: {"kind": [], "size": []}}, "one value for each word"),
    (Shapes, {"kind": lambda self, word, batch: len(word)}, "'kind' holds strings"),
    (Shapes, {"size": lambda self, word, batch: [1.0]}, "vectors of 2"),
    (Shapes, {"size": lambda self, word, batch: [1.0, float("nan")]}, "finite numbers"),
    (Shapes, {"kind": lambda self, word, batch: str(next(_ticks))}, "always gives the same"),
    (Shapes, {"kind": lambda self, word, batch: str(len(batch))}, "rest of the batch"),
    (Shapes, {"size": lambda self, word, batch: [1.0, len(batch)]}, "rest of the batch"),
]


@pytest.mark.parametrize(("plugin", "members", "message"), BROKEN, ids=[row[2] for row in BROKEN])
def test_a_broken_plugin_fails_with_its_rule(check, plugin, members, message):
    with pytest.raises(AssertionError, match=message):
        check(plugin, members)


@pytest.mark.parametrize(
    ("plugin", "members"),
    [(Plurals, {}), (Halves, {}), (Shapes, {"size": lambda self, word, batch: [1.0, len(batch) * 1e-6]})],
)
def test_a_sound_plugin_passes_even_with_rounding_noise(check, plugin, members):
    check(plugin, members)


def test_the_message_names_the_callers_text(check):
    with pytest.raises(AssertionError, match=r"On 'A zebra', got 5 instead of str\.$"):
        check(Shapes, {"kind": lambda self, word, batch: 5 if word == "zebra" else ""}, texts=["A zebra"])


def test_options_reach_the_plugin():
    with pytest.raises(morphsum.MorphsumError, match="not -1"):
        testing.check_encoding("bpe", "en", {"size": -1})
