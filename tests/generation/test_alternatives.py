import pytest

import morphsum
from morphsum.errors import DataError


@pytest.fixture(scope="module")
def exact():
    return morphsum.pipeline(device="cpu", precision="fp32")


def test_candidates_differ_in_their_content_words(exact, corpus):
    function_words = exact.model.preprocessor.language.function_words
    for row in corpus[:8]:
        candidates = exact.candidates(row["text"])
        bags = {
            frozenset(w.lemma for w in c.words if w.text[0].isalnum()) - function_words for c in candidates
        }
        assert len(bags) == 5


def test_a_candidate_has_the_score_of_its_text(exact, articles):
    for article in articles:
        candidates = exact.candidates(article)
        scores = exact.score(article, [candidate.text for candidate in candidates])
        assert scores == pytest.approx([candidate.score for candidate in candidates], abs=1e-4)
        assert exact.score(article, candidates[1].text) == pytest.approx(scores[1], abs=1e-4)


@pytest.mark.parametrize(
    "worse",
    [
        "В Твери построят мостом через Волга",
        "Волгу через мост построят Твери в",
        "В Ярославле открылась библиотека",
        "Квазимодо жирафит трамбулу",
    ],
)
def test_a_person_s_good_headline_scores_above_a_bad_one(exact, articles, worse):
    assert exact.score(articles[0], "В Твери построят мост через Волгу") > exact.score(articles[0], worse) + 1


@pytest.mark.parametrize("bad", ["", " ?", None, "я" * 10_001], ids=["empty", "signs", "none", "long"])
def test_only_text_can_be_scored(exact, articles, bad):
    with pytest.raises(DataError, match="must be text with words"):
        exact.score(articles[0], bad)


def test_a_copied_word_attends_to_its_source(exact, articles):
    [candidate] = exact.candidates(articles[0], n=1)
    for word in candidate.words:
        assert sum(word.attention) == pytest.approx(1, abs=1e-3)
    [volga] = (word for word in candidate.words if word.lemma == "волга")
    assert candidate.article.spans[volga.attention.index(max(volga.attention))] == volga.span
    assert volga.grammemes.endswith("accs")


@pytest.mark.parametrize("encoding", ["word", "stem", "bpe"])
def test_every_encoding_gives_lemmas_scores_and_origins(train, corpus, encoding):
    pipe, text = train(encoding=encoding, max_steps=60), corpus[0]["text"]
    for candidate in pipe.candidates(text, n=3):
        assert pipe.score(text, candidate.text) == pytest.approx(candidate.score, abs=1e-4)
        assert "".join((" ", "")[w.attached] + w.text for w in candidate.words).strip() == candidate.text
        assert all(
            word.lemma and (word.span is None) == (word.origin == "generated") for word in candidate.words
        )
