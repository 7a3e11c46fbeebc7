"""Shares a list of articles among processes. Half of the work is on text, which threads cannot share."""

import os
import threading
from collections.abc import Sequence

from morphsum.generation.headliner import Headliner, Order
from morphsum.workers import Workers

#: A process is given at least this many articles, since a smaller batch takes nearly as long.
_FEWEST_EACH = 32


class Jobs:
    def __init__(self, headliner: Headliner, count: int) -> None:
        """Returns once each process has loaded the model, so that no later call waits."""
        self.count, self._write = count, headliner.write
        self._workers, self._lock, self._owner = Workers(count), threading.Lock(), os.getpid()
        model = headliner.model
        self._map([Order([model.preprocessor.language.sample], model.settings.search, False)] * count)

    def write(self, order: Order) -> list[str | None]:
        shares = min(self.count, len(order.texts) // _FEWEST_EACH)
        # A fork has its parent's pipes, and would take its parent's answers from them.
        if shares < 2 or os.getpid() != self._owner:
            return self._write(order)
        headlines: list[str | None] = [None] * len(order.texts)
        parts = [order._replace(texts=order.texts[start::shares]) for start in range(shares)]
        for start, written in enumerate(self._map(parts)):
            headlines[start::shares] = written
        return headlines

    def _map(self, orders: Sequence[Order]) -> list[list[str | None]]:
        with self._lock:
            return list(self._workers.map(self._write, orders))
