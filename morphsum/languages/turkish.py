"""Turkish."""

from collections.abc import Mapping

from morphsum.languages.base import Language, numerals

_NUMERALS = """2 iki 3 üç 4 dört 5 beş 7 yedi 8 sekiz 9 dokuz 10 on 20 yirmi 30 otuz 40 kırk 50 elli
    1000 bin 1000000 milyon 1000000000 milyar"""


class Turkish(Language):
    """Turkish, with dotted and dotless i, suffixes after an apostrophe, and Snowball stems."""

    snowball = "turkish"
    folds: Mapping[str, str] = {"’": "'"}
    abbreviations = frozenset({"dr", "prof", "doç", "yrd", "av", "op", "uzm", "org", "cad", "mah", "sok"})
    function_words = frozenset({"ve", "veya", "ile", "ama", "fakat", "çünkü", "bir", "bu", "en", "her"})
    numerals = numerals(_NUMERALS)
    sample = "İSTANBUL ve Isparta'daki okullar, ABD'nin kitabını 3,5 liraya Ankara’da sattı."

    def lower(self, text: str) -> str:
        return text.replace("İ", "i").replace("I", "ı").lower()

    def upper(self, text: str) -> str:
        return text.replace("i", "İ").upper()

    def stem(self, word: str) -> str:
        """Whatever follows an apostrophe is a suffix, so "Ankara'da" has the stem of "Ankara"."""
        return super().stem(word.partition("'")[0])
