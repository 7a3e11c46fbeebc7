import copy
import signal
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch

from morphsum.ids.arrays import RESERVED, Corpus, Sequences, Sizes
from morphsum.model.hardware import Hardware
from morphsum.model.network import PointerGenerator
from morphsum.presets import PRESETS, preset_settings
from morphsum.training.distributed import Ranks
from morphsum.training.trainer import Trainer

SIZES = Sizes(tokens=60, outputs=30, factors=(9,))
SMALL = {"embedding_size": 8, "encoder_size": 8, "decoder_size": 8, "batch_size": 4, "warmup_steps": 0}


def _sequences(longest, dtype):
    random = np.random.default_rng(longest)
    offsets = np.cumsum([0, *random.integers(2, longest, 48)])
    ids = random.integers(RESERVED, [40, 9], (offsets[-1], 2)).astype(dtype)
    return Sequences(ids, np.zeros((len(ids), 0), np.float16), offsets)


def _trainer(preset="headline", dtype=np.int32, device="cpu", frozen=None, **changes):
    settings = preset_settings(preset).updated(SMALL | changes)
    torch.manual_seed(0)
    network = PointerGenerator(SIZES, settings.model)
    corpus = Corpus(_sequences(12, dtype), _sequences(5, dtype))
    return Trainer(network, corpus, settings.training, Hardware(torch.device(device), False), frozen)


def _moments(trainer, weight):
    return dict(zip(trainer.optimizer.weights, trainer.optimizer.moments(), strict=True))[weight]


def test_muon_moves_the_hidden_matrices_and_adam_the_rest():
    trainer = _trainer(optimizer="muon", encoder_size=32, decoder_size=32, embedding_size=32, cloze=0.2)
    before = copy.deepcopy(trainer.network.state_dict())
    trainer.step()
    network = trainer.network
    assert set(_moments(trainer, network.encoder.forwards[0].weight_hh_l0)) == {"momentum_buffer"}
    for weight in (network.embeddings.table.weight, network.heads.logits.weight, network.guesser.bias):
        assert "exp_avg_sq" in _moments(trainer, weight)
    assert not any(torch.equal(before[name], weight) for name, weight in network.named_parameters())


@pytest.mark.parametrize("clip", [0.01, 1000.0])
@pytest.mark.parametrize("optimizer", ["adamw", "adagrad"])
def test_a_step_is_that_of_plain_clipping_and_a_plain_optimiser(optimizer, clip):
    trainer = _trainer(optimizer=optimizer, clip=clip, weight_decay=0.0)
    unclipped = _trainer(optimizer=optimizer, clip=0.0)
    plain = copy.deepcopy(trainer.network)
    trainer.step()
    unclipped.step()
    for weight, other in zip(plain.parameters(), unclipped.network.parameters(), strict=True):
        weight.grad = other.grad
    torch.nn.utils.clip_grad_norm_(plain.parameters(), clip)
    kind = torch.optim.Adam if optimizer == "adamw" else torch.optim.Adagrad
    reference = kind(plain.parameters(), trainer.settings.learning_rate)
    reference.step()
    for ours, theirs in zip(trainer.network.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(_moments(trainer, ours), reference.state[theirs], rtol=1e-4, atol=0)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_step_reads_no_value_back_from_the_device(preset, monkeypatch):
    """Meta tensors have no values, so `.item()`, `if tensor` and boolean indexing all raise."""
    monkeypatch.setattr(Hardware, "autocast", nullcontext)
    devices = "_get_fused_kernels_supported_devices"
    monkeypatch.setattr(sys.modules["torch.optim.optimizer"], devices, lambda: ["meta"])
    trainer = _trainer(preset, device="meta", frozen=torch.arange(5), averaging=0.9, cloze=0.1, risk_weight=1)
    trainer.steps = 199  # the next one also averages and flushes
    assert trainer.step().is_meta
    assert trainer.optimizer.moments()[0]


def test_sparse_embedding_gradients_give_the_same_weights():
    sparse, dense = (_trainer(tie_output=False, frozen=torch.arange(9)) for _ in range(2))
    assert sparse.network.embeddings.table.sparse
    dense.network.embeddings.table.sparse = False
    for _ in range(3):
        sparse.step()
        dense.step()
    torch.testing.assert_close(sparse.state(), dense.state())


def test_the_moments_of_a_token_no_longer_seen_reach_zero_before_they_are_denormal():
    trainer = _trainer()
    trainer.step()
    moment = _moments(trainer, trainer.network.embeddings.table.weight)["exp_avg"]
    moment[-2:] = torch.tensor([[1e-20], [1e-30]])
    trainer.steps = 199
    trainer.step()
    assert moment[-2].all()
    assert not moment[-1].any()


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint16])
def test_narrow_ids_give_the_same_losses(dtype):
    assert torch.equal(_trainer(dtype=dtype).step(), _trainer().step())


def test_ranks_drop_different_units(monkeypatch):
    monkeypatch.setattr(Ranks, "parallel", lambda self, network: network)
    seeds = set()
    for rank in range(3):
        trainer = _trainer()
        trainer.ranks = Ranks(rank, 3)
        for _ in range(2):
            trainer.step()
            seeds.add(torch.initial_seed() % 2**32)
    assert len(seeds) == 6


def test_ctrl_c_lets_the_step_finish_and_saves_it(train, tmp_path, monkeypatch, caplog):
    step = Trainer.step

    def interrupted(self):
        if self.steps == 2:
            signal.raise_signal(signal.SIGINT)
        return step(self)

    monkeypatch.setattr(Trainer, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(output=tmp_path)
    assert "Saved a checkpoint at step 3" in caplog.text
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("preset", PRESETS)
def test_a_step_never_waits_for_the_gpu(preset):
    trainer = _trainer(preset, device="cuda")
    trainer.step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [trainer.step() for _ in range(4)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()
