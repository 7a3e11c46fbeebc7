import pickle

import pytest

import morphsum
from morphsum.errors import DataError, SettingsError

RU = morphsum.language("ru")


def _lemmas(text):
    return [lemma for lemma, _ in RU.analyse(RU.split(RU.normalize(text)))]


@pytest.fixture(scope="module")
def bridge(articles):
    return articles[0]


@pytest.fixture(scope="module", params=["lemma", "stem", "word", "bpe"])
def pipe(request, train):
    options = {"bpe": {"size": 600}} if request.param == "bpe" else {}
    return train(encoding=request.param, options=options, max_steps=120)


@pytest.mark.parametrize(
    ("include", "lemmas"),
    [
        ("мэром", ["мэр"]),
        ("МЭР", ["мэр"]),
        (["метр", "среда"], ["метр", "среда"]),
        ("метр, среда", ["метр", "среда"]),
        ("подрядчик", ["подрядчик"]),
        ("жираф", ["жираф"]),
        ("Роналду", ["роналду"]),
        ("1,8", ["1,8"]),
    ],
)
def test_included_words_are_there_in_some_form(headline, bridge, include, lemmas):
    assert set(lemmas) <= set(_lemmas(headline(bridge, include=include)))


def test_an_included_phrase_stays_together_and_is_inflected(headline, bridge):
    text = headline(bridge, include="градостроительный совет", max_chars=50)
    assert "градостроительный совет" in " ".join(_lemmas(text))
    assert len(text) <= 50


def test_an_included_word_is_traced_to_the_unread_part_or_to_nowhere(headline, bridge):
    [candidate] = headline.candidates(bridge, n=1, include=["подрядчик", "жираф"])
    words = {word.lemma: word for word in candidate.words}
    assert bridge[slice(*words["подрядчик"].span)] == "Подрядчика"
    assert (words["жираф"].span, words["жираф"].origin) == (None, "generated")
    assert all(len(word.attention) == len(candidate.article.spans) for word in candidate.words)


def test_excluded_words_are_absent_in_every_form(headline, bridge):
    assert {"мост", "тверь"} <= set(_lemmas(headline(bridge)))
    for candidate in headline.candidates(bridge, exclude=["мостами", "Тверь"]):
        assert {"мост", "тверь"}.isdisjoint(_lemmas(candidate.text))


def test_an_excluded_phrase_leaves_its_words_free(headline, bridge):
    text = headline(bridge, exclude="пешеходный мост")
    assert "мост" in text
    assert "пешеходный мост" not in text


@pytest.mark.parametrize(
    "prefix", ["В Твери", "в твери", "Квазимодо:", "СРОЧНО! Мэр в", "Ёлки и «мост", "В 1999"]
)
def test_a_prefix_is_continued_as_it_was_typed(headline, bridge, prefix):
    text = headline(bridge, prefix=prefix)
    assert text.startswith(prefix)
    assert len(text.split()) >= 6
    assert text.count("«") == text.count("»")


def test_the_controls_work_under_every_encoding(pipe, corpus):
    stem = RU.stem
    for row in corpus[:6]:
        text, own = row["text"], pipe(row["text"])
        wanted, unwanted = max(RU.split(text)[5:20], key=len), max(RU.split(own), key=len)
        assert stem(RU.fold(wanted.lower()))[:5] in RU.fold(pipe(text, include=wanted).lower())
        assert _lemmas(unwanted)[0] not in _lemmas(pipe(text, exclude=_lemmas(unwanted)[0]))
        assert pipe(text, prefix="Вчера жираф").startswith(("Вчера жираф ", "Вчера жираф,", "Вчера жираф:"))


def test_an_article_gets_the_same_controlled_headline_in_any_company(pipe, corpus):
    texts, controls = (
        [row["text"] for row in corpus[:8]],
        {"include": "город", "exclude": "новый", "prefix": "В"},
    )
    assert pipe(texts, **controls) == [pipe(text, **controls) for text in texts]


@pytest.mark.parametrize(
    ("controls", "cause"),
    [
        ({"include": "мост", "exclude": "мостом"}, "'мост' is asked for, and 'мостом' is excluded"),
        ({"prefix": "Новый мост", "exclude": "мост"}, "is excluded"),
        ({"prefix": "Очень длинное начало", "max_chars": 10}, "prefix has 20 characters"),
        ({"prefix": "Раз два три", "max_words": 2}, "has 3 words"),
        ({"include": "?!"}, "is not one"),
        ({"include": [7]}, "must be a word or a list of words"),
        ({"include": list("абвгдежзиклмнопрс")}, "at most 16"),
    ],
)
def test_controls_that_contradict_each_other_are_refused(headline, bridge, controls, cause):
    with pytest.raises(SettingsError, match=cause):
        headline(bridge, **controls)


@pytest.mark.parametrize(
    ("controls", "cause"),
    [
        (
            {"include": "градостроительный", "max_chars": 12},
            "at most 12 characters, with 'градостроительный'",
        ),
        ({"include": ["мост", "сад", "мэр"], "max_words": 2}, "in 2 words"),
        ({"min_words": 12, "max_chars": 25}, "at least 12 words"),
    ],
)
def test_a_request_that_an_article_cannot_meet_says_so(headline, bridge, controls, cause):
    for call in (headline, headline.candidates):
        with pytest.raises(DataError, match=cause):
            call(bridge, **controls)
    assert headline([bridge], on_error="skip", **controls) == [None]


def test_only_the_model_s_own_min_words_gives_way_to_a_short_article(headline):
    assert headline("Мост открыт")
    firm = pickle.loads(pickle.dumps(morphsum.pipeline(device="cpu", min_words=6)))
    with pytest.raises(DataError, match="at least 6 words"):
        firm("Мост открыт")


def test_controls_are_saved_with_the_model(bridge, tmp_path):
    morphsum.pipeline(device="cpu", exclude={"мост", "Волга"}).save_pretrained(tmp_path)
    loaded = morphsum.pipeline(tmp_path, device="cpu")
    assert "мост" not in loaded(bridge)
    assert "мост" in loaded(bridge, exclude=None)
