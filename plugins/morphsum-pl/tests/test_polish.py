import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import morphsum
from morphsum.languages import SnowballLanguage
from morphsum.testing import check_encoding, check_language

pl = morphsum.language("pl")


def analysis(marked):
    """The analysis of the word in brackets."""
    words = marked.split()
    [index] = (index for index, word in enumerate(words) if word.startswith("["))
    return pl.analyse([word.strip("[]") for word in words])[index]


@pytest.mark.parametrize(
    ("text", "lemma", "tag"),
    [
        ("[zrobiłem]", "zrobić", "praet:sg:m:pri"),
        ("[zrobiłabyś]", "zrobić", "cond:sg:f:sec"),
        ("[żeby]", "żeby", "comp:fixed"),
        ("[żebym]", "żebym", "ign:fixed"),
        ("pięć [lat]", "rok", "subst:pl:gen:m3"),
        ("o [szkole]", "szkoła", "subst:sg:loc:f"),
        ("dzięki nowej [szkole]", "szkoła", "subst:sg:dat:f"),
        ("[najlepsza] szkoła", "dobry", "adj:sg:nom:f:sup"),
        ("z [polsko-niemiecką] firmą", "polsko-niemiecki", "adj:sg:inst:f"),
        ("do [niego]", "on", "ppron3:sg:gen:m:ter:praep"),
        ("[we] wtorek", "w", "prep:wok"),
        ("5 [proc] .", "proc", "brev:fixed"),
        ("w [Łodzi]", "łódź", "subst:sg:loc:f:name"),
        ("w [łodzi]", "łódź", "subst:sg:loc:f"),
        ("dla Anny [Kowalskiej]", "kowalska", "subst:sg:gen:f:person"),
        ("z Janem [Lisem]", "lis", "subst:sg:inst:m1:person"),
        ("Anna Nowak wygrała . [Nowak] ma medal", "nowak", "subst:person:fixed"),
        ("Jan Nowak wygrał . [Nowak] ma medal", "nowak", "subst:sg:nom:m1:person"),
        ("dla Jana [Xyzzego]", "xyzzego", "ign:person:fixed"),
        ("bez [ZUS]", "zus", "subst:name:fixed"),
    ],
)
def test_analysis(text, lemma, tag):
    assert analysis(text) == (lemma, tag)
    assert pl.inflect(lemma, tag) == text.partition("[")[2].partition("]")[0].lower()
    assert pl.is_personal_name(tag) == ("person" in tag)


@pytest.mark.parametrize(
    ("lemma", "tag", "form"),
    [
        ("człowiek", "subst:pl:inst:m1", "ludźmi"),
        ("iść", "praet:sg:f:ter", "szła"),
        ("Warszawa", "subst:sg:loc:f:name", "warszawie"),
        ("20-letni", "adj:sg:gen:f", "20-letniej"),
        ("szkoła", "subst:sg:gen:m1", None),
        ("dwa słowa", "subst:sg:gen:n", None),
        ("\ud800\0", "inf", None),
        ("", "", None),
    ],
)
def test_inflection(lemma, tag, form):
    assert pl.inflect(lemma, tag) == form


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("Jan [Kowalski]", "kowalski kowalskiego kowalskiemu kowalskim"),
        ("Anna [Kowalska]", "kowalska kowalskiej kowalską"),
        ("Anna [Nowak]", "nowak"),
        ("[lepiej]", "lepiej"),
    ],
)
def test_a_word_never_turns_into_another(text, forms):
    assert set(pl.paradigm(*analysis(text)).values()) == set(forms.split())


@pytest.mark.parametrize(
    "phrase",
    [
        "we Wrocławiu",
        "we Francji",
        "w Warszawie",
        "ze szkoły",
        "ze Szwecji",
        "z szefem",
        "ze mną",
        "z SLD",
        "przede wszystkim",
        "przed domem",
    ],
)
def test_prepositions_fit_the_next_word(phrase):
    word, following = phrase.split()
    short = word.removesuffix("e")
    assert pl.fit_to_next(short, following) == pl.fit_to_next(short + "e", following) == word


def test_any_string_comes_back():
    words = ["", " ", "a b", "\0", "\ud800", "a:b", "-", "ż" * 500, "İ", "мир", "🙂", "5-", "doń"]
    assert [pl.inflect(*pair) for pair in pl.analyse(words)] == [word.lower() for word in words]


def test_a_pickled_copy_agrees_from_several_threads():
    copy, words = pickle.loads(pickle.dumps(pl)), pl.split(pl.sample)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.analyse, [words] * 8)) == [pl.analyse(words)] * 8


def test_it_splits_and_stems_as_the_built_in_language():
    built_in, words = SnowballLanguage("pl"), pl.split(pl.sample.lower())
    assert (pl.revision, pl.folds, pl.word_pattern) == (built_in.revision, {}, built_in.word_pattern)
    assert list(map(pl.stem, words)) == list(map(built_in.stem, words))


def test_conformance():
    check_language("pl")
    check_encoding("lemma", language="pl")
