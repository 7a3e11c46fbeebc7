import pymorphy3

from morphsum.languages.compounds import analyzer
from morphsum.languages.pymorphy import Dictionary


def test_reading_the_automata_gives_what_pymorphy_parses(corpus, monkeypatch):
    words = {word.strip(".,«»") for row in corpus for word in row["text"].lower().split()}
    words |= {"все", "всё", "елки", "стали", "я", "лучший", "подосиновиками", "ростове-на-дону", "хрюкотали"}
    direct, parsed = Dictionary("ru", str), Dictionary("ru", str)
    monkeypatch.setattr(parsed, "_look_up", lambda word: [])
    assert {word: direct.readings(word) for word in words} == {word: parsed.readings(word) for word in words}


def test_compounds_have_the_lexemes_that_pymorphy_gives_them():
    ours, theirs = analyzer("ru"), pymorphy3.MorphAnalyzer(result_type=None)
    for word in ("страны-участницы", "страны-союзницы", "врачом-терапевтом", "синего-зеленого"):
        lexemes = [
            [[form[:4] for form in morph.get_lexeme(parse)] for parse in morph.parse(word)]
            for morph in (ours, theirs)
        ]
        assert lexemes[0] == lexemes[1]
