import json
import subprocess
import sys

import datasets
import pytest
import sacrebleu

import morphsum
from morphsum.errors import DataError, SettingsError
from morphsum.scoring import METRICS, SCORERS, Scores, rouge, score

OUTPUTS = ["Мэр ушёл в отставку", "Суд отложил дело"]
REFERENCES = ["Мэр ушел", "Курс рубля вырос"]


@pytest.mark.parametrize(
    ("output", "reference", "expected"),
    [
        ("Мэр ушёл", "мэр ушел", (100, 100, 100)),
        ("Задержаны 15 участников драки", "Нефть подорожала на 15", (25, 0, 25)),
        ("kış göl", "kuş gül", (0, 0, 0)),
        ("1 2 1 2", "1 2 3 4 5 1 2 6", (66.7, 40, 66.7)),
        ("ушёл мэр", "мэр ушёл", (100, 0, 50)),
        ("мэры ушли", "мэр ушёл", (0, 0, 0)),
        ("Мэр ушёл", "", (0, 0, 0)),
    ],
)
def test_rouge_of_one_pair(output, reference, expected):
    scores = score([output], [reference])
    assert [scores[metric] for metric in METRICS] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("scorer", SCORERS)
@pytest.mark.parametrize("output", ["", ".", None])
def test_an_output_without_words_scores_zero(output, scorer):
    scores = score([output], ["The mayor resigns"], scorer=scorer)
    assert [scores[metric] for metric in (*METRICS, "chrf")] == [0, 0, 0, 0]


def test_rouge_is_a_mean_over_pairs():
    scores = score(OUTPUTS, REFERENCES)
    assert [scores[metric] for metric in METRICS] == pytest.approx([100 / 3, 25, 100 / 3])
    assert scores["precision"] == pytest.approx({"rouge1": 25, "rouge2": 100 / 6, "rougeL": 25})
    assert scores["recall"] == {"rouge1": 50, "rouge2": 50, "rougeL": 50}


def test_a_skipped_article_stays_in_the_mean():
    assert score([REFERENCES[0], None], REFERENCES)["rouge1"] == 50


def test_chrf_is_sacrebleus():
    assert score(OUTPUTS, REFERENCES)["chrf"] == sacrebleu.corpus_chrf(OUTPUTS, [REFERENCES]).score
    assert score(REFERENCES, REFERENCES)["chrf"] == 100


def test_rouge_is_score_without_chrf():
    full, cheap = score(OUTPUTS, REFERENCES), rouge(OUTPUTS, REFERENCES)
    assert full.keys() - cheap.keys() == {"chrf"}
    assert all(cheap[key] == full[key] for key in cheap.keys() - {"signature"})


def test_scores_survive_json():
    scores = score(OUTPUTS, REFERENCES)
    assert isinstance(scores, Scores)
    assert json.loads(json.dumps(scores)) == scores


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, "scorer:unicode|lang:ru|stem:no"),
        ({"scorer": "lemma"}, "scorer:lemma|lang:ru|stem:no"),
        ({"scorer": "perl", "language": "en"}, "scorer:perl|lang:en|stem:porter"),
        ({"scorer": "perl", "language": "en", "stem": False}, "scorer:perl|lang:en|stem:no"),
    ],
)
def test_the_signature_names_every_setting(options, settings):
    scores = score(["a"], ["a"], **options)
    chrf = f"chrF2:[nrefs:1,case:mixed,eff:yes,nc:6,nw:0,space:no,sacrebleu:{sacrebleu.__version__}]"
    assert scores.signature == scores["signature"] == f"{settings}|morphsum:{morphsum.__version__}|{chrf}"


def test_a_language_object_works_like_its_name():
    assert score(OUTPUTS, REFERENCES, morphsum.language("ru")) == score(OUTPUTS, REFERENCES, "ru")


def dataset_column(texts):
    return datasets.Dataset.from_dict({"title": texts})["title"]


def series(texts):
    return datasets.Dataset.from_dict({"title": texts}).to_pandas()["title"].set_axis([7, 3])


@pytest.mark.parametrize("container", [tuple, iter, dataset_column, series])
def test_any_iterable_will_do(container):
    assert score(container(OUTPUTS), container(REFERENCES)) == score(OUTPUTS, REFERENCES)


@pytest.mark.parametrize("function", [score, rouge])
@pytest.mark.parametrize(
    ("outputs", "references", "message"),
    [
        (["a"], ["a", "b"], "outputs has 1 items and references has 2"),
        ([], [], "at least one pair"),
        ("ab", ["a", "b"], "outputs is of type str"),
        (["a", "b"], "ab", "references is of type str"),
        (None, ["a"], "outputs is of type NoneType"),
        ({"title": "a"}, ["a"], "outputs is of type dict"),
        (["a"], {"a"}, "references is of type set"),
        (["a", 5], ["a", "b"], r"outputs\[1\] is 5"),
        ([float("nan")], ["a"], r"outputs\[0\] is nan"),
        (["a", "b"], ["a", None], r"references\[1\] is None"),
        (["a"], [["a", "b"]], r"references\[0\] is \['a', 'b'\]"),
    ],
)
def test_unusable_data_is_named(function, outputs, references, message):
    with pytest.raises(DataError, match=message):
        function(outputs, references)


def test_a_table_is_not_read_as_its_column_names():
    with pytest.raises(DataError, match="outputs is of type DataFrame"):
        score(series(OUTPUTS).to_frame(), ["title"])


def test_an_unknown_scorer_lists_the_known_ones():
    with pytest.raises(SettingsError, match=r"'bleu'.*unicode, lemma, perl"):
        score(OUTPUTS, REFERENCES, scorer="bleu")


def test_scoring_does_not_load_torch():
    program = "import sys, morphsum; morphsum.score(['да'], ['да']); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
