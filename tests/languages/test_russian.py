import pytest

import morphsum
from morphsum.evaluation import first_sentence


@pytest.fixture(scope="module")
def ru():
    return morphsum.language("ru")


def _analysis(ru, text):
    """Of the word marked with an asterisk."""
    words = text.split()
    index = next(index for index, word in enumerate(words) if word.startswith("*"))
    return ru.analyse([word.lstrip("*") for word in words])[index]


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("лет", "год"),
        ("лучший", "лучший"),
        ("может", "мочь"),
        ("данным", "данные"),
        ("напряжённости", "напряженность"),
        ("людей", "человек"),
        ("страны-участницы", "страна-участница"),
        ("во", "во"),
    ],
)
def test_a_lemma_and_a_tag_give_back_the_very_word(ru, word, lemma):
    [analysis] = ru.analyse([word])
    assert analysis.lemma == lemma
    assert ru.inflect(*analysis) == ru.fold(word)


def test_a_tag_that_the_lemma_cannot_take_gives_none(ru):
    [(_, past)] = ru.analyse(["открыли"])
    assert ru.inflect("закрыть", past) == "закрыли"
    assert ru.inflect("мост", past) is None


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("*Рыжиков", {"рыжиков"}),
        ("в *Цинциннати", {"цинциннати"}),
        ("*РВСН", {"рвсн"}),
        ("*ВОЗ", {"воз"}),
        ("гол *Овечкина", {"овечкина"}),
        ("Анна *Шмидт", {"шмидт"}),
        ("*Быковскую", {"быковская", "быковской", "быковскую"}),
        ("Анна *Иванова", {"иванова", "ивановой", "иванову"}),
        ("заявила *Иванова", {"иванова", "ивановой", "иванову"}),
        ("у Сергея *Иванова", {"иванов", "иванова", "иванову", "ивановым", "иванове"}),
        ("Овечкин рад . Гол *Овечкина", {"овечкин", "овечкина", "овечкину", "овечкиным", "овечкине"}),
    ],
)
def test_a_name_keeps_its_gender_or_is_copied_as_it_is(ru, text, forms):
    assert set(ru.paradigm(*_analysis(ru, text)).values()) == forms


@pytest.mark.parametrize(
    ("text", "grammemes"),
    [
        ("в *Бразилии", {"loct"}),
        ("из *Бразилии", {"gent"}),
        ("к *новой школе", {"datv", "femn"}),
        ("новые *школы", {"plur"}),
        ("в *Тверской области", {"ADJF", "loct"}),
    ],
)
def test_context_settles_the_case(ru, text, grammemes):
    assert grammemes <= set(_analysis(ru, text).tag.split(","))


@pytest.mark.parametrize(
    "phrase",
    [
        "во второй",
        "в первой",
        "во Франции",
        "во Вьетнаме",
        "в Венгрии",
        "об итогах",
        "о Европе",
        "об МВД",
        "о МИДе",
        "обо мне",
        "об 11",
        "о 110",
        "со мной",
        "со студентами",
        "с судом",
        "со всеми",
        "ко второму",
        "к врачу",
        "передо мной",
    ],
)
def test_a_preposition_suits_the_next_word(ru, phrase):
    preposition, following = phrase.split()
    short = {"во": "в", "об": "о", "обо": "о", "со": "с", "ко": "к", "передо": "перед"}.get(
        preposition, preposition
    )
    assert ru.fit_to_next(short, following) == ru.fit_to_next(preposition, following) == preposition


@pytest.mark.parametrize(
    "marked",
    [
        "Мост открыт.|«Ехать можно!»|— Да?|15 машин проехали",
        "Школа им. А. С. Пушкина на ул. Мира и т. д. закрыта.|Цена — 3,5 млн руб. за метр.",
        "мост открыт .|ехать можно .",
    ],
)
def test_sentences(ru, marked):
    assert list(ru.sentences(marked.replace("|", " "))) == marked.split("|")


def test_the_baseline_is_never_a_dateline(ru):
    lead = "В городе открыли новый мост через реку."
    assert first_sentence(f"НИЖНИЙ НОВГОРОД, 1 дек — РИА Новости Спорт. Ура. {lead} Он длинный.", ru) == lead
