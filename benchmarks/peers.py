"""What a researcher would run without the toolkit, for Bernoulli(0.2) values in a uniform market."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import math
import sys
import types
from typing import Any

import mpmath
import numba
import numpy as np

VALUE, GAMMA = 0.2, 1.1
PRECISION = 1e-6  # SMPyBandits' default


def _load_klucb() -> Any:
    """SMPyBandits fails to import on current SciPy and drops numba silently, so load one file by path."""
    try:
        path = importlib.metadata.distribution("SMPyBandits").locate_file("SMPyBandits/Policies/kullback.py")
    except importlib.metadata.PackageNotFoundError:
        sys.exit("The peer is missing. Run: pip install --no-deps -r benchmarks/requirements.txt")
    sys.modules["usenumba"] = types.ModuleType("usenumba")
    sys.modules["usenumba"].jit = numba.njit
    spec = importlib.util.spec_from_file_location("kullback", str(path))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.klucbBern


klucb = _load_klucb()


@numba.njit
def kl_uppers(means: np.ndarray, levels: np.ndarray) -> np.ndarray:
    uppers = np.empty(means.size)
    for i in range(means.size):
        uppers[i] = klucb(means[i], levels[i], PRECISION)
    return uppers


@numba.njit
def klucbid_regrets(horizon: int, runs: int) -> np.ndarray:
    """Each run's regret. Like the toolkit, it adds the expected regret of each bid, not the noisy gain."""
    np.random.seed(0)
    regrets = np.zeros(runs)
    for run in range(runs):
        wins, successes = 0, 0
        for t in range(1, horizon + 1):
            bid = klucb(successes / wins, GAMMA * math.log(t) / wins, PRECISION) if wins else 1.0
            regrets[run] += (bid - VALUE) ** 2 / 2
            if np.random.random() <= bid:
                wins += 1
                successes += np.random.random() < VALUE
    return regrets


def ucbid_regrets(horizon: int, runs: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    wins, successes = np.ones(runs), (rng.random(runs) < VALUE).astype(float)
    regrets = np.full(runs, (1 - VALUE) ** 2 / 2)
    for t in range(2, horizon + 1):
        bids = np.minimum(successes / wins + np.sqrt(GAMMA * math.log(t) / 2 / wins), 1.0)
        regrets += (bids - VALUE) ** 2 / 2
        won = rng.random(runs) <= bids
        wins += won
        successes += won & (rng.random(runs) < VALUE)
    return regrets


def findroot_upper(mean: str, level: str, start: float, digits: int) -> Any:
    with mpmath.workdps(digits):
        p, d = mpmath.mpf(mean), mpmath.mpf(level)
        return mpmath.findroot(
            lambda q: p * mpmath.log(p / q) + (1 - p) * mpmath.log((1 - p) / (1 - q)) - d,
            (start, start * (1 + 1e-15)),
        )
