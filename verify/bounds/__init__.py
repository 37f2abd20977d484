"""Confidence bounds for the mean of values in [0, 1].

Floats and arrays give float64 results, right to 1e-12 relative. With `digits`, each function takes single
numbers and returns mpmath numbers that are rounded outward. Text such as "0.2" or "1/3" is read exactly,
and a float as the binary number that it holds.
"""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from typing import Any

from verify.bounds import intervals, precise
from verify.bounds.inputs import LEVEL, PROBABILITY, read_digits, read_exact

__all__ = ["bernstein", "hoeffding", "kl", "kl_lower", "kl_upper", "moments"]

_FLOAT_DIGITS = 17
_PLAIN = (float, int)


def _floats() -> Any:
    """Loading numba takes longer than a whole `verify bound`, so it waits for the first float."""
    from verify.bounds import floats

    return floats


class _ScalarFunctions(dict[str, Any]):
    """Each is loaded on its first use, and later costs one look-up."""

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, _floats().scalar_function(name))


_scalar = _ScalarFunctions()


def _wants_exact(digits: int | None, *values: Any) -> bool:
    """Rounding exact inputs to floats first would lose the digits of kl("0.3", "0.300000001")."""
    exact = [isinstance(x, str | Fraction | Decimal) or hasattr(x, "_mpf_") for x in values]
    single = all(is_exact or isinstance(x, _PLAIN) for is_exact, x in zip(exact, values, strict=True))
    return digits is not None or (any(exact) and single)


def _working_digits(digits: int | None) -> int:
    return _FLOAT_DIGITS if digits is None else read_digits(digits)


def _rounded(value: precise.Real, digits: int | None, upward: bool | None) -> Any:
    number = precise.to_mpf(value, _working_digits(digits), upward)
    return float(number) if digits is None else number


def kl(p: Any, q: Any, *, digits: int | None = None) -> Any:
    """p log(p/q) + (1 - p) log((1 - p)/(1 - q)), with 0 log 0 = 0. It is infinite if q alone is 0 or 1.

    >>> round(kl(0, 0.3), 12), kl(0.5, 1)
    (0.356674943939, inf)
    """
    if digits is None and isinstance(p, _PLAIN) and isinstance(q, _PLAIN) and 0 <= p <= 1 and 0 <= q <= 1:
        return _scalar["kl"](p, q)
    if not _wants_exact(digits, p, q):
        return _floats().kl(p, q)
    inputs = read_exact("p", p, PROBABILITY), read_exact("q", q, PROBABILITY)
    return _rounded(precise.enclose(precise.kl, inputs, _working_digits(digits)), digits, None)


def _kl_bound(mean: Any, level: Any, digits: int | None, upward: bool) -> Any:
    if not _wants_exact(digits, mean, level):
        return _floats().kl_bound(mean, level, upward)
    inputs = read_exact("mean", mean, PROBABILITY), read_exact("level", level, LEVEL)
    formula = precise.kl_upper if upward else precise.kl_lower
    return _rounded(precise.enclose(formula, inputs, _working_digits(digits)), digits, upward)


def kl_upper(mean: Any, level: Any, *, digits: int | None = None) -> Any:
    """The largest q in [mean, 1] with kl(mean, q) <= level. For n values, the level is log(1/delta)/n.

    >>> round(kl_upper(0.2, 0.01), 12)
    0.260331495592
    """
    if (
        digits is None
        and isinstance(mean, _PLAIN)
        and isinstance(level, _PLAIN)
        and 0.0 <= mean <= 1.0
        and 0.0 <= level < 1e308
    ):
        return _scalar["kl_upper"](mean, level)
    return _kl_bound(mean, level, digits, upward=True)


def kl_lower(mean: Any, level: Any, *, digits: int | None = None) -> Any:
    """The smallest q in [0, mean] with kl(mean, q) <= level.

    >>> round(kl_lower(0.2, 0.01), 12)
    0.147616697433
    """
    if (
        digits is None
        and isinstance(mean, _PLAIN)
        and isinstance(level, _PLAIN)
        and 0.0 <= mean <= 1.0
        and 0.0 <= level < 1e308
    ):
        return _scalar["kl_lower"](mean, level)
    return _kl_bound(mean, level, digits, upward=False)


def _interval(method: str, digits: int | None, **arguments: Any) -> tuple[Any, Any]:
    if not _wants_exact(digits, *arguments.values()):
        lower, upper = _floats().interval(method, **arguments)
        return lower, upper
    inputs = tuple(read_exact(name, arguments[name], allowed) for name, allowed in intervals.RANGES.items())
    lower, upper = (
        _rounded(intervals.enclose_end(method, upward, inputs, _working_digits(digits)), digits, upward)
        for upward in (False, True)
    )
    return lower, upper


def hoeffding(mean: Any, n: Any, level: Any, *, digits: int | None = None) -> tuple[Any, Any]:
    """mean -+ sqrt(level/(2n)), clipped to [0, 1], where level = log(1/delta).

    >>> hoeffding(0.5, n=16, level=2)
    (0.25, 0.75)
    """
    return _interval("hoeffding", digits, mean=mean, n=n, level=level, variance=0)


def bernstein(mean: Any, n: Any, level: Any, variance: Any, *, digits: int | None = None) -> tuple[Any, Any]:
    """mean -+ (sqrt(2 variance l/n) + 3 l/n) with l = level + log 3, clipped to [0, 1].

    >>> [round(end, 6) for end in bernstein(0.2, n=1000, level=3, variance=0.16)]
    [0.151489, 0.248511]
    """
    return _interval("bernstein", digits, mean=mean, n=n, level=level, variance=variance)


def moments(values: Any) -> tuple[float, float]:
    """The mean and the centred variance, with divisor n, of values in [0, 1].

    >>> moments([0.1, 0.1, 0.1])
    (0.1, 0.0)
    """
    mean, variance = _floats().moments(values)
    return mean, variance
