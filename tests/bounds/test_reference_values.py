"""Values computed outside the toolkit, one for each kind of input that libraries get wrong."""

import doctest
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from verify import bounds
from verify.errors import InputError

ROOTS = [
    ("0.2", "0.01", "0.1476166974326657227", "0.26033149559229075403402714452106264853835026945047"),
    ("1e-9", "1e-9", "1.585943396297604497e-10", "3.146193217244413306e-9"),
    ("0", "1e-15", "0", "9.999999999999995000e-16"),
    ("1", "3/38", "0.9240885594051769031", "1"),
    ("0.2", "3.8e-14", "0.1999998897276251833", "0.2000001102724052167"),
    ("0.9", "5", "0.002694725213902319062", "0.999999999999999999999993"),
    ("0.0008", "5e-6", "0.0007138898449022706546", "0.0008927652130887626025"),
]


def exactly(value):
    return pytest.approx(value, rel=1e-12, abs=0)


@pytest.mark.parametrize(("mean", "level", "lower", "upper"), ROOTS)
def test_kl_roots(mean, level, lower, upper):
    p, d = float(mean), float(Fraction(level))
    for function, expected in ((bounds.kl_lower, lower), (bounds.kl_upper, upper)):
        assert function(p, d) == exactly(float(expected))
        assert function([p] * 9, d) == exactly([float(expected)] * 9)
        assert function(mean, level) == exactly(float(expected))
        with mpmath.workdps(60):
            assert abs(function(mean, level, digits=50) - mpmath.mpf(expected)) <= 1e-18 * float(expected)


def test_fifty_digits_whatever_mpmaths_precision():
    with mpmath.workdps(5):
        upper = bounds.kl_upper("0.2", "0.01", digits=50)
    assert mpmath.nstr(upper, 50) == ROOTS[0][3]


def test_divergence():
    assert bounds.kl("0.3", "0.300000001") == exactly(2.38095237792895e-18)
    assert bounds.kl(1e-18, 2e-18) == exactly(3.06852819440055e-19)
    assert bounds.kl(0, 0.3) == exactly(0.356674943938732)
    assert bounds.kl(0.5, 1) == bounds.kl(0.5, 0) == bounds.kl("0.5", 1, digits=20) == math.inf
    assert bounds.kl(0, 0) == bounds.kl(1, 1) == bounds.kl("1", "1", digits=5) == 0


def test_equal_values_have_no_variance_and_a_finite_index():
    mean, variance = bounds.moments([0.1, 0.1, 0.1])
    assert (mean, variance) == (0.1, 0)
    assert bounds.bernstein(mean, 300, 1, variance)[1] == exactly(0.1 + (1 + math.log(3)) / 100)


def test_infinite_level_allows_everything():
    assert (bounds.kl_lower(0.3, math.inf), bounds.kl_upper(0.3, math.inf)) == (0, 1)
    assert bounds.hoeffding(0.3, 5, math.inf) == bounds.bernstein(0.3, 5, math.inf, 0) == (0, 1)


def test_arrays_broadcast_and_are_left_alone():
    means = np.linspace(0, 1, 12, dtype=np.float32).reshape(3, 4).T
    means.flags.writeable = False
    levels = [0.1, 0.2, 0.3]
    uppers = bounds.kl_upper(means, levels)
    assert uppers.shape == (4, 3)
    assert uppers[1, 2] == exactly(bounds.kl_upper(float(means[1, 2]), 0.3))
    assert bounds.kl_upper([], 0.1).shape == (0,)


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize(
    ("function", "arguments", "named"),
    [
        (bounds.kl_upper, (1.5, 0.1), "mean"),
        (bounds.kl_upper, (0.5, -0.01), "level"),
        (bounds.kl_lower, (0.5, math.nan), "level"),
        (bounds.kl_lower, (math.nan, 0.1), "mean"),
        (bounds.kl_upper, ([0.5, 2], 0.1), "mean"),
        (bounds.kl_upper, ("half", 0.1), "mean"),
        (bounds.kl_upper, ("1/0", 0.1), "mean"),
        (bounds.kl_upper, (None, 0.1), "mean"),
        (bounds.kl_upper, (0.5j, 0.1), "mean"),
        (bounds.kl_upper, ("0.5", "1e999999999"), "level"),
        (bounds.kl_upper, ([0.1, 0.2], [1, 2, 3]), "mean"),
        (bounds.kl, (0.5, -1e-300), "q"),
        (bounds.hoeffding, (0.5, 0, 1), "n must"),
        (bounds.hoeffding, (0.5, 2.5, 1), "n must"),
        (bounds.bernstein, (0.5, 10, 1, -1e-18), "variance"),
    ],
)
def test_nonsense_names_the_argument(function, arguments, named, digits):
    with pytest.raises(InputError, match=named):
        function(*arguments, digits=digits)


@pytest.mark.parametrize("digits", [0, 2.5, 10**9])
def test_digits_are_limited(digits):
    with pytest.raises(InputError, match="digits"):
        bounds.kl_upper("0.2", "0.01", digits=digits)


def test_docstring_examples():
    outcome = doctest.testmod(bounds)
    assert outcome.attempted and not outcome.failed
