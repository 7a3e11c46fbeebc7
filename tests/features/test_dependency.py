import pytest

import morphsum
from morphsum import registry
from morphsum.errors import PluginError
from morphsum.features import Dependency, DependencyFeature

ENCODINGS = ["word", "bpe", "wordpiece", "unigram", "stem", "lemma"]


class Chain(DependencyFeature):
    """Hangs each word on the one before it."""

    def parse(self, sentences):
        assert all(0 < len(words) <= self.longest_sentence for words in sentences)
        return [
            [
                Dependency("WORD" if word.isalpha() else "SIGN", at - 1, "next" if at else "root")
                for at, word in enumerate(words)
            ]
            for words in sentences
        ]


@pytest.fixture
def _registered(monkeypatch):
    load = registry.load
    monkeypatch.setattr(registry, "load", lambda kind, name: Chain if name == "chain" else load(kind, name))


def extract(*articles, feature=Chain):
    return feature(morphsum.language("generic")).extract(articles)


def depths(heads):
    class Fixed(DependencyFeature):
        longest_sentence = len(heads)

        def parse(self, sentences):
            return [[("X", head, "dep") for head in heads]]

    [columns] = extract([["a"] * len(heads)], feature=Fixed)
    return [int(depth) for depth in columns["depth"]]


def test_five_columns_start_again_in_each_sentence():
    first, second = extract([["Cats", "sleep", "here", "."], ["Yes", "!"]], [["No"]])
    assert first == {
        "pos": ["WORD", "WORD", "WORD", "SIGN", "WORD", "SIGN"],
        "label": ["root", "next", "next", "next", "root", "next"],
        "position": list("012301"),
        "relative": list("025705"),
        "depth": list("012301"),
    }
    assert second == {
        "pos": ["WORD"],
        "label": ["root"],
        "position": ["0"],
        "relative": ["0"],
        "depth": ["0"],
    }


@pytest.mark.parametrize(
    ("heads", "expected"),
    [
        pytest.param([1, 2, None, 4, 2], [2, 1, 0, 2, 1], id="a tree"),
        pytest.param([1, 1, 1], [1, 0, 1], id="its own head"),
        pytest.param([None, 0, None, 2], [0, 1, 0, 1], id="two roots"),
        pytest.param([1, 2, 0], [0, 0, 0], id="no root"),
        pytest.param([1, 2, 3, 2, 3, None], [2, 1, 0, 0, 1, 0], id="a cycle with branches"),
        pytest.param([3, -2, 0], [0, 0, 1], id="heads out of range"),
    ],
)
def test_any_parse_has_depths(heads, expected):
    assert depths(heads) == expected


def test_a_deep_parse_is_capped_without_recursion():
    assert depths([*range(1, 50_000), None]) == [15] * 49_985 + list(range(14, -1, -1))


def test_a_long_sentence_is_parsed_in_parts_and_counted_whole():
    [columns] = extract([["a"] * 500])
    assert [at for at, label in enumerate(columns["label"]) if label == "root"] == [0, 200, 400]
    assert columns["position"] == [str(at) for at in range(50)] + ["50"] * 450
    assert columns["relative"] == [str(tenth) for tenth in range(10) for _ in range(50)]


def test_empty_articles_and_sentences_never_reach_the_parser():
    assert [columns["depth"] for columns in extract([], [[]], [[], ["a", "b"]])] == [[], [], ["0", "1"]]
    assert extract([], feature=DependencyFeature) == [{name: [] for name in Chain.columns}]


def test_a_parser_that_splits_words_again_is_refused():
    class Splitting(Chain):
        def parse(self, sentences):
            return super().parse([" ".join(words).replace("-", " ").split() for words in sentences])

    with pytest.raises(PluginError, match=r"Splitting\.parse must give one Dependency for each word"):
        extract([["well-known"]], feature=Splitting)


@pytest.mark.usefixtures("_registered")
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_piece_has_the_columns_of_its_word(encoding, articles):
    prep = morphsum.preprocessor("ru", encoding, ["chain"]).fit(articles)
    encoded = prep.encode("Бобры перегородили реку. Вода поднялась", max_words=5)
    ranges = encoded.word_ranges()
    assert [set(encoded.features["chain.depth"][a:b]) for a, b in ranges] == [{d} for d in "01230"]


@pytest.mark.usefixtures("_registered")
@pytest.mark.parametrize("features_at", ["input", "output"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_saved_model_reads_the_parse(encoding, features_at, train, articles, tmp_path, monkeypatch):
    trained = train(
        encoding=encoding, features=["chain"], features_at=features_at, output=tmp_path, max_steps=2
    )
    loaded = morphsum.pipeline(tmp_path, device="cpu", precision="fp32")
    [best] = loaded.candidates(articles[0], n=1)
    assert [best] == trained.candidates(articles[0], n=1)

    monkeypatch.setattr(Chain, "parse", lambda _, batch: [[("SIGN", None, "root")] * len(s) for s in batch])
    assert loaded.candidates(articles[0], n=1)[0].score != best.score
