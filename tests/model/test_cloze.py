import torch

from morphsum.ids.arrays import PAD, UNKNOWN
from morphsum.model.batch import Source
from morphsum.model.cloze import cloze_loss, hide


def test_only_the_drawn_tokens_are_hidden_and_padding_stays():
    ids = torch.randint(4, 50, (6, 10, 3), generator=torch.Generator().manual_seed(0))
    ids[:3, 4:] = PAD
    hidden, positions = hide(Source(ids, torch.zeros(6, 10, 0)), 0.3)
    drawn = torch.zeros(6, 10, dtype=torch.bool).scatter(1, positions, True)
    assert positions.shape == (6, 3)
    assert torch.equal(hidden.ids[..., 0], ids[..., 0].masked_fill(drawn & (ids[..., 0] != PAD), UNKNOWN))
    assert torch.equal(hidden.ids[..., 1:], ids[..., 1:])


def test_the_loss_is_a_softmax_over_the_distinct_hidden_tokens():
    torch.manual_seed(0)
    embeddings, guesses = torch.randn(10, 4, requires_grad=True), torch.randn(2, 3, 4)
    gold = torch.tensor([[5, 7, 5], [PAD, 9, 12]])
    logits = (guesses @ embeddings[[5, 7, 9, UNKNOWN]].T).log_softmax(-1)
    expected = -torch.stack([logits[0, 0, 0] + logits[0, 1, 1] + logits[0, 2, 0], logits[1, 1, 2]])
    losses = cloze_loss(guesses, gold, embeddings)
    torch.testing.assert_close(losses, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss.sum(), embeddings) for loss in (losses, expected)))
