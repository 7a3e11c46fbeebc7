import pickle
import random
import subprocess
import sys
import unicodedata

import pytest

import morphsum
from morphsum.encodings import Piece
from morphsum.errors import PluginError, SettingsError

ENCODINGS = ["word", "bpe", "unigram", "wordpiece", "stem", "lemma"]
AWKWARD = [
    'МВД, iPhone, Нью-Йорк, Ту-154, в Ростове-на-Дону из-за 3,5% и т. д., «А "Б"»',
    "+7 ##тег ▁ a▁b <unk> </s> [UNK] | a|b a < b",
    "великий їжа м'ясо йод",
    "лет лучший может данным Рыжиков Быковскую Цинциннати РВСН",
    "İSTANBUL ısparta STRAẞE ΟΔΟΣ ǅ МИДа McDonald's 👩‍👩‍👧 हिन्दी 北京",
    "Цена...выросла?!Да ( нет ) -5 -- Т.е.нет",
    "я" * 300,
    "",
]


@pytest.fixture(scope="module", params=ENCODINGS)
def prep(request, corpus):
    return morphsum.preprocessor("ru", request.param, ["salience", "grammemes"]).fit(
        r["text"] for r in corpus
    )


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_comes_back_exactly(prep, text):
    assert prep.normalize(text) == text
    assert prep.decode(prep.encode(text)) == text


def test_any_text_comes_back_normalised(prep, articles):
    letters = [chr(code) for code in (*range(0x500), *range(0x2000, 0x2070))] + list("аеиостн -.") * 150
    chance = random.Random(0)
    for text in [*articles, *("".join(chance.choices(letters, k=30)) for _ in range(300))]:
        assert prep.decode(prep.encode(text)) == prep.normalize(text)


def test_every_column_has_a_value_for_each_piece_and_all_encodings_see_the_same_words(prep, articles):
    encoded = prep.encode(articles[0], max_words=25)
    assert encoded.words == prep.language.split(prep.language.tidy(articles[0]))[:25]
    columns = [encoded.continues, *encoded.factors.values(), *encoded.features.values()]
    assert {len(column) for column in columns} == {len(encoded.tokens)}
    whole = prep.encode(articles[0]).features["salience.mentions"]
    assert encoded.features["salience.mentions"] == whole[: len(encoded)]


def test_any_pieces_can_be_decoded(prep):
    factors = ("VERB,plur,past",) * len(prep.encoding.factors)
    assert prep.encoding.decode([Piece("мост", factors), Piece("ы", factors)]) == "мосты"


def test_a_pickled_preprocessor_keeps_what_it_learned(prep, articles):
    assert pickle.loads(pickle.dumps(prep)).encode(articles[1]) == prep.encode(articles[1])


@pytest.mark.parametrize(
    ("encoding", "tokens", "continues"),
    [
        ("word", ["хакеров", "задержали"], [False, False]),
        ("stem", ["хакер", "ов", "задержа", "ли"], [False, True, False, True]),
        ("lemma", ["хакер", "задержать"], [False, False]),
    ],
)
def test_tokens_are_bare_strings(encoding, tokens, continues):
    encoded = morphsum.preprocessor("ru", encoding).encode("Хакеров задержали")
    assert (encoded.tokens, encoded.continues) == (tokens, continues)


@pytest.mark.parametrize("encoding", ["bpe", "unigram", "wordpiece"])
def test_subwords_split_words_and_keep_marks(encoding):
    prep = morphsum.preprocessor("generic", encoding, options={encoding: {"size": 30}})
    with pytest.raises(PluginError, match="fit"):
        prep.encode("їжа")
    encoded = prep.fit(["великий їжа м'ясо велике їжак"] * 5).encode("їжаком великий")
    assert any(encoded.continues)
    assert "".join(encoded.tokens) == "їжакомвеликий"


@pytest.mark.parametrize("encoding", ["bpe", "unigram"])
def test_sentencepiece_is_repeatable(encoding, corpus):
    one, other = (morphsum.preprocessor("ru", encoding).fit(r["text"] for r in corpus) for _ in range(2))
    assert one.encoding.state() == other.encoding.state()


def test_a_stem_that_is_not_a_prefix_is_lossless():
    prep = morphsum.preprocessor("en", "stem")
    encoded = prep.encode("Happy skies")
    assert [encoded.tokens[start] for start, _ in encoded.word_ranges()] == ["happi", "sky"]
    assert prep.decode(encoded) == "Happy skies"


@pytest.mark.parametrize(
    "dirty",
    [
        "Бо\u0301льшой  йод и ёж",
        "Боль\u00adшой\u00a0йод\u200b и\u202fёж\ufeff",
        unicodedata.normalize("NFD", "Большой йод и ёж"),
        "\ufeff Большой\r\nйод\tи \u200e еж\r\n",
    ],
)
def test_normalize_removes_what_readers_do_not_see(dirty):
    assert morphsum.preprocessor("ru", "word").normalize(dirty) == "Большой йод и еж"


@pytest.mark.parametrize(("language", "encoding"), [("ru", "lemma"), ("en", "stem"), ("generic", "bpe")])
def test_the_default_encoding_is_the_best_supported(language, encoding):
    assert morphsum.preprocessor(language).encoding_name == encoding


def test_wrong_choices_name_the_cause():
    with pytest.raises(
        PluginError, match="'lemma' needs a language that can analyse and inflect, and 'en' cannot"
    ):
        morphsum.preprocessor("en", "lemma")
    with pytest.raises(SettingsError, match="colour"):
        morphsum.preprocessor("ru", "bpe", options={"bpe": {"colour": 1}})


def test_preprocessing_and_scoring_do_not_import_torch():
    script = (
        "import sys, morphsum\n"
        f"for name in {ENCODINGS}: morphsum.preprocessor('ru', name).fit(['мама мыла раму']).encode('раму')\n"
        "morphsum.score(['мама'], ['мама']); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
