"""The Taylor expansion of the Bernoulli divergence."""

from __future__ import annotations

import functools
from fractions import Fraction

import sympy

from verify import bounds
from verify.errors import InputError
from verify.language import evaluate, integer
from verify.language.tree import Expr, Relation, Var, call
from verify.symbolic.derivation import Derivation, Step
from verify.symbolic.terms import F, Formula, equation, largest_difference, rest, shown, t, v, x

MAX_ORDER = 100
_FACTORED_TO = 6  # a higher coefficient is shorter as its two terms
_KL = v * sympy.log(v / (v + x)) + rest * sympy.log(rest / (rest - x))


def kl_coefficients(order: int) -> dict[int, Formula]:
    """The coefficient of x^k in kl(v, v + x), for k from 2 to `order`."""
    derivative, coefficients = sympy.expand_log(_KL, force=True).diff(x), {}
    for k in range(2, order + 1):
        derivative = derivative.diff(x) / k
        coefficient = derivative.subs(x, 0)
        if k <= _FACTORED_TO:
            top, bottom = sympy.fraction(sympy.together(coefficient))
            coefficient = sympy.factor(top.subs(rest, 1 - v)) / bottom
        coefficients[k] = coefficient
    return coefficients


def _total(terms: list[Expr]) -> Expr:
    return functools.reduce(lambda left, right: call("+", left, right), terms)


def derive_expansion(order: int | str) -> Derivation:
    order = integer(order, "order", least=2)
    if order > MAX_ORDER:
        raise InputError(f"order must be at most {MAX_ORDER}, not {order}.")
    coefficients = kl_coefficients(order)
    shift = sympy.sqrt(v * rest / (F(v) * t))
    powers = [shown(coefficient * x**k) for k, coefficient in coefficients.items()]
    along = [shown(coefficient * shift**k) for k, coefficient in coefficients.items()]
    kl, alternative = sympy.Function("kl")(v, v + x), call("sqrt", shown(shift**2))

    def with_remainder(left: Expr, terms: list[Expr], remainder: Formula) -> Relation:
        return Relation(left, "==", _total([*terms, call("O", shown(remainder))]))

    steps = (
        Step("The divergence between Bernoulli laws:", equation(kl, _KL)),
        Step(
            "It is 0 at x = 0, and so is its slope. The higher derivatives there give:",
            with_remainder(shown(kl), powers, x ** (order + 1)),
        ),
        Step(
            "Along the lower bound's alternative, as t grows:",
            with_remainder(
                call("kl", Var("v"), call("+", Var("v"), alternative)),
                along,
                t ** sympy.Rational(-order - 1, 2),
            ),
        ),
    )
    formulas = {"expansion": _total(powers), "alternative": _total(along)}
    return Derivation(f"The expansion of kl to order {order}", steps, formulas, _check(powers, along))


def _check(powers: list[Expr], along: list[Expr]) -> str:
    """At a tiny x, what the sum leaves out must be far smaller than its last term."""
    digits, pairs = 20 * len(powers) + 80, []
    for mean in (Fraction(1, 100), Fraction(3, 10), Fraction(4, 5)):
        step, chance = Fraction(1, 10**20), Fraction(2, 7)
        point = {"v": mean, "x": step, "t": mean * (1 - mean) / (chance * step**2)}
        truth = bounds.kl(mean, mean + step, digits=digits)
        for terms in (powers, along):
            value = functools.partial(evaluate, digits=digits, functions={"F": lambda _, F=chance: F})
            left_out = value(call("-", Var("kl"), _total(terms)), {**point, "kl": truth})
            pairs.append((left_out / value(terms[-1], point), 0))
    difference = largest_difference(pairs, 1e-12)
    return f"Checked against kl at x = 1e-20, for three v: in units of the last term, {difference}."
