import pickle
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

import morphsum
from morphsum.errors import DataError, ModelError, SettingsError


@pytest.fixture(scope="module")
def texts(corpus):
    return [row["text"] for row in corpus]


def test_the_bundled_model_keeps_its_recorded_output(articles):
    headline = morphsum.pipeline(device="cpu", precision="fp32")
    assert headline.model.preprocessor.encoding_name == "lemma"
    assert headline(articles) == [
        "Власти Твери построят новый пешеходный мост через Волгу к осени 2030 года",
        "Астрономы открыли новую комету в октябре",
        "В Ярославле открылась первая круглосуточная библиотека",
    ]


def test_any_iterable_gives_a_list_in_order(headline, articles):
    expected = [headline(article) for article in articles]
    assert len(set(expected)) == len(articles)
    assert all(text[0].isupper() for text in expected)
    assert headline(iter(articles * 200)) == expected * 200
    assert headline([]) == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace("о", "о\u0301"),
        lambda text: text.replace("ро", "р\u00adо").replace(" в ", " в\u00a0"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\ufeff" + text.replace(". ", ".\r\n"),
        lambda text: "<p>" + text.replace(" в ", " в&nbsp;").replace(". ", ".</p><p>") + "</p>",
        lambda text: "МОСКВА, 1 дек — РИА Новости. " + text,
    ],
    ids=["stress", "soft-hyphens", "nfd", "crlf", "html", "dateline"],
)
def test_a_spoiled_article_gets_the_headline_of_the_clean_one(headline, articles, spoil):
    assert headline(map(spoil, articles)) == headline(articles)


@pytest.mark.parametrize("limit", [2, 3, 5])
def test_the_length_limit_leaves_a_finished_phrase(headline, texts, limit):
    for text in headline(texts, max_words=limit):
        words = headline.model.preprocessor.language.split(text.lower())
        assert 1 <= sum(word[0].isalnum() for word in words) <= limit
        assert words[-1] not in {"в", "на", "с", "о", "для", "из-за", "и", "не", ",", ":", "—"}
        assert (text.count("«"), text.count('"') % 2) == (text.count("»"), 0)


@pytest.mark.parametrize("limit", [25, 50])
def test_max_chars_gives_phrases_that_fit(headline, texts, limit):
    function_words = headline.model.preprocessor.language.function_words
    outputs = headline(texts, max_chars=limit)
    assert limit - 2 <= max(map(len, outputs)) <= limit
    assert not function_words & {text.split()[-1] for text in outputs}
    assert all(len(candidate.text) <= limit for candidate in headline.candidates(texts[0], max_chars=limit))


def test_a_limit_that_cannot_be_met_says_so(headline):
    with pytest.raises(DataError, match="no headline of at most 2 characters"):
        headline("Открылась круглосуточная библиотека", max_chars=2)


def test_min_words(headline, texts):
    assert min(len(text.split()) for text in headline(texts[:30], min_words=11)) >= 11


def test_no_lemma_repeats_and_no_number_is_made_up(headline, texts):
    ru = morphsum.language("ru")
    for article, text in zip(texts, headline(texts), strict=True):
        lemmas = [lemma for lemma, _ in ru.analyse(ru.split(text)) if len(lemma) > 5]
        assert len(lemmas) == len(set(lemmas))
        assert set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", article))


@pytest.mark.parametrize("article", ["Мост", "Мост открыт", "В городе открыли новый мост."])
def test_a_few_words_are_not_padded_out_with_fiction(headline, article):
    assert {word.origin for word in headline.candidates(article, n=1)[0].words} <= {"copied", "inflected"}


def test_no_quotation_is_made_up(headline, articles):
    outputs = [c.text for article in articles for c in headline.candidates(re.sub("[«»]", "", article), n=30)]
    assert not re.search('[«»"]', " ".join(outputs))


def test_candidates_say_where_each_word_came_from(headline, articles):
    origins = set()
    for article in articles:
        marked_up = f"<p>{article}</p>"
        candidates = headline.candidates(marked_up, n=12)
        assert candidates[0].text == headline(article)
        assert len({candidate.text for candidate in candidates}) == 12
        assert [c.score for c in candidates] == sorted((c.score for c in candidates), reverse=True)
        for word in (word for candidate in candidates for word in candidate.words):
            origins.add(word.origin)
            source = word.span and marked_up[slice(*word.span)].lower()
            assert (source is None) == (word.origin == "generated")
            assert (source == word.text.lower()) == (word.origin == "copied")
    assert origins == {"copied", "inflected", "generated"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (" \n", "is empty"),
        ("<p>12 …</p>", "has no words"),
        (None, "is NoneType, not text"),
        ("The bridge over the river has opened.", "is in Latin script, and the model reads Cyrillic"),
    ],
)
def test_an_unusable_article_is_named_or_skipped(headline, articles, bad, cause):
    with pytest.raises(DataError, match=f"index 1 {cause}"):
        headline([articles[0], bad])
    assert headline([bad, articles[0]], on_error="skip") == [None, headline(articles[0])]


def test_wrong_options_name_the_cause(headline, tmp_path):
    with pytest.raises(SettingsError, match="Did you mean 'beam'"):
        headline("Мост открыт", beams=2)
    with pytest.raises(SettingsError, match="more than max_words"):
        headline("Мост открыт", min_words=9, max_words=3)
    with pytest.raises(SettingsError, match="device"):
        morphsum.pipeline(device="abacus")
    with pytest.raises(ModelError, match=r"has no config\.json"):
        morphsum.pipeline(tmp_path)


def test_a_pipeline_can_be_pickled_and_shared_by_threads(headline, texts):
    expected = headline(texts[:12])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pickle.loads(pickle.dumps(headline)), texts[:12])) == expected
