import pytest

import morphsum
from morphsum.generation.surface import Surface, join
from morphsum.languages import SnowballLanguage
from morphsum.languages.snowball import ALGORITHMS


@pytest.mark.parametrize("code", ALGORITHMS)
def test_every_snowball_language_is_registered_and_stems(code):
    prep = morphsum.preprocessor(code, "stem")
    assert prep.decode(prep.encode("Taloissa книгами 12")) == "Taloissa книгами 12"


@pytest.mark.parametrize(
    ("code", "word", "stem"),
    [("fi", "taloissa", "talo"), ("uk", "книгами", "книг"), ("de", "häuser", "haus")],
)
def test_stems(code, word, stem):
    assert SnowballLanguage(code).stem(word) == stem


def test_turkish_casing():
    prep = morphsum.preprocessor("tr", "word")
    encoded = prep.encode("İSTANBUL ISPARTA Ankara'da İzmir’e")
    assert encoded.tokens == ["istanbul", "ısparta", "ankara'da", "izmir'e"]
    assert prep.decode(encoded) == "İSTANBUL ISPARTA Ankara'da İzmir'e"


@pytest.mark.parametrize("text", ["kitap kitabı", "Ankara Ankara'da", "ABD ABD'nin"])
def test_turkish_forms_share_a_stem_and_come_back(text):
    prep = morphsum.preprocessor("tr", "stem")
    encoded = prep.encode(text)
    assert len({encoded.tokens[start] for start, _ in encoded.word_ranges()}) == 1
    assert prep.decode(encoded) == text


def test_a_suffix_added_to_a_turkish_acronym_stays_in_lower_case():
    prep = morphsum.preprocessor("tr", "stem")
    output = prep.encode("abd'nin kararı")
    assert (
        join(Surface(prep, prep.encode("Dün ABD karar verdi"), True).write(output, [-1] * 4))
        == "ABD'nin kararı"
    )
