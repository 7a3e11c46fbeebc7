"""The dictionary lists readings in no order. These costs say which are less likely."""

from collections.abc import Iterator, Sequence

from morphsum.languages.pymorphy import FIXED, PERSONAL, Form, Reading

_GOVERNS = {
    "gent": "без біля від для до замість крім навколо напередодні після поблизу проти протягом серед щодо",
    "datv": "завдяки всупереч",
    "accs": "про через крізь попри понад",
    "loct": "при",
    "accs loct": "в у на о об по",
    "accs ablt": "за між над перед під поза",
    "gent ablt": "з зі із",
}
GOVERNED_CASES = {word: cases.split() for cases, words in _GOVERNS.items() for word in words.split()}
_PARTS_OF_SPEECH = {
    "PREP": -4,
    "CONJ": -3,
    "PRCL": -3,
    "NPRO": -2.5,
    "NUMR": -2,
    "ADVB": -1,
    "PRED": -1,
    "INTJ": 2,
}
_CASES = {"gent": 0.3, "accs": 0.4, "ablt": 0.6, "datv": 1.5, "loct": 1.5, "voct": 5.0}
#: Everyday words that share a form with a rarer one: «року» is seldom a form of «рок».
_FREQUENT = """бути мати могти стати рік день час раз людина країна місто слово право справа особа рада
    робота мова голова вода гроші він вона вони ми свій
    один новий перший великий київ львів харків січень березень квітень травень червень липень серпень
    вересень жовтень грудень дитина та це весь разом"""
_FREQUENT_LEMMAS = frozenset(_FREQUENT.split())


def cost(reading: Reading, cost_of_name: float) -> float:
    """How unlikely a reading is out of context."""
    form = reading.form
    total = _PARTS_OF_SPEECH.get(form.pos, 0) + _CASES.get(form.case or "", 0) + 0.5 * (form.number == "plur")
    if is_person(form):
        # With nothing else to go by, «Тимошенко» is copied: only a man's name would inflect.
        return total + cost_of_name + 2 * (form.number == "plur") - 0.1 * (FIXED in form.grammemes)
    if form.pos in ("NOUN", "NPRO"):
        total += 0.4 * ("anim" in form.grammemes) + 1.5 * (FIXED in form.grammemes)
    total += 1.5 * (form.tag == f"VERB,{FIXED}") + 0.3 * (form.pos == "ADJF")
    total += 3 * ("impr" in form.grammemes) + ("1per" in form.grammemes or "2per" in form.grammemes)
    return total - 3 * (reading.lemma in _FREQUENT_LEMMAS)


def is_person(form: Form) -> bool:
    return not PERSONAL.isdisjoint(form.grammemes)


def choose(options: Sequence[Sequence[Reading]]) -> Iterator[Reading]:
    """One reading for each word, by the word before it and the readings of the next. Scores are costs."""
    before: Reading | None = None
    for readings, following in zip(options, [*options[1:], ()], strict=False):
        totals = [_in_context(before, reading, following) for reading in readings] if readings[1:] else [0.0]
        before = readings[totals.index(min(totals))]
        yield before


def _in_context(before: Reading | None, reading: Reading, following: Sequence[Reading]) -> float:
    ahead = min((after.score + _pair_cost(reading, after) for after in following), default=0.0)
    return reading.score + ahead + (_pair_cost(before, reading) if before else 0.0)


def _pair_cost(first: Reading, second: Reading) -> float:
    left, right = first.form, second.form
    usual = _CASES.get(right.case or "", 0)
    if is_person(left) and "Surn" not in left.grammemes and is_person(right):
        same_case = left.case == right.case or not (left.case and right.case)
        return -3 - usual if same_case and left.gender in right.grammemes else 0
    if not right.case:
        is_subject = left.case == "nomn" and right.pos == "VERB" and _agree(left, right)
        return -1 if is_subject and (right.gender or not is_person(left)) else 0
    if first.lemma in GOVERNED_CASES:
        return -1 - usual if right.case in GOVERNED_CASES[first.lemma] else 3
    if left.pos in ("ADJF", "NPRO", "NUMR"):
        return -2 - usual if left.case == right.case and _agree(left, right) else 0
    if left.pos == "NOUN":
        if "anim" in left.grammemes and is_person(right):
            return -1.5 - usual if left.case == right.case else 0
        return -1 if right.case == "gent" else 0
    return -0.6 if left.pos == "VERB" and right.case == "accs" else 0


def _agree(left: Form, right: Form) -> bool:
    """The dictionary gives a gender only in the singular."""
    if "plur" in (left.number, right.number):
        return left.number == right.number
    return left.gender == right.gender or not right.gender
