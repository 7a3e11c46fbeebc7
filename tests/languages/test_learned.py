import gzip
import json
import pickle

import pytest

import morphsum
from morphsum.errors import DataError, ModelError, SettingsError
from morphsum.languages import Language
from morphsum.languages.learned import LearnedLanguage, new_language

NOM, LOC, ACC = (f"NOUN|Case={case}" for case in ("Nom", "Loc", "Acc"))
NOUNS = """
ev evde evi, el elde eli, dil dilde dili, yer yerde yeri, kol kolda kolu, yol yolda yolu, okul okulda okulu,
dal dalda dalı, kar karda karı, kitap kitapta kitabı, hesap hesapta hesabı, cevap cevapta cevabı
"""


def row(number, form, lemma="_", tag="_", head="_"):
    upos, _, features = tag.partition("|")
    return "\t".join([str(number), form, lemma, upos, "_", features or "_", str(head), "_", "_", "_"]) + "\n"


def treebank():
    sentences = [
        row("1-2", "evdeydi")
        + row(1, "evde", "ev", LOC)
        + row(2, "ydi", "i", "AUX")
        + row("2.1", "yok", "yok"),
        row(1, "ilkokulda", "ilk#okul", LOC) + row(2, "ön-yolda", "ön#yol", LOC) + row(3, "hmm"),
        row(1, "yolde", "yol", LOC) + row(2, "yolda", "yol", LOC) + row(3, "geldi", "gel", "VERB|Tense=Past"),
        row(1, "Ayla", "Ayla", "PROPN|NameType=Giv"),
        *(row(1, f"{name}'da", name, "PROPN|Case=Loc") for name in ("Ankara", "Bursa", "Adana")),
    ]
    for forms in map(str.split, NOUNS.split(",")):
        words = [row(n, forms[n - 2], forms[0], tag, 0) for n, tag in enumerate((NOM, LOC, ACC), 2)]
        sentences.append(row(1, "ve", "ve", "CCONJ", 2) + "".join(words) + row(5, "için", "için", "ADP", 4))
    return "".join(f"# sent_id = {number}\n{sentence}\n" for number, sentence in enumerate(sentences))


def learn(folder, content, name="toy.conllu"):
    (folder / name).write_bytes(content)
    report = new_language("xx", folder / name, folder / "out")
    return report, (folder / "out" / "language.json").read_bytes()


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    return learn(tmp_path_factory.mktemp("toy"), treebank().encode())


@pytest.fixture(scope="module")
def language(learned):
    return LearnedLanguage(learned[1], Language("xx"))


@pytest.mark.parametrize(
    ("word", "lemma", "tag"),
    [
        ("kitabı", "kitap", ACC),
        ("evdeydi", "ev", f"{LOC}+AUX"),
        ("ilkokulda", "ilkokul", LOC),
        ("ön-yolda", "ön-yol", LOC),
        ("yolde", "yol", f"{LOC}~2"),
        ("dolabı", "dolap", ACC),
        ("selde", "sel", LOC),
        ("konya'da", "konya", "PROPN|Case=Loc"),
        ("konya’da", "konya", "PROPN|Case=Loc’"),
        ("konya'daki", "konya", "X>'daki"),
        ("%", "%", "X"),
    ],
)
def test_a_word_is_analysed_and_given_back(language, word, lemma, tag):
    assert language.analyse([word]) == [(lemma, tag)]
    assert language.inflect(lemma, tag) == word


@pytest.mark.parametrize(
    ("lemma", "tag", "form"),
    [
        ("tel", LOC, "telde"),
        ("sal", LOC, "salda"),
        ("şarap", ACC, "şarabı"),
        ("tel", "NOUN|Case=Odd", None),
        ("tel", f"{LOC}~99", None),
    ],
)
def test_new_lemmas_follow_harmony_and_gradation(language, lemma, tag, form):
    assert language.inflect(lemma, tag) == form


def test_a_paradigm_holds_the_own_tag_and_plausible_ones(language):
    assert dict(language.paradigm("dil", LOC)) == {NOM: "dil", LOC: "dilde", ACC: "dili"}
    assert language.paradigm("yol", f"{LOC}~2")[f"{LOC}~2"] == "yolde"
    assert language.paradigm("konya", NOM)["PROPN|Case=Loc"] == "konya'da"
    assert dict(language.paradigm("%", "X")) == {"X": "%"}
    assert language.paradigm("dil", LOC).get("VERB|Tense=Past") is None


def test_any_string_is_accepted(language):
    odd = ["", " ", "'", "’", "’’", "a'’b", "~", "~2", "X>", "|+", "\0", "\ud800", "da" * 5000, "’" * 5000]
    assert len(language.analyse(odd)) == len(odd)
    for lemma in odd:
        for tag in [*odd, LOC]:
            assert isinstance(language.paradigm(lemma, tag)[tag], str)


def test_the_lemma_encoding_is_lossless(language):
    prep = morphsum.preprocessor(language, "lemma")
    text = "Konya'da dolabı ve kitabı, 3 yolde."
    encoded = prep.encode(text)
    assert list(encoded.tokens[:4]) == ["konya", "dolap", "ve", "kitap"]
    assert prep.decode(encoded) == text


def test_a_postposition_may_end_a_headline(language):
    assert language.function_words == {"ve"}


def test_names_are_told_by_their_features(language):
    tags = [tag for _, tag in language.analyse(["Ayla", "Bursa'da"])]
    assert list(map(language.is_personal_name, tags)) == [True, False]


def test_the_base_handles_text(learned, language):
    base = morphsum.language("ru")
    russian = LearnedLanguage(learned[1], base)
    assert (russian.normalize("ёж"), russian.stem("книги")) == ("еж", "книг")
    assert russian.fit_to_next("о", "этом") == "об"
    assert russian.function_words == base.function_words
    assert (russian.can("stem"), language.can("stem"), language.can("analyse")) == (True, False, True)


def test_the_state_travels(learned, language):
    copy = pickle.loads(pickle.dumps(language))
    assert (copy.name, copy.state(), LearnedLanguage.code_of(copy.state())) == ("xx", learned[1], "xx")
    assert copy.inflect("tel", LOC) == "telde"
    assert json.loads(copy.state())["treebanks"] == ["toy.conllu"]


def test_the_report_is_measured_on_held_out_sentences(learned):
    assert learned[0] == (5, 1, 1, 3, 1, 1)
    assert str(learned[0]).startswith("5 held-out words: lemma accuracy 100.0%, inflection accuracy 100.0%")


def test_one_sentence_is_learned_but_not_measured(tmp_path):
    report, state = learn(tmp_path, row(1, "evde", "ev", LOC).encode())
    assert "not measured" in str(report)
    assert LearnedLanguage(state, Language("xx")).inflect("ev", LOC) == "evde"


def test_a_compressed_file_from_windows_reads_the_same(tmp_path, learned):
    content = gzip.compress(treebank().strip().replace("\n", "\r\n").encode("utf-8-sig"))
    assert (
        json.loads(learn(tmp_path, content, "toy.conllu.gz")[1])["table"] == json.loads(learned[1])["table"]
    )


def test_several_treebanks_are_joined(tmp_path):
    for name in ("ev", "el"):
        (tmp_path / name).write_text(row(1, f"{name}de", name, LOC))
    new_language("xx", [tmp_path / "ev", str(tmp_path / "el")], tmp_path)
    table = json.loads((tmp_path / "language.json").read_bytes())["table"]
    assert table == [["elde", "el", LOC, 1], ["evde", "ev", LOC, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# text = ev\n1 ev ev NOUN\n", "line 2.*10 columns"),
        (row("one", "ev", "ev"), "line 1.*ID is 'one'"),
        (row(1, "ev", "ev", "3"), "line 1.*UPOS is '3'"),
        (row(1, "ev"), "no words with lemmas"),
        ("", "no words with lemmas"),
    ],
)
def test_a_bad_treebank_is_refused(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        learn(tmp_path, content.encode())
    assert not (tmp_path / "out").exists()


def test_bad_arguments_are_refused(tmp_path):
    with pytest.raises(SettingsError, match="not a language code"):
        new_language("a/b", "toy.conllu", tmp_path)
    with pytest.raises(DataError, match="no treebank"):
        new_language("xx", [], tmp_path)
    learn(tmp_path, treebank().encode())
    with pytest.raises(ModelError, match="already exists"):
        learn(tmp_path, treebank().encode())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "Upgrade"), ({"table": [["a", 1, "X", 1]]}, "damaged"), ({"code": None}, "damaged")],
)
def test_a_newer_or_damaged_file_is_refused(learned, change, message):
    with pytest.raises(ModelError, match=message):
        LearnedLanguage(json.dumps(json.loads(learned[1]) | change).encode(), Language("xx"))


@pytest.mark.parametrize("state", [b"", b"[]", b"{}", b'{"format": 1, "co', b"\xff"])
def test_a_file_that_is_no_language_is_refused(state):
    with pytest.raises(ModelError, match="damaged"):
        LearnedLanguage.code_of(state)
