"""What theory says about a run of one of the three UCB policies: two constants of log² T."""

from __future__ import annotations

import functools
from fractions import Fraction
from typing import TYPE_CHECKING

from verify.language import evaluate, parse_expression
from verify.language.tree import Expr

if TYPE_CHECKING:
    from verify.engines.result import Regret

# Slides 9-12. Any bound on the density just above v may stand for beta, so f(v) gives the best constant.
THEOREMS = {
    "ucbid": "2*gamma*f(v)/F(v)",
    "klucbid": "8*gamma*v*(1 - v)*f(v)/F(v)",
    "bernstein": "8*gamma*w*f(v)/F(v)",
}


def why_no_bound(result: Regret) -> str | None:
    """None if a theorem covers this run."""
    if result.facts["family"] not in THEOREMS:
        return "The log² T theorems cover only ucbid, klucbid and bernstein."
    if not result.theorems_apply:
        return "The market breaks a hypothesis of the log² T theorems."
    if result.facts["settings"]["gamma"] <= 1:
        return "The log² T theorems need gamma > 1."
    return None


def bound_constant(result: Regret) -> float | None:
    if why_no_bound(result):
        return None
    return _value(parse_expression(THEOREMS[result.facts["family"]]), result)


def predicted_constant(result: Regret) -> float | None:
    """The constant that `verify derive rate` finds from the policy's bid formula."""
    if why_no_bound(result) or not 0 < result.facts["mean"] < 1:
        return None
    return _value(_prediction(result.facts["family"]), result)


@functools.cache
def _prediction(family: str) -> Expr:
    from verify.symbolic.rate import predict

    return predict(f"{family}(gamma=gamma)").constant


def _value(constant: Expr, result: Regret) -> float:
    facts = result.facts
    point = {"v": facts["mean"], "w": facts["variance"], "gamma": facts["settings"]["gamma"]}
    market = {"F": lambda _: facts["F"], "f": lambda _: facts["f"]}
    return float(
        evaluate(constant, {name: Fraction(value) for name, value in point.items()}, functions=market)
    )
