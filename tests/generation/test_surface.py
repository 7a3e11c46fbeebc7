import pytest

import morphsum
from morphsum.generation.surface import Surface, join


def _write(article, output, encoding="lemma", **factors):
    """Write out the pieces of `output`, as if the model had chosen them for `article`."""
    prep = morphsum.preprocessor("ru", encoding).fit([article])
    pieces = prep.encode_target(output, prep.encode(article))
    pieces.factors.update(factors)
    return Surface(prep, prep.encode(article), cased=True).write(pieces, [-1] * len(pieces))


@pytest.mark.parametrize("encoding", ["word", "bpe", "unigram", "wordpiece", "stem", "lemma"])
@pytest.mark.parametrize(
    ("article", "output", "expected"),
    [
        (
            "Глава МВД купил iPhone и Ту-154",
            "глава мвд купил iphone и ту-154",
            "Глава МВД купил iPhone и Ту-154",
        ),
        ("Тут Пётр боится напряженности", "петр боится напряжённости", "Пётр боится напряженности"),
        ("Мост открыли. Власти рады", "мост открыли власти", "Мост открыли власти"),
        ("Мост открыли. — Власти рады", "мост открыли власти", "Мост открыли власти"),
        ("Рейс Москва — Орёл отменён", "закрыт орёл", "Закрыт Орёл"),
        ("iPhone подорожал", "iphone подорожал", "iPhone подорожал"),
        ("Школа и итоги", "в второй школе о итогах с мной", "Во второй школе об итогах со мной"),
        ("Комиссия во главе с мэром", "комиссия во главе", "Комиссия во главе"),
        ("Вышел закон «Об отходах»", "спор об отходах", "Спор об отходах"),
        ("Матч «Зенита»", "матч «зенита", "Матч «Зенита»"),
    ],
)
def test_words_read_as_in_the_article(encoding, article, output, expected):
    assert join(_write(article, output, encoding)) == expected


@pytest.mark.parametrize(
    ("article", "output", "expected"),
    [
        ("Пожар в Ростове-на-Дону и Нью-Йорке", "и ростов-на-дону и нью-йорк", "И Ростов-на-Дону и Нью-Йорк"),
        ("Помог Пётр", "про петра", "Про Петра"),
        ("Помогли учёные", "помощь ученых", "Помощь учёных"),
        ("Помогли ученые", "помощь учёных", "Помощь ученых"),
    ],
)
def test_an_inflected_word_keeps_its_capitals_and_spelling(article, output, expected):
    words = _write(article, output)
    assert join(words) == expected
    assert words[-1].origin == "inflected"


def test_a_word_after_a_subheading_loses_its_capital_if_the_article_also_has_it_without():
    assert join(_write("Итоги дня Матчи шли долго. Игроки хвалят матч", "про матчи")) == "Про матчи"


def test_an_impossible_tag_gives_the_form_in_the_article_or_else_the_lemma():
    words = _write("Нет мостов", "мост школы", grammemes=["VERB,plur,past"] * 2)
    assert [(word.text, word.origin) for word in words] == [("Мостов", "copied"), ("школа", "generated")]


@pytest.mark.parametrize(("article", "expected"), [("Рост 3 из 5", "Рост 3, 5"), ("Рост f3,5", "Рост f3,5")])
def test_two_numbers_are_never_run_together(article, expected):
    output = f"рост {expected.split()[1][:2].strip(',')} , 5"
    assert join(_write(article, output, spacing=["spaced"] * 2 + ["attached"] * 2)) == expected


def test_two_words_are_never_run_together():
    assert join(_write("Мост открыт", "мост открыт!", spacing=["attached"] * 3)) == "Мост открыт!"
