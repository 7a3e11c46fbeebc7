import pymorphy3
import pytest

from morphsum.languages.automata import Automata
from morphsum.languages.compounds import Compounds
from morphsum.languages.pymorphy import Dictionary

KNOWN = "все всё елки стали я лучший подосиновиками ростове-на-дону"
GUESSED = """хрюкотали жмыхайлова бутявка квазиучеными псевдоантихрюкот суперъъъ неон побутявее наибутявейший
    ыелки ъъъъ ыть шмёлками
    интернет-проекта 25-летнего it-компании экс-мэра вице-бутявки по-хрюкотальски бутявка-то мета-ъъъъ
    роботов-пылесосов темно-хрюкотального п-образный 79-й ыть-ъъъъ хип-хоп-группы"""
COMPOUNDS = "страны-участницы врачом-терапевтом синего-зеленого бутявки-суперзвезды шел-брел регион-донор"


def test_reading_the_automata_gives_what_pymorphy_parses(corpus, monkeypatch):
    words = {word.strip(".,«»") for row in corpus for word in row["text"].lower().split()}
    words |= {start + word for word in words for start in ("ж", "анти")} | {word[::-1] for word in words}
    words |= {*KNOWN.split(), *GUESSED.split()}
    direct, parsed = Dictionary("ru", str), Dictionary("ru", str)
    monkeypatch.setattr(parsed, "_look_up", lambda word: [])
    assert {word: direct.readings(word) for word in words} == {word: parsed.readings(word) for word in words}


@pytest.mark.parametrize("word", ["хрюкотали", "25-летнего"])
def test_a_usual_word_is_guessed_at_without_pymorphy(word):
    parses, _, known = Automata(pymorphy3.MorphAnalyzer(result_type=None)).parse(word)
    assert (bool(parses), known) == (True, False)


@pytest.mark.parametrize("word", COMPOUNDS.split())
def test_compounds_have_the_lexemes_that_pymorphy_gives_them(word):
    morph = pymorphy3.MorphAnalyzer(result_type=None)
    compounds = Compounds(morph)
    found = [(parse, parts) for parse in morph.parse(word) if (parts := compounds.parts(parse))]
    assert found
    for parse, parts in found:
        assert compounds.lexeme(*parts) == [("", str(form[1]), form[0]) for form in morph.get_lexeme(parse)]
