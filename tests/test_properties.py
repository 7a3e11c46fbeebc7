import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import morphsum
from morphsum.errors import DataError
from morphsum.preprocessing.cleaning import locate

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
WORDS = "МВД iPhone Ростове-на-Дону Пётр лет мост открыли не 3,5% 15 000 İstanbul'da ß ǅ « » \" ( ) . , —"
MARKUP = "<p> </p> <b> &nbsp; &amp; <!-- \u0301 \u00ad \u200d и\u0306 \r\n \u00a0"
AWKWARD = f"{WORDS} {MARKUP}".split(" ")
PARTS = st.one_of(st.text(max_size=5), st.sampled_from(AWKWARD), st.just(" "), st.just(" "))
TEXTS = st.lists(PARTS, max_size=30).map("".join)


@pytest.fixture(scope="module")
def exact():
    return morphsum.pipeline(device="cpu", precision="fp32")


@pytest.fixture(
    scope="module",
    params=[
        *(("ru", name) for name in ("word", "bpe", "wordpiece", "unigram", "stem", "lemma")),
        ("tr", "stem"),
    ],
    ids="-".join,
)
def prep(request, corpus):
    return morphsum.preprocessor(*request.param).fit(row["text"] for row in corpus[:30])


@SEEDED
@given(TEXTS)
def test_any_text_comes_back_normalised(prep, text):
    assert prep.decode(prep.encode(text)) == prep.normalize(text)


@settings(SEEDED, max_examples=300)
@given(st.sampled_from(["", "МОСКВА, 1 дек — РИА Новости. "]), TEXTS)
def test_every_word_is_found_in_order_in_the_text_as_it_was_given(exact, dateline, text):
    prep, text = exact.model.preprocessor, dateline + text
    words = prep.encode_batch([prep.clean(text)])[0].words
    spans = locate(words, text, prep.language)
    assert spans == sorted(spans)
    for word, (start, end) in zip(words, spans, strict=True):
        assert 0 <= start < end <= len(text)
        if word.isalnum() and not {"<", "&"} & set(text):
            assert word in prep.language.tidy(text[start:end])


@settings(SEEDED, max_examples=15)
@given(st.lists(st.tuples(TEXTS, st.integers(0, 119), st.integers(0, 400)), min_size=2, max_size=4))
def test_an_article_gets_the_same_result_in_any_batch(exact, corpus, recipes):
    texts = [noise + corpus[row]["text"][:length] for noise, row, length in recipes]
    assert exact(texts, on_error="skip") == [exact([text], on_error="skip")[0] for text in texts]


@settings(SEEDED, max_examples=40)
@given(TEXTS, TEXTS)
def test_any_article_and_prefix_give_traceable_candidates_or_a_reason(exact, noise, prefix):
    article = f"В Твери открыли {noise} новый мост через Волгу"
    try:
        [candidate] = exact.candidates(article, n=1, prefix=prefix, max_words=60)
    except DataError as error:
        assert str(error).startswith("The article")  # noqa: PT017
        return
    assert candidate.text.startswith(exact.model.preprocessor.language.tidy(prefix))
    assert all(word.span is None or word.span in candidate.article.spans for word in candidate.words)
