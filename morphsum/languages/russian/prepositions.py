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
_MANY = r"мног(?:их|им|ими|ом|ому|ие)$|множеств[аеоу]м?$"
#: For each preposition, its long variants with the words that they stand before. Acronyms stay in capitals.
_VARIANTS = {
    "в": {
        "во": rf"[вф]ъ?{_CONSONANT}|вьет|въезд|{_ME}|{_MANY}|мнени|льв|льд|лжи$|рту$|сне$|двор|глав[еу]$|имя$"
        r"|благо$|избежани|исполнение$|весь$|что$|сколько$"
    },
    "с": {"со": rf"[сзшж]ъ?{_CONSONANT}|съем|щ|{_ME}|{_MANY}|в[сзтрч]|льв|льд|дн[ая]$|двор|ста$|2(?![\d,.])"},
    "к": {"ко": rf"{_ME}|{_MANY}|вс[ея]|втор|дну$|дню$|сну$|льв|рту$"},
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
# «МВД», «США» and «ВТО» are read letter by letter, and «МИД» as a word.
_SPELLED_OUT = regex.compile(r"[БВГДЖЗКЛМНПРСТФХЦЧШЩ]{2}\p{Lu}{0,3}")


def variant(word: str, following: str) -> str:
    """«во второй», «об итогах», «со мной»; and «в первой» if the model wrote «во»."""
    short = _SHORT.get(word)
    # «надо» is far more often "must" than "above".
    if short is None or word == "надо":
        return word
    sound = following if _SPELLED_OUT.fullmatch(following) else following.lower()
    return next((long for long, pattern in _PATTERNS[short] if pattern.match(sound)), short)
