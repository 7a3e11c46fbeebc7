import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import morphsum
from morphsum.languages import SnowballLanguage
from morphsum.testing import check_encoding, check_language

uk = morphsum.language("uk")


def analysis(marked):
    """The analysis of the word in brackets."""
    words = marked.split()
    [index] = (index for index, word in enumerate(words) if word.startswith("["))
    return uk.analyse([word.strip("[]") for word in words])[index]


@pytest.mark.parametrize(
    ("text", "lemma", "tag"),
    [
        ("[заявила]", "заявити", "VERB,femn,past"),
        ("[заявити]", "заявити", "VERB,infn"),
        ("[є]", "бути", "VERB,sing,pres,3per"),
        ("[викликає]", "викликати", "VERB,sing,pres,3per"),
        ("до кінця [року]", "рік", "NOUN,inan,masc,gent"),
        ("без [держави]", "держава", "NOUN,inan,femn,gent"),
        ("у новій [школі]", "школа", "NOUN,inan,femn,loct"),
        ("завдяки новій [школі]", "школа", "NOUN,inan,femn,datv"),
        ("[до] школи", "до", "PREP,Fixd"),
        ("мер [Львова]", "львів", "NOUN,inan,masc,gent"),
        ("для Володимира [Зеленського]", "зеленський", "NOUN,anim,masc,Surn,gent"),
        ("Тарас [Шевченко]", "шевченко", "NOUN,anim,masc,Surn,nomn"),
        ("Ольга [Шевченко]", "шевченко", "NOUN,anim,femn,Surn,Fixd"),
        ("[ООН]", "оон", "NOUN,Fixd"),
        ("[бутявкою]", "бутявкою", "UNKN,Fixd"),
    ],
)
def test_analysis(text, lemma, tag):
    assert analysis(text) == (lemma, tag)
    assert uk.inflect(lemma, tag) == text.partition("[")[2].partition("]")[0].lower()
    assert uk.is_personal_name(tag) == ("Surn" in tag)


@pytest.mark.parametrize(
    ("lemma", "tag", "form"),
    [
        ("людина", "NOUN,anim,plur,gent", "людей"),
        ("могти", "VERB,femn,past", "могла"),
        ("Київ", "NOUN,inan,masc,gent", "києва"),
        ("школа", "NOUN,anim,masc,gent", None),
        ("країни-учасниці", "VERB,infn", None),
        ("\ud800\0", "VERB,infn", None),
        ("", "", None),
    ],
)
def test_inflection(lemma, tag, form):
    assert uk.inflect(lemma, tag) == form


@pytest.mark.parametrize("apostrophe", "'’ʼ")
def test_a_word_keeps_its_apostrophe(apostrophe):
    lemma, tag = analysis(f"з [м{apostrophe}ясом]")
    assert (lemma, tag) == (f"м{apostrophe}ясо", "NOUN,inan,neut,ablt")
    assert uk.paradigm(lemma, tag)["NOUN,inan,neut,gent"] == f"м{apostrophe}яса"
    assert uk.inflect(*analysis(f"[б{apostrophe}ють]")) == f"б{apostrophe}ють"


@pytest.mark.parametrize(
    ("word", "following", "fitted"),
    [
        ("в", "Франції", "у"),
        ("в", "Львові", "у"),
        ("в", "Одесі", "в"),
        ("з", "школи", "зі"),
        ("зі", "Києва", "з"),
        ("й", "Європа", "і"),
    ],
)
def test_words_fit_the_next_one(word, following, fitted):
    assert uk.fit_to_next(word, following) == fitted


def test_any_string_comes_back():
    words = ["", " ", "а б", "\0", "\ud800", "-", "ї" * 500, "ʼ", "🙂", "дай-но", "країни-учасниці", "ґрати"]
    assert [uk.inflect(*pair) for pair in uk.analyse(words)] == words


def test_a_pickled_copy_agrees_from_several_threads():
    copy, words = pickle.loads(pickle.dumps(uk)), uk.split(uk.sample)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.analyse, [words] * 8)) == [uk.analyse(words)] * 8


def test_it_splits_and_stems_as_the_built_in_language():
    built_in, words = SnowballLanguage("uk"), uk.split(uk.sample.lower())
    assert (uk.revision, uk.folds, uk.word_pattern) == (built_in.revision, {}, built_in.word_pattern)
    assert list(map(uk.stem, words)) == list(map(built_in.stem, words))


def test_conformance():
    check_language("uk")
    check_encoding("lemma", language="uk")
