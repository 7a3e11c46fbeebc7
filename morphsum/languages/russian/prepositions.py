"""The cases that prepositions govern, and the variants that they take before certain sounds."""

import regex

_GOVERNS = {
    "gent gen2": "без безо для до из изо из-за из-под от ото у около возле после против среди вокруг вместо "
    "кроме ради вне внутри вдоль близ мимо насчет накануне свыше",
    "accs acc2": "про через сквозь",
    "ablt": "над надо перед передо между",
    "loct": "при",
    "accs acc2 loct loc2": "в во на о об обо",
    "accs ablt": "за под подо",
    "gent gen2 ablt": "с со",
    "datv": "к ко по вопреки благодаря согласно",
}
GOVERNED_CASES = {
    word: frozenset(cases.split()) for cases, words in _GOVERNS.items() for word in words.split()
}

_CONSONANT = "[бвгджзклмнпрстфхцчшщ]"
_ME = r"мн(?:е|ой|ою)$"
#: For each preposition, its long variants with the words that they stand before. Acronyms stay in capitals.
_VARIANTS = {
    "в": {
        "во": rf"[вф]ь?{_CONSONANT}|{_ME}|мног|множеств|льв|льд|рту$|ржи$|сне$|двор|главе$|имя$|благо$|избеж"
    },
    "с": {
        "со": rf"[сзшж]{_CONSONANT}|щ|{_ME}|мног|множеств|вс[ея]|втор|врем|взлом|льв|льд|дн[яе]м?$|ста$|рта$"
    },
    "к": {"ко": rf"{_ME}|мног|вс[ея]|втор|дну$|дню$|сну$|льв|рту$"},
    "о": {"обо": r"мне$|всем$|всех$", "об": r"[аиоуыэaiou]|11(?!\d)|[ЛМНРСФ]"},
    "над": {"надо": _ME},
    "под": {"подо": rf"{_ME}|льд|льв"},
    "перед": {"передо": _ME},
}
_PATTERNS = {
    short: [(long, regex.compile(pattern)) for long, pattern in variants.items()]
    for short, variants in _VARIANTS.items()
}
_SHORT = {form: short for short, variants in _VARIANTS.items() for form in (short, *variants)}
_READ_AS_WORD = regex.compile(r"[аеиоуыэюя]", regex.IGNORECASE)


def variant(word: str, following: str) -> str:
    """«во второй», «об итогах», «со мной»; and «в первой» if the model wrote «во»."""
    short = _SHORT.get(word)
    # «надо» is far more often "must" than "above".
    if short is None or word == "надо":
        return word
    spelled_out = len(following) > 1 and following.isupper() and not _READ_AS_WORD.search(following)
    sound = following if spelled_out else following.lower()
    return next((long for long, pattern in _PATTERNS[short] if pattern.match(sound)), short)
