import pytest

import morphsum
from morphsum.encodings import Encoding, Piece
from morphsum.errors import PluginError
from morphsum.preprocessing.words import WordEncoder


@pytest.mark.parametrize(
    ("article", "headline"),
    [
        ("Об этом рассказала Анна Иванова .", "Иванова ушла с поста"),
        ("Суд допросил Сергея Иванова . Иванова увезли", "Иванова арестовали"),
        ("Выступил Тимур Жмыхайлов , а не Анна", "Суд оправдал Жмыхайлова"),
        ("Жмыхабад стоит на реке", "В Жмыхабаде открыли мост"),
        ("Пришел Лев Толстой", "Льва Толстого издадут"),
        ("Он приехал в", "Новые школы Тверской области"),
        ("", "Иванова ушла"),
    ],
)
def test_a_headline_is_read_as_the_next_sentence_of_its_article(article, headline):
    prep = morphsum.preprocessor("ru", "lemma")
    target = prep.encode_target(headline, prep.encode(article))
    whole = prep.encode(f"{article} . {headline}")
    assert target.tokens == whole.tokens[-len(target) :]
    assert target.factors["grammemes"] == whole.factors["grammemes"][-len(target) :]


class Positions(Encoding):
    factors = ("position",)

    def encode(self, words):
        return [(Piece(word.lower(), (str(index),)),) for index, word in enumerate(words)]


def test_an_encoding_with_its_own_encode_sees_the_whole_article():
    encoded = WordEncoder(Positions(morphsum.language("en"))).encode("Go go", ["Go", "go"], ["a", "b"])
    assert (encoded.tokens, encoded.factors["position"]) == (["go", "go"], ["3", "4"])


def test_a_piece_with_undeclared_factors_is_refused():
    class Undeclared(Positions):
        factors = ()

    with pytest.raises(PluginError, match="Undeclared gave a piece of 'go' the factors"):
        WordEncoder(Undeclared(morphsum.language("en"))).encode("go", ["go"])
