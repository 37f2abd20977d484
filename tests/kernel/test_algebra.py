"""What Z3 is told is true, and enough."""

import math
import random
from contextlib import suppress
from fractions import Fraction

import pytest

from verify.kernel.algebra import Algebra
from verify.kernel.goals import FALSE, Goal, fact
from verify.kernel.terms import Term

from . import reference
from .notation import DENSITIES, GRID, density, goal, is_false, term, value_of
from .reference import Undefined


def test_the_laws_given_to_z3_hold_of_the_true_values():
    algebra, checked = Algebra(math.inf), 0
    texts = [
        "log(x)",
        "erf(x)",
        "exp(x/2)",
        "abs(x)",
        "x^(1/3)",
        "f(x)",
        "G(x)",
        "F(x) - F(y)",
        "F(y) - F(1 - x)",
        "pi + log(2)",
    ]
    rng = random.Random(0)
    for subject, x in [(term(text), x) for text in texts for x in GRID[:9]]:
        point, law = {"x": x, "y": rng.choice(GRID)}, rng.choice(DENSITIES)
        with suppress(Undefined):
            pins = [fact(term(name) - number, "==") for name, number in point.items()]
            for part in map(Term.of, subject.atoms):
                number = value_of(part, point, law)
                slack = 0 if reference.is_exact(number) else Fraction(1, 10**12)
                centre = number if not slack else Fraction(float(number))
                pins += [fact(part - centre + slack, ">="), fact(centre + slack - part, ">=")]
            assert algebra.decide(Goal(tuple(pins), FALSE), 24) == "sat", (subject.atoms, point)
            checked += 1
    assert checked > 70


@pytest.mark.parametrize(
    "subject",
    [
        goal("x^2 > 0"),
        goal("1/x > 0"),
        goal("1/x < 1 => x > 1"),
        goal("x != 0 => x > 0"),
        goal("x == 0"),
        goal("x integer => x > 0"),
        goal("x integer"),
        goal("x >= 0 => sqrt(x) <= x"),
        goal("x >= 1 => sqrt(x) <= x^(1/3)"),
        goal("exp(x/2) <= exp(x/3)"),
        goal("abs(x) == x"),
        goal("log(x) > 0 => x > 0"),
        goal("x < y => F(x) < F(y)"),
        goal("0 <= x <= 1 => f(x) <= 1"),
        goal("G(x) <= 1"),
        goal("x < y => f(x) <= f(y)"),
        goal("x >= 0 => f(x) >= 1", density("f >= 1")),
        goal("0 <= x <= 1/2 => f(x) >= 2", density("f >= 2", "1/4", "3/8")),
        goal("1/4 <= x <= 1 => f(x) >= 2", density("f >= 2", "1/4", "3/8")),
        goal("0 <= x <= 1 => f(x) > 1", density("f >= 1")),
    ],
)
def test_z3_does_not_confirm_a_false_goal(subject):
    assert is_false(subject)
    assert Algebra(math.inf).decide(subject, 24) == "sat"


@pytest.mark.parametrize(
    "subject",
    [
        goal("1/x > 1 => x < 1"),
        goal("1/x^2 > 0"),
        goal("x >= 1 => x^(1/3) <= sqrt(x)"),
        goal("x > 1 => x*log(x)*exp(-x) > 0"),
        goal("x > pi => x > 3.1415"),
        goal("x <= y => F(x) <= F(y)"),
        goal("1/4 <= x <= 3/8 => f(x) >= 2", density("f >= 2", "1/4", "3/8")),
    ],
)
def test_z3_confirms_a_true_goal(subject):
    assert Algebra(math.inf).decide(subject, 24) == "unsat"
