"""English."""

import regex

from morphsum.languages.base import Language, numerals

_ABBREVIATIONS = "mr mrs ms dr prof st mt gov sen rep gen lt col sgt capt rev jr sr vs jan feb aug sept oct"
_FUNCTION_WORDS = """a an the and or but nor if that than as of to in on at by for from with into onto amid
    against between during among its his their"""
_NUMERALS = """1 one first 2 two second twice 3 three third 4 four fourth 5 five fifth 6 six sixth 7 seven
    8 eight 9 nine 10 ten 11 eleven 12 twelve dozen dozens 20 twenty 30 thirty 40 forty 50 fifty
    100 hundred hundreds 1000 thousand thousands 1000000 million millions mln
    1000000000 billion billions bln"""


class English(Language):
    """English, with Snowball stems."""

    snowball = "english"
    # Gigaword writes every digit as "#".
    word_pattern = regex.compile(
        r"#++(?:[.,:]#+)*(?:-\w+)*|\b(?:\p{L}\.){2,}|" + Language.word_pattern.pattern
    )
    abbreviations = frozenset(_ABBREVIATIONS.split())
    function_words = frozenset(_FUNCTION_WORDS.split())
    numerals = numerals(_NUMERALS)
    negations = frozenset({"not", "never"})
    dateline = regex.compile(
        r"(?i)(?:[\p{L}.,' ]{2,40} )?\( ?(?:reuters|ap|afp|cnn|upi|bloomberg) ?\)(?: ?[—–-]+ ?|(?=\w))"
    )
    sample = "The U.S. Senate's committees generously voted on Tuesday, raising $3.5 billion for skies."
