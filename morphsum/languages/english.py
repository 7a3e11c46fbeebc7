"""English."""

import regex

from morphsum.languages.base import Language


class English(Language):
    """English, with Snowball stems."""

    snowball = "english"
    # Gigaword writes every digit as "#".
    word_pattern = regex.compile(
        r"#++(?:[.,:]#+)*(?:-\w+)*|\b(?:\p{L}\.){2,}|" + Language.word_pattern.pattern
    )
    abbreviations = frozenset(
        ["mr", "mrs", "ms", "dr", "prof", "st", "mt", "gov", "sen", "rep", "gen", "lt", "col", "sgt", "capt", "rev", "jr", "sr", "vs", "jan", "feb", "aug", "sept", "oct", "nov", "dec"]
    )
    function_words = frozenset(
        ["a", "an", "the", "and", "or", "but", "nor", "if", "that", "than", "as", "of", "to", "in", "on", "at", "by", "for", "from", "with", "into", "onto", "amid", "against", "between", "during", "among", "its", "his", "their"]
    )
    dateline = regex.compile(
        r"(?i)(?:[\p{L}.,' ]{2,40} )?\( ?(?:reuters|ap|afp|cnn|upi|bloomberg) ?\)(?: ?[—–-]+ ?|(?=\w))"
    )
    sample = "The U.S. Senate's committees generously voted on Tuesday, raising $3.5 billion for skies."
