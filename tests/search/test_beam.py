from itertools import islice

import numpy as np
import pytest
import torch

import morphsum
from morphsum.generation import searcher
from morphsum.generation.headliner import Headliner
from morphsum.generation.lexicon import LexiconMaker
from morphsum.generation.requests import Request
from morphsum.ids.arrays import END, RESERVED, START, UNKNOWN
from morphsum.ids.vocabulary import Numbering
from morphsum.model.batch import source_batch
from morphsum.model.hardware import Hardware
from morphsum.presets import UNREWARDED
from morphsum.search.beam import beam_search
from morphsum.search.constraints import PARADIGM
from morphsum.search.phrase import Tier, automaton
from morphsum.search.proposals import top
from morphsum.search.step import Search

MODELS = {
    "lemma": {},
    "transformer": {"encoder": "transformer", "encoder_layers": 2},
    "bpe": {"encoding": "bpe", "options": {"bpe": {"size": 600}}},
    "papers": {"encoding": "stem", "attention": "additive", "input_feeding": True, "coverage_from": 20},
}


@pytest.fixture(scope="module", params=MODELS)
def pipe(request, train):
    return train(max_steps=120, **MODELS[request.param])


@pytest.fixture(scope="module")
def texts(corpus, articles):
    return [row["text"] for row in corpus[:9]] + articles + ["Зоопарк Калининграда купил жирафа"]


def _inputs(pipe, texts, **changes):
    model, device = pipe.model, pipe.hardware.device
    readings = Headliner(model, pipe.hardware).encode(list(map(model.preprocessor.clean, texts)))
    requests, unknown = (
        [Request(encoded, []) for _, encoded in readings],
        Numbering(model.vocabulary.sizes.tokens),
    )
    sequences = model.vocabulary.sequences([request.article for request in requests], unknown)
    settings = model.settings.search.updated(changes)
    lexicon = LexiconMaker(model, device)(requests, sequences, unknown, settings)
    return source_batch(sequences, np.arange(len(texts)), device), lexicon, settings


def _search(pipe, texts, **changes):
    return [
        list(islice(found, 10)) for found in beam_search(pipe.model.network, *_inputs(pipe, texts, **changes))
    ]


@torch.no_grad()
def test_every_hypothesis_has_its_forced_score_so_factors_follow_their_beam(pipe, texts):
    network, copied_unknown = pipe.model.network, 0
    for text in texts:
        source, *_ = _inputs(pipe, [text])
        for score, _, pieces in _search(pipe, [text], beam=5, length_penalty=0.0, **UNREWARDED)[0]:
            target = torch.tensor([[*pieces[:, :-1].tolist(), [END] * (len(pieces[0]) - 1)]])
            losses = network(source, target, network.covers)
            assert score == pytest.approx(-(losses.tokens + losses.factors).item(), abs=1e-3)
            copied_unknown += (target[..., 0] >= network.sizes.tokens).sum()
    assert copied_unknown


@torch.no_grad()
def test_the_reward_is_each_new_words_chance_of_being_in_a_headline(articles):
    pipe, title = morphsum.pipeline(device="cpu", precision="fp32"), "В Твери построят мост в среду"
    plain, rewarded = (pipe.score(articles[0], title, overlap_reward=r, length_penalty=0) for r in (0, 2))
    memory = pipe.model.network.encode(_inputs(pipe, articles[:1])[0])
    ids = [pipe.model.vocabulary.token_ids[t, False] for t in ("в", "тверь", "построить", "мост", "среда")]
    chances = [memory.bias.exp()[memory.tokens == token].max().item() for token in ids]
    assert rewarded - plain == pytest.approx(2 * sum(chances), abs=1e-3)


def test_the_penalty_falls_on_each_content_word_that_the_article_lacks(headline, articles):
    title = "Мост в Твери для врачей и учителей"
    plain, fined = (headline.score(articles[0], title, novelty_penalty=p, length_penalty=0) for p in (0, 1.5))
    assert plain - fined == pytest.approx(2 * 1.5, abs=1e-3)


@pytest.mark.parametrize(
    ("title", "splices"),
    [
        ("Мэр открыл мост в Твери", 0),
        ("Мост закрыли на ремонт", 0),  # both sentences hold the bridge
        ("Мэр закрыл мост", 1),
        ("Мэр торжественно закрыл мост", 1),  # a word that the article lacks ties to no sentence
        ("Мэр закрыл мост в Твери", 2),
        ("Мэр на мосту", 0),  # nor does a function word
        ("Мэр им. Ленина", 0),
    ],
)
def test_the_penalty_falls_on_each_move_to_another_sentence(headline, title, splices):
    article = "Мэр открыл мост им. Ленина в Твери. Старый мост закрыли на ремонт."
    plain, fined = (headline.score(article, title, splice_penalty=p, length_penalty=0) for p in (0, 1.5))
    assert plain - fined == pytest.approx(splices * 1.5, abs=1e-3)


def test_with_a_high_penalty_a_headline_keeps_to_one_sentence(headline):
    first, second = "Мэр Твери открыл новый мост через Волгу.", "Учителя московских школ получат премии."
    [best] = headline.candidates(f"{first} {second}", n=1, splice_penalty=100, min_words=8)
    places = [word.span[0] for word in best.words if word.span and len(word.text) > 3]
    assert len({place < len(first) for place in places}) == 1


def test_an_article_gets_the_same_headline_in_any_company(pipe, texts):
    alone = [pipe(text) for text in texts]
    assert pipe(texts) == alone
    assert pipe(texts[::-1]) == alone[::-1]


def test_five_results_start_with_the_one_result(pipe, texts):
    for text in texts:
        candidates = pipe.candidates(text, n=5, beam=5)
        assert candidates[0].text == pipe(text, beam=5)
        assert len({candidate.text for candidate in candidates}) == 5


@torch.no_grad()
def _greedy(network, source, lexicon, _):
    memory = network.encode(source)
    state, slots = network.decoder.start(memory), lexicon.slots
    pieces = [[START] * (1 + len(network.sizes.factors))]
    while len(pieces) < 40:
        output, steps, state = network.decode(torch.tensor([[pieces[-1:]]]), memory, state, network.covers)
        probabilities = network.distribution(output[:, :, 0], steps.log_attention[:, :, 0], slots)[0, 0]
        slot = int(probabilities[END:].argmax()) + END
        if slot == END:
            break
        token = slot if slot < network.sizes.outputs else int(memory.tokens[0, slot - network.sizes.outputs])
        (first, *rest), origin = network.factors(
            output, steps.log_attention, torch.tensor([[[token]]]), memory
        )
        entry = network.sizes.outputs + origin.argmax() if origin.any() else token
        banned = lexicon.paradigms[lexicon.entries[entry, PARADIGM], : first.shape[-1]]
        tag = first.flatten().masked_fill(banned, -torch.inf).argmax()
        pieces.append([token, int(tag), *(int(head.argmax()) for head in rest)])
    return pieces[1:]


def test_a_beam_of_one_is_greedy(headline, corpus):
    for row in corpus[:15]:
        [best, *_] = _search(headline, [row["text"]], beam=1, min_words=1, block_repeats=0, **UNREWARDED)[0]
        assert best.tier == Tier.FINISHED
        greedy = _greedy(headline.model.network, *_inputs(headline, [row["text"]]))
        assert best.pieces[:, :-1].tolist() == greedy


def test_the_unknown_token_is_never_written_even_when_it_is_the_likeliest(train, texts):
    pipe = train(max_steps=30)
    pipe.model.network.generator.bias.data[UNKNOWN] = 20
    pipe.model.network.generator.gate.bias.data.fill_(5)
    for hypotheses in _search(pipe, texts):
        assert hypotheses
        assert all(piece[0] >= RESERVED for hypothesis in hypotheses for piece in hypothesis.pieces)


@pytest.mark.parametrize("size", [3, 100, 1030, 20_011])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_fast_top_is_topk(size, dtype):
    values = torch.rand(3, 2, size, generator=torch.Generator().manual_seed(size)).to(dtype)
    values[0, 0, -1] = 2
    best, index = top(values, 8)
    expected = values.topk(min(8, size))
    assert torch.equal(best[..., :size], expected.values)
    assert torch.equal(values.gather(-1, index[..., :size]), expected.values)


def test_a_step_never_waits_for_the_device(pipe, texts, monkeypatch):
    """A tensor on the meta device has no values, so reading one back would raise."""
    searches, meta = [], torch.device("meta")
    monkeypatch.setattr(
        searcher, "beam_search", lambda *arguments: searches.append(arguments) or [iter([])] * 2
    )
    pipe(texts[:2], include="город", exclude="в", prefix="Вчера", faithful=False, on_error="skip")

    def moved(value):
        if isinstance(value, tuple):
            return type(value)(*map(moved, value))
        return value.to(meta) if isinstance(value, torch.Tensor) else value

    _, source, lexicon, settings, wanted, runs, prefix, _ = map(moved, searches[0])
    search = Search(pipe.model.network.frozen(Hardware(meta, False)), lexicon, settings, automaton(meta), 8)
    with torch.inference_mode():
        for demands in ((None, None), (runs, prefix)):
            articles, beam = search.begin(source, wanted, *demands)
            for time in range(3):
                beam, _ = search.step(articles, beam, time)
            assert (beam.scores.shape, beam.scores.device) == ((2, 8), meta)
