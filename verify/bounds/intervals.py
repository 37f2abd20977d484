"""The three confidence intervals for the mean of n values in [0, 1], at the level L = log(1/delta)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import arb

from verify.bounds import precise
from verify.bounds.inputs import COUNT, LEVEL, PROBABILITY, VARIANCE, Exact
from verify.bounds.precise import Real

METHODS = ("hoeffding", "kl", "bernstein")
RANGES = {"mean": PROBABILITY, "n": COUNT, "level": LEVEL, "variance": VARIANCE}


def half_width(
    method: str, n: Any, level: Any, variance: Any, sqrt: Callable[[Any], Any], log: Callable[[int], Any]
) -> Any:
    """Hoeffding's or the empirical Bernstein half-width, in the arithmetic of `sqrt` and `log`."""
    if method == "hoeffding":
        return sqrt(level / n / 2)
    rate = (level + log(3)) / n
    return sqrt(2 * variance * rate) + 3 * rate


def enclose_end(method: str, upward: bool, inputs: tuple[Exact, ...], digits: int) -> Real:
    """One end of the interval for the inputs (mean, n, level, variance)."""

    def end(mean: Real, n: Real, level: Real, variance: Real) -> Real:
        if method == "kl":
            return (precise.kl_upper if upward else precise.kl_lower)(mean, level / n)
        width = half_width(method, n, level, variance, precise.sqrt, lambda x: arb(x).log())
        return precise.clip(mean + width if upward else mean - width)

    return precise.enclose(end, inputs, digits)
