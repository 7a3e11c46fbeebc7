"""Runs a measurement in a process of its own, so that it finds no cache warm."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def fresh[Result](function: Callable[..., Result], *arguments: Any, method: str = "spawn") -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        return pool.submit(function, *arguments).result()
