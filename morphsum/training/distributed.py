"""The processes that torchrun starts, and how they agree. A lone process is rank 0 of one."""

import atexit
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from typing import Any, cast

import torch
from torch import distributed, nn

from morphsum.errors import ModelError, MorphsumError
from morphsum.model.hardware import Hardware, Precision, choose_hardware

#: Ranks wait this long for one that prepares or validates. One that dies is noticed at once.
_PATIENCE = timedelta(days=7)
_log = logging.getLogger("morphsum")


@dataclass(frozen=True)
class Ranks:
    """Every rank must call these methods in the same order."""

    rank: int = 0
    size: int = 1
    #: The number of this rank on its own machine.
    local: int = 0
    #: What carries the gradients. All else goes through gloo, which never waits for a GPU.
    backend: str = "gloo"

    def gather[T](self, value: T) -> list[T]:
        """Every rank's value."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value, _group("gloo", _PATIENCE))
        return values

    def each[T](self, work: Callable[[], T]) -> T:
        """This rank's result, once all have theirs. An error on any rank is raised on all."""
        try:
            result = work()
        except Exception as error:
            known = isinstance(error, MorphsumError)
            self.gather((type(error), str(error)) if known else (ModelError, repr(error)))
            raise
        for rank, failure in enumerate(self.gather(cast(Any, None))):
            if failure:
                kind, message = failure
                raise kind(f"Rank {rank} failed: {message}")
        return result

    def first[T](self, work: Callable[[], T]) -> T:
        """Only rank 0 does the work, and all get its result or its error."""
        result = [self.each(lambda: None if self.rank else work())]
        if self.size > 1:
            distributed.broadcast_object_list(result, 0, _group("gloo", _PATIENCE))
        return cast(T, result[0])

    def placed(self, device: str, precision: Precision) -> tuple[Ranks, Hardware]:
        """Take this rank's GPU, if there are any. nccl refuses ranks that share one."""
        spread = self.size > 1 and device in ("auto", "cuda") and torch.cuda.is_available()
        gpus = torch.cuda.device_count() if spread else 0

        def choose() -> Hardware:
            if not gpus:
                return choose_hardware(device, precision)
            torch.cuda.set_device(self.local % gpus)
            return choose_hardware(f"cuda:{self.local % gpus}", precision)

        hardware = self.each(choose)
        nccl = all(self.gather(self.local < gpus and distributed.is_nccl_available()))
        return replace(self, backend="nccl" if nccl else "gloo"), hardware

    def parallel(self, network: nn.Module) -> nn.Module:
        """The network with its gradients averaged over the ranks. Each call must use the same parameters."""
        if self.size == 1:
            return network
        # A static graph finds its unused parameters once. Finding them at every step would wait for the GPU.
        return nn.parallel.DistributedDataParallel(
            network, process_group=_group(self.backend), static_graph=True
        )


ALONE = Ranks()


@contextmanager
def joined() -> Iterator[Ranks]:
    """Meet the other ranks, if torchrun has started any. Only rank 0 logs."""
    launched = distributed.is_available() and distributed.is_torchelastic_launched()
    if not launched or os.environ.get("WORLD_SIZE", "1") == "1":
        yield ALONE
        return
    if not distributed.is_initialized():
        # The group stays for later runs of this process, as torchrun's store still holds its addresses.
        distributed.init_process_group("gloo")
        atexit.register(_leave)
    ranks = Ranks(distributed.get_rank(), distributed.get_world_size(), int(os.environ["LOCAL_RANK"]))
    disabled, _log.disabled = _log.disabled, _log.disabled or ranks.rank > 0
    try:
        yield ranks
    except MorphsumError:
        raise
    except BaseException as error:
        # A step may be half done, and closing nccl would wait for the rest of it.
        atexit.unregister(_leave)
        lost = isinstance(error, RuntimeError) and "gloo" in str(error).lower()
        if lost or isinstance(error, distributed.DistError):
            raise ModelError(
                f"Rank {ranks.rank} lost contact with another rank, whose own message says why. "
                "Continue from the last checkpoint with --resume."
            ) from error
        raise
    finally:
        _log.disabled = disabled


@cache
def _group(backend: str, timeout: timedelta | None = None) -> Any:
    return distributed.new_group(backend=backend, timeout=timeout)


def _leave() -> None:
    _group.cache_clear()
    if distributed.is_initialized():
        distributed.destroy_process_group()
