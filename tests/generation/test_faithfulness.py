import re

import pytest

import morphsum
from morphsum.generation.faithfulness import Faithfulness
from morphsum.generation.inflections import Inflections
from morphsum.generation.surface import Surface


def _wrong(article, headline, encoding):
    """The words at fault, and the article's words that should stand there."""
    prep = morphsum.preprocessor("ru", encoding).fit([article])
    source = prep.encode(article)
    pieces = prep.encode_target(headline, source)
    words = Surface(prep, source, cased=True).write(pieces, [-1] * len(pieces))
    faults = Faithfulness(prep.language, Inflections(prep), cased=True).faults(words, source.words, given=0)
    return [
        (" ".join(words[i].text for i in fault.words), " ".join(source.words[i] for i in fault.whole or ()))
        for fault in faults
    ]


@pytest.mark.parametrize("encoding", ["lemma", "stem", "word", "bpe"])
@pytest.mark.parametrize(
    ("article", "headline", "wrong"),
    [
        ("Погибли 12 человек", "Погибли 12", []),
        ("Погибли 12 человек", "Погибли 13 человек", [("13", "")]),
        ("Погибли два человека", "Погибли трое", [("трое", "")]),
        ("Погибли 2 человека", "Погибли двое", []),
        ("Спасли семью из Твери", "Спасли семью", []),
        ("Задержан 25-летний мужчина", "Задержан мужчина 25 лет", []),
        ("Украли 15 000 рублей", "Украли 15 рублей", [("15", "15 000")]),
        ("Украли 5 миллионов рублей", "Украли 5 рублей", [("5", "5 миллионов")]),
        ("Украли 5 миллионов рублей", "Украли 5 млн рублей", []),
        ("Украли 5 миллионов рублей", "Украли 5 млрд рублей", [("5 млрд", "5 миллионов")]),
        ("Форвард забил гол", "Гол забил Роналду", [("Роналду", "")]),
        ("Президент подписал указ", "Путин подписал указ", [("Путин", "")]),
        ("Указ Владимира Путина вышел", "Вышел указ Путина", []),
        ("Президент подписал указ", "В России подписали указ", []),
        ("Мэр не подписал указ", "Мэр подписал указ", [("подписал", "не подписал")]),
        ("Мэр не подписал указ", "Власти подписали указ", [("подписали", "не подписал")]),
        ("Мэр не подписал указ", "Указ не подписали", []),
        ("Мэр не стал подписывать указ", "Мэр подписывает указ", [("подписывает", "не стал подписывать")]),
        ("Мэр не подписывает указ", "Мэр не будет подписывать указ", []),
        ("Мэр подписал указ", "Мэр не подписал указ", [("не подписал", "")]),
    ],
)
def test_what_the_article_does_not_say_is_found(encoding, article, headline, wrong):
    assert _wrong(article, headline, encoding) == wrong


def test_an_included_verb_brings_its_negation(headline):
    article = "Мэр Твери рассказал о новом мосте через Волгу. Старую переправу власти не снесут до осени."
    for controls in ({"include": "снести", "max_words": 3}, {"include": "снести переправу"}):
        assert "не снес" in headline(article, **controls).lower()
    assert "не снес" not in headline(article, include="снести", max_words=3, faithful=False).lower()


def test_a_model_that_cannot_copy_still_writes_no_foreign_number(train):
    rows = [{"text": f"В городе открыли мост номер {n}", "title": "Открыт мост 77 дня"} for n in range(60)]
    pipe = train(rows, copy=False, max_steps=60, valid=rows[:3])
    assert "77" in pipe(rows[5]["text"], faithful=False)
    assert not re.search(r"\d", pipe(rows[5]["text"]))
