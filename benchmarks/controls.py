"""Measures how well a Russian model obeys the controls, and its faithfulness, agreement and variety.

    python benchmarks/controls.py FILE [--model M] [--rows N] [PART ...]

Headlines are judged by pymorphy3 directly, and not by the code that wrote them.
"""

import argparse
import random
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, pairwise
from statistics import mean
from typing import Any

import pymorphy3

import morphsum
from morphsum.data import Pair, read_pairs
from morphsum.errors import DataError
from morphsum.scoring import rouge

MAX_CHARS, CANDIDATES = 50, 5
parse = cache(pymorphy3.MorphAnalyzer().parse)


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:-\w+)*", text.replace("ё", "е"))


def lemmas(word: str) -> set[str]:
    return {word.lower(), *(reading.normal_form.replace("ё", "е") for reading in parse(word))}


def holds(text: str, word: str) -> bool:
    return any(lemmas(word) & lemmas(other) for other in words(text))


def rouge1(outputs: Sequence[str | None], pairs: Sequence[Pair]) -> float:
    return float(rouge(outputs, [pair.target for pair in pairs])["rouge1"])


def share(name: str, flags: Sequence[object]) -> None:
    count = sum(map(bool, flags))
    print(f"  {name}: {count} of {len(flags)} ({count / len(flags):.2%})")


def ends_badly(text: str) -> bool:
    open_quote = text.count("«") != text.count("»") or text.count('"') % 2 == 1
    return open_quote or parse(words(text)[-1])[0].tag.POS in ("PREP", "CONJ")


def length(headline: morphsum.Pipeline, pairs: Sequence[Pair]) -> None:
    texts = [pair.text for pair in pairs]
    fitted = headline(texts, max_chars=MAX_CHARS, on_error="skip")
    free = headline(texts)
    at_a_word = [
        text if len(text) <= MAX_CHARS else text[: MAX_CHARS + 1].rpartition(" ")[0] for text in free
    ]
    share(f"within {MAX_CHARS} characters", [text and len(text) <= MAX_CHARS for text in fitted])
    share("end in a preposition, a conjunction or an open quote", [ends_badly(t) for t in fitted if t])
    share("the same, of the free headlines cut at a word", list(map(ends_badly, at_a_word)))
    cut = [text[:MAX_CHARS] for text in free]
    for name, outputs in {"fitted": fitted, "cut at a word": at_a_word, "cut": cut, "free": free}.items():
        print(f"  ROUGE-1, {name}: {rouge1(outputs, pairs):.2f}")


def invents_number(text: str, article: str) -> bool:
    digits = re.compile(r"\d+(?:[.,]\d+)*")
    return not set(digits.findall(text)) <= set(digits.findall(article))


def invents_name(text: str, article: str) -> bool:
    names = (w for w in words(text) if w[0].isupper() and {"Name", "Surn"} & parse(w)[0].tag.grammemes)
    return any(not holds(article, name) for name in names)


def drops_negation(text: str, article: str) -> bool:
    """Whether it has a verb that the article has only after «не», and no «не» before it."""
    source = list(pairwise(words(article.lower())))
    written = words(text.lower())
    for index, verb in enumerate(written):
        before = {
            first for first, second in source if parse(second)[0].normal_form == parse(verb)[0].normal_form
        }
        if parse(verb)[0].tag.POS in ("VERB", "INFN") and before == {"не"} and "не" not in written[:index]:
            return True
    return False


def faithfulness(headline: morphsum.Pipeline, pairs: Sequence[Pair]) -> None:
    texts = [headline.model.preprocessor.clean(pair.text) for pair in pairs]
    for faithful in (True, False):
        outputs = headline(texts, faithful=faithful)
        print(f"  faithful={faithful}, ROUGE-1: {rouge1(outputs, pairs):.2f}")
        for check in (invents_number, invents_name, drops_negation):
            share(f"  {check.__name__.replace('_', ' ')}", list(map(check, outputs, texts, strict=True)))


def agreeing(text: str) -> list[bool]:
    """For each adjective right before a noun, whether any of their analyses agree."""

    def agree(adjective: Any, noun: Any) -> bool:
        case = {"gen2": "gent", "acc2": "accs", "loc2": "loct"}.get(noun.case, noun.case)
        gender = None in (adjective.gender, noun.gender) or adjective.gender == noun.gender
        return adjective.case == case and adjective.number == noun.number and gender

    return [
        any(agree(a.tag, n.tag) for a in parse(first) for n in parse(second) if n.tag.POS == "NOUN")
        for first, second in pairwise(re.findall(r"\w+(?:-\w+)*|\S", text))
        if (parse(first)[0].tag.POS, parse(second)[0].tag.POS) == ("ADJF", "NOUN")
    ]


def agreement(headline: morphsum.Pipeline, pairs: Sequence[Pair]) -> None:
    sides = {"model": headline([pair.text for pair in pairs]), "editors": [pair.target for pair in pairs]}
    for name, texts in sides.items():
        share(
            f"adjectives and nouns that disagree, {name}", [not a for text in texts for a in agreeing(text)]
        )


def attempt(headline: morphsum.Pipeline, text: str, **controls: str) -> str:
    try:
        return headline(text, **controls)
    except DataError:
        return ""


def inclusion(headline: morphsum.Pipeline, pairs: Sequence[Pair]) -> None:
    """Include a word of the editor's that the free headline lacks; exclude one that it has."""
    choose, free = random.Random(0).choice, headline([pair.text for pair in pairs])
    included, excluded, outputs = [], [], []
    for (text, title), own in zip(pairs, free, strict=True):
        lacking = [word for word in words(title) if len(word) > 3 and not holds(own, word)]
        word = choose(lacking or words(title))
        outputs.append(attempt(headline, text, include=word))
        included.append(holds(outputs[-1], word))
        word = choose([word for word in words(own) if len(word) > 3] or words(own))
        without = attempt(headline, text, exclude=word)
        lemma = parse(word)[0].normal_form
        excluded.append(without and all(parse(other)[0].normal_form != lemma for other in words(without)))
    share("include is met", included)
    share("exclude is met", excluded)
    print(f"  ROUGE-1 with the included word: {rouge1(outputs, pairs):.2f}")


def variety(headline: morphsum.Pipeline, pairs: Sequence[Pair]) -> None:
    found = [[candidate.text for candidate in headline.candidates(pair.text, CANDIDATES)] for pair in pairs]
    scores = [[rouge1([text], [pair]) for text in texts] for texts, pair in zip(found, pairs, strict=True)]
    first, best = mean(row[0] for row in scores), mean(map(max, scores))
    share(f"have {CANDIDATES} candidates", [len(texts) == CANDIDATES for texts in found])
    print(f"  ROUGE-1: first {first:.2f}, mean {mean(map(mean, scores)):.2f}, best {best:.2f}")
    alike = (rouge([one], [other])["rouge1"] for texts in found for one, other in combinations(texts, 2))
    print(f"  ROUGE-1 between two candidates: {mean(alike):.1f}")


PARTS: dict[str, Callable[[morphsum.Pipeline, Sequence[Pair]], None]] = {
    part.__name__: part for part in (length, faithfulness, agreement, inclusion, variety)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--model", default="ru-headline")
    parser.add_argument("--rows", type=int, help="only the first so many")
    arguments = parser.parse_intermixed_args()
    headline, pairs = morphsum.pipeline(arguments.model), read_pairs(arguments.file)[: arguments.rows]
    for name in arguments.parts or PARTS:
        print(name, flush=True)
        PARTS[name](headline, pairs)


if __name__ == "__main__":
    main()
