"""Several headlines for one article that differ in their words, and not just in a sign or an ending."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from morphsum.generation.headliner import Headliner
from morphsum.generation.requests import Request
from morphsum.generation.searcher import Result
from morphsum.settings import SearchSettings

#: How much score a candidate may give up to share no word with those before it.
_NOVELTY = 2.0
#: The search is run again without each of this many of the first headline's words.
_BANS = 6
#: The beam, as a multiple of the candidates wanted. The second is tried if the first finds too few.
_WIDTHS = (1.5, 6)
#: The beam that looks for the likeliest reading of a given text.
_READINGS = 2


class _Option(NamedTuple):
    found: Result
    #: The lemmas of its content words.
    bag: frozenset[str]


def rate(
    headliner: Headliner, request: Request, texts: Sequence[str], settings: SearchSettings
) -> list[Result]:
    """Each text, read as the model would most likely have written it, with that reading's score."""
    given = (headliner.requests.given(text, request.article) for text in texts)
    requests = [Request(request.article, request.numbers, prefix=prefix, complete=True) for prefix in given]
    return list(map(next, headliner.in_batches(requests, replace(settings, beam=_READINGS))))


def alternatives(
    headliner: Headliner, request: Request, settings: SearchSettings, count: int
) -> dict[str, Result]:
    """The usual headline, then up to `count` - 1 others by falling score, under their texts."""
    [found] = headliner.answer([request], settings)
    options = _different(headliner, found, count)
    for width in _WIDTHS:
        if found and len({option.bag for option in options}) < count:
            wider = replace(settings, beam=min(max(settings.beam, int(width * count)), 256))
            found += _pool(headliner, request, found[0], wider, wanted=int(width * count / _WIDTHS[0]))
            options = _different(headliner, found, count)
    # Rating changes few scores much, so only the likely choices are rated.
    likely = _choose(options, [option.found.hypothesis.score for option in options], 2 * count + 2)
    options = [options[index] for index in likely]
    rated = rate(headliner, request, [option.found.text for option in options], settings)
    chosen = _choose(options, [result.hypothesis.score for result in rated], count)
    return {options[index].found.text: rated[index] for index in chosen}


def _pool(
    headliner: Headliner, request: Request, first: Result, settings: SearchSettings, wanted: int
) -> list[Result]:
    """What the search finds as it is, and without each word of the first headline in turn."""
    free = first.words[len(request.prefix.words) if request.prefix else 0 :]
    runs = [headliner.requests.run([word.pieces]) for word in free if _is_content(headliner, word.text)]
    needed = set(chain(*chain(*request.required)))
    runs = [run for run in runs if needed.isdisjoint(run)][:_BANS]
    requests = [request, *(request._replace(banned=request.banned | {run}) for run in runs)]
    results = chain(*headliner.answer(requests, settings, wanted))
    return sorted(results, key=lambda result: result.hypothesis.rank)


def _is_content(headliner: Headliner, word: str) -> bool:
    language = headliner.model.preprocessor.language
    return word[0].isalnum() and language.lower(word) not in language.function_words


def _different(headliner: Headliner, results: Sequence[Result], count: int) -> list[_Option]:
    """The first result with each bag of words or, if those are too few, with each order of words."""
    by_bag: dict[object, _Option] = {}
    by_order: dict[object, _Option] = {}
    for result in results:
        words = [word for word in result.words if word.text[0].isalnum()]
        lemmas = {word.text: headliner.inflections.lemma(word.text, word.token) for word in words}
        option = _Option(result, frozenset(lemmas[text] for text in lemmas if _is_content(headliner, text)))
        by_bag.setdefault(option.bag, option)
        by_order.setdefault(tuple(lemmas[word.text] for word in words), option)
    options = (by_bag if len(by_bag) >= count else by_order).values()
    # Two analyses can be spelled alike.
    return list({option.found.text: option for option in options}.values())


def _choose(options: Sequence[_Option], scores: Sequence[float], count: int) -> list[int]:
    """The first, then by maximal marginal relevance: a good score, and few words shared with any chosen."""

    def merit(index: int) -> tuple[bool, bool, int, float]:
        found, bag = options[index]
        others = (options[other].bag for other in chosen)
        overlap = max(2 * len(bag & other) / max(len(bag) + len(other), 1) for other in others)
        # One that outscores the first would put the scores out of order, so it is a last resort.
        in_order = scores[index] <= scores[0]
        return overlap < 1, in_order, -found.hypothesis.tier, scores[index] - _NOVELTY * overlap

    chosen, rest = [0] * bool(options), list(range(1, len(options)))
    while rest and len(chosen) < count:
        chosen.append(max(rest, key=merit))
        rest.remove(chosen[-1])
    return chosen[:1] + sorted(chosen[1:], key=lambda index: -scores[index])
