import pytest
from rouge_score.rouge_scorer import RougeScorer

from morphsum.errors import DataError, PluginError
from morphsum.scoring import METRICS, rouge
from morphsum.scoring.scorers import make_scorer


def f1(output, reference, **options):
    scores = rouge([output], [reference], **options)
    return [scores[metric] for metric in METRICS]


@pytest.mark.parametrize(
    "tokens",
    [
        "ту|154|м2",
        "їжа|ґанок",
        "kış|göl",
        "हिन्दी|समाचार",
        "தமிழ்|செய்தி",
        "خَبَر|عاجل",
        "می\u200cرود|خبر",
        "ශ්\u200dරී|ලංකා",
        "서울|뉴스",
    ],
)
def test_words_keep_their_letters_and_marks(tokens):
    assert make_scorer("unicode", "generic", True).tokenize(tokens.replace("|", " ")) == tokens.split("|")


@pytest.mark.parametrize(
    "tokens",
    ["北|京|2024|年|iphone|发|布", "東|京|の|ニ|ュ|ー|ス", "ข่|า|ว|ดี|๒๕", "ｔｖ|局"],
)
def test_unspaced_scripts_are_split_by_character(tokens):
    assert make_scorer("unicode", "generic", True).tokenize(tokens.replace("|", "")) == tokens.split("|")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("«Ту-154»: 3,5%", ["ту", "154", "3", "5"]),
        ("snake_case ❤\ufe0f 。・", ["snake", "case"]),
        ("за\u0301мок пере\u00adнос\u00a0и\u0306од", ["замок", "перенос", "йод"]),
    ],
)
def test_punctuation_and_invisible_characters_are_not_tokens(text, tokens):
    assert make_scorer("unicode", "ru", True).tokenize(text) == tokens


@pytest.mark.parametrize("language", ["ru", "en", "generic"])
def test_a_dotted_capital_does_not_split_its_word(language):
    assert len(make_scorer("unicode", language, True).tokenize("İSTANBUL")) == 1


def test_lemmas_forgive_inflection():
    assert f1("Мэры ушли", "мэр ушёл", scorer="lemma") == [100, 100, 100]
    assert f1("Мэры остались", "мэр ушёл", scorer="lemma") == [50, 0, 50]


def test_lemmas_need_a_language_that_analyses():
    with pytest.raises(PluginError, match=r"'generic'.*scorer='unicode'"):
        f1("a", "a", language="generic", scorer="lemma")


def test_only_perl_stems():
    pair = "Markets rallied", "market rallies"
    assert f1(*pair, language="en", scorer="perl") == [100, 100, 100]
    assert f1(*pair, language="en", scorer="perl", stem=False) == [0, 0, 0]
    assert f1(*pair, language="en") == [0, 0, 0]


def test_perl_drops_non_ascii_letters_and_leaves_short_words_unstemmed():
    tokens = make_scorer("perl", "en", True).tokenize("İzmir's café was re-opening")
    assert tokens == ["zmir", "s", "caf", "was", "re", "open"]


def test_only_perl_reads_lines_as_sentences():
    pair = "c d\na b", "a b\nc d"
    assert f1(*pair, scorer="perl")[-1] == 100
    assert f1(*pair)[-1] == 50


def test_perl_equals_stock_rouge_score_on_english():
    output = "The dying generals agreed , finally .\nTalks resumed on U.S. soil in 1999"
    reference = "Talks resume in the U.S.\n\nA general dies after the final agreement"
    stock = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True).score(reference, output)
    assert f1(output, reference, scorer="perl") == [100 * value.fmeasure for value in stock.values()]


def test_perl_refuses_references_that_it_would_mostly_drop():
    with pytest.raises(DataError, match=r"75% .*scorer='unicode'"):
        f1("BMW", "BMW подорожал", scorer="perl")
    assert f1("1 2", "1 2", scorer="perl") == [100, 100, 100]
