import pytest
import torch

from morphsum.ids.arrays import PAD, START, UNKNOWN
from morphsum.model.decoder import coverage_loss
from morphsum.model.heads import where_copied

SOURCES = [[5, 25, 6, 41, 5, 7, 41], [8, 42, 9]]
TARGETS = [[5, 41, 11, 25, 27], [42, 12]]
VARIANTS = [
    {},
    {"copy": False},
    {"cell": "gru", "encoder_layers": 2, "decoder_layers": 2},
    {"encoder_layers": 3, "decoder_layers": 3, "input_feeding": True},
    {"attention": "additive", "input_feeding": True, "coverage_from": 0, "selective_read": False},
    {"coverage_from": 0, "features_at": "output"},
    {"encoder": "transformer", "encoder_layers": 2, "features_at": "output"},
    {"heads": "independent", "tie_output": False, "own_pointer": False, "selection": False},
]
variants = pytest.mark.parametrize("changes", VARIANTS, ids=lambda changes: "-".join(changes) or "default")


def _stepwise(model, source, target):
    """The extended distribution of each step, and the slot of each source position."""
    memory = model.encode(source)
    state, slots = model.decoder.start(memory), model.generator.slots(memory.tokens, memory.tokens)
    previous = torch.cat([torch.full_like(target[:, :1], START), target[:, :-1]], 1)
    distributions = []
    for piece in previous.split(1, 1):
        output, steps, state = model.decode(piece[:, None], memory, state, model.covers)
        distributions.append(model.distribution(output[:, :, 0], steps.log_attention[:, :, 0], slots))
    return torch.cat(distributions, 1), slots


@variants
@torch.no_grad()
def test_the_extended_distribution_sums_to_one_and_gives_the_gathered_loss(network, batch, changes):
    model = network(**changes)
    source, target = batch(SOURCES, TARGETS)
    distributions, slots = _stepwise(model, source, target)
    torch.testing.assert_close(distributions.sum(-1), torch.ones(target.shape[:2]))

    dense = torch.zeros(len(target))
    for row, tokens in enumerate(target[..., 0].tolist()):
        copyable = dict(zip(SOURCES[row], slots[row].tolist(), strict=False)) if model.settings.copy else {}
        for step, token in enumerate(token for token in tokens if token != PAD):
            slot = token if token < model.sizes.outputs else copyable.get(token, UNKNOWN)
            dense[row] -= distributions[row, step, slot].log()
    torch.testing.assert_close(model(source, target, model.covers).tokens, dense)


@variants
@torch.no_grad()
def test_padding_changes_no_loss(network, batch, changes):
    model = network(**changes)
    alone = model(*batch(SOURCES[1:], TARGETS[1:]), model.covers)
    together = model(*batch(SOURCES, TARGETS), model.covers)
    torch.testing.assert_close(torch.stack(together)[:, 1:], torch.stack(alone))


@variants
def test_every_weight_gets_a_gradient(network, batch, changes):
    model = network(**changes).train()
    torch.stack(model(*batch(SOURCES, TARGETS), model.covers)).sum().backward()
    assert [name for name, weight in model.named_parameters() if not weight.grad.any()] == []


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    ("logit", "gold"), [(100.0, 41), (-100.0, 11)], ids=["only-copyable", "only-generable"]
)
def test_a_saturated_gate_gives_finite_losses_and_gradients(network, batch, dtype, logit, gold):
    model = network(cell="gru").to(dtype)
    model.generator.gate.weight.data.zero_()
    model.generator.gate.bias.data.fill_(logit)
    source, target = batch(SOURCES, [[gold], [gold]])
    with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
        loss = model.float()(source, target, False).tokens[0]
    loss.backward()
    assert 100 < loss.item() < 300
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)


def test_attending_somewhere_new_costs_no_coverage():
    first, second = torch.tensor([1.0, 0.0]), torch.tensor([0.0, 1.0])
    assert coverage_loss(first, torch.zeros(2)) == 0
    assert coverage_loss(second, first) == 0
    assert coverage_loss(first, first) == 1


@pytest.mark.parametrize("attention", ["dot", "additive"])
@torch.no_grad()
def test_coverage_starts_with_no_jump_and_then_changes_the_attention(network, batch, attention):
    model = network(attention=attention, coverage_from=100)
    pair = batch(SOURCES, TARGETS)
    off, on = model(*pair, False), model(*pair, True)
    torch.testing.assert_close(on.tokens, off.tokens)
    assert not off.coverage.any()
    assert on.coverage.all()

    model.decoder.attention.coverage.normal_(std=5)
    assert not torch.allclose(model(*pair, True).tokens, off.tokens, atol=1e-3)


def test_the_origin_of_a_token_is_the_attention_over_its_own_positions():
    attention = torch.tensor([[0.1, 0.6, 0.3], [0.1, 0.6, 0.3]])
    holds = torch.tensor([[True, False, True], [False, False, False]])
    torch.testing.assert_close(
        where_copied(attention.log(), holds), torch.tensor([[0.25, 0, 0.75], [0, 0, 0]])
    )


@pytest.mark.parametrize(("heads", "depends"), [("conditioned", True), ("independent", False)])
@torch.no_grad()
def test_only_conditioned_heads_depend_on_the_chosen_token(network, batch, heads, depends):
    model = network(heads=heads)
    source, target = batch(SOURCES[:1], TARGETS[:1])
    memory = model.encode(source)
    output, steps, _ = model.decode(target[:, None, :1], memory, model.decoder.start(memory), False)
    one, other = (
        model.factors(output, steps.log_attention, torch.tensor([[[t]]]), memory)[0] for t in (5, 6)
    )
    assert torch.equal(one[0], other[0]) != depends
