import pytest

import morphsum
from morphsum.errors import DataError, SettingsError
from morphsum.generation.headliner import _batches
from morphsum.generation.requests import Request
from morphsum.limits import LONGEST_ARTICLE, LONGEST_SPLIT_WORD, LONGEST_WORD


def test_an_article_or_a_word_over_its_limit_is_refused(headline, articles):
    with pytest.raises(DataError, match="has 10,000,001 characters, and the limit is 10,000,000"):
        headline("я" * (LONGEST_ARTICLE + 1))
    blob = "я" * (LONGEST_WORD + 1)
    with pytest.raises(DataError, match="10,001 characters with no space"):
        headline(f"{blob} {articles[0]}")
    assert headline(f"{articles[0]} {blob}") == headline(articles[0])


def test_a_search_over_its_limits_is_refused(headline, articles):
    with pytest.raises(SettingsError, match="beam must be from 1 to 256"):
        headline(articles[0], beam=257)
    with pytest.raises(SettingsError, match="from 1 to 64"):
        headline.candidates(articles[0], n=65)


def test_a_huge_word_is_one_token_so_it_cannot_blow_a_batch_up(articles):
    prep, word = morphsum.preprocessor("ru", "bpe").fit(articles), "ёж" * LONGEST_SPLIT_WORD
    assert len(prep.encode(word)) == 1
    assert prep.decode(prep.encode(word)) == prep.normalize(word)


def test_a_long_article_is_searched_in_a_smaller_batch():
    requests = [Request([0] * length, []) for length in [80] * 10 + [5000] * 2]
    assert list(map(len, _batches(requests, 8))) == [8, 2, 1, 1]
