import unicodedata

import pytest

import morphsum
from morphsum.preprocessing.cleaning import clean, locate


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ru", "<p>Мост&nbsp;открыт.</p><p>Ехать <b>мож</b>но.</p>", "Мост открыт. Ехать можно."),
        ("ru", "<div><script>let a = 1 < 2;</script><!-- x -->a < b, c > d</div>", "a < b, c > d"),
        ("ru", "&laquo;Зенит&raquo; &#8212; чемпион", "«Зенит» — чемпион"),
        ("ru", "Тег <unk> и </s>, a < b, R&D; AT&T", "Тег <unk> и </s>, a < b, R&D; AT&T"),
        ("ru", "МОСКВА, 1 дек — РИА Новости. Мост открыт.", "Мост открыт."),
        ("ru", "<p><strong>МОСКВА, 1 дек - РИА Новости.</strong> Мост открыт.</p>", "Мост открыт."),
        (
            "ru",
            "НИЖНИЙ НОВГОРОД, 12 мая – РИА Новости/Прайм, наш корреспондент. Мост открыт.",
            "Мост открыт.",
        ),
        ("ru", "МОСКВА, 1 декабря. /ТАСС/. Мост открыт.", "Мост открыт."),
        ("ru", "Москва. 1 декабря. INTERFAX.RU - Мост открыт.", "Мост открыт."),
        ("ru", "тверь , 11 мая . - риа новости . мост открыт .", "мост открыт ."),
        (
            "ru",
            "В среду, 1 декабря — в день города. Мост открыт.",
            "В среду, 1 декабря — в день города. Мост открыт.",
        ),
        (
            "ru",
            "В среду, 1 декабря, ТАСС сообщил о мосте. Он открыт.",
            "В среду, 1 декабря, ТАСС сообщил о мосте. Он открыт.",
        ),
        ("en", "LONDON (Reuters) - The bridge is open.", "The bridge is open."),
        ("en", "The Associated Press (AP) said so.", "The Associated Press (AP) said so."),
    ],
)
def test_markup_and_datelines_go_and_text_stays(language, text, expected):
    assert clean(text, morphsum.language(language)) == expected


def test_words_are_found_in_the_text_as_it_was_given():
    ru = morphsum.language("ru")
    first = unicodedata.normalize("NFD", "Но\u0301вый")
    text = f'<p class="мост">МОСКВА, 1 дек — РИА Новости.\r\n{first}&nbsp;&laquo;мо\u00adст&raquo;</p>'
    spans = locate(ru.split(clean(text, ru)), text, ru)
    assert [text[start:end] for start, end in spans] == [first, "&laquo;", "мо\u00adст", "&raquo;"]
