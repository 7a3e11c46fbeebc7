import pickle
import re

import pytest

import morphsum
from morphsum.encodings import Encoding, Piece
from morphsum.encodings.lemma import LemmaEncoding
from morphsum.errors import PluginError
from morphsum.languages import Analysis, Language
from morphsum.languages.russian import Russian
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
        ("Выступил Пётр Ёжиков", "Ежиков ушел"),
        ("Выступил Сергей Мороз", "Мороз ушел"),
    ],
)
def test_a_headline_is_read_as_the_next_sentence_of_its_article(article, headline):
    prep = morphsum.preprocessor("ru", "lemma")
    source = prep.encode(article)
    target = prep.encode_target(headline, source)
    assert target == prep.encode_target(headline, pickle.loads(pickle.dumps(source)))
    whole = prep.encode(f"{article} . {headline}")
    assert target.tokens == whole.tokens[-len(target) :]
    assert target.factors["grammemes"] == whole.factors["grammemes"][-len(target) :]


def test_a_headline_leaves_its_article_as_it_was():
    prep = morphsum.preprocessor("ru", "lemma")
    source = prep.encode("Суд идет")
    alone = prep.encode_target("Иванова ушла", source)
    prep.encode_target("Допросили Сергея Иванова", source)
    assert prep.encode_target("Иванова ушла", source) == alone


class Plain(LemmaEncoding):
    pass


def test_kept_choices_give_what_any_other_lemma_encoding_gets(corpus):
    russian = Russian("ru")
    kept, plain = WordEncoder(LemmaEncoding(russian)), WordEncoder(Plain(russian))
    texts = ["Сергея Иванова и ИВАНОВА ждут в Орле", "İzmir , ёлки и " + "а" * 600]
    for text in [*texts, *(russian.tidy(row["text"]) for row in corpus), *texts]:
        assert kept.encode(text, russian.split(text)) == plain.encode(text, russian.split(text))


def test_a_subclass_of_russian_is_read_by_its_own_analyse():
    class Copying(Russian):
        def analyse(self, words):
            return [Analysis(word.lower(), "UNKN,Fixd") for word in words]

    assert morphsum.preprocessor(Copying("ru"), "lemma").encode("Новые школы").tokens == ["новые", "школы"]


def test_a_word_pattern_may_come_from_re():
    class Spaces(Language):
        word_pattern = re.compile(r"\S+")

    assert Spaces("xx").split("a, b") == ["a,", "b"]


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
