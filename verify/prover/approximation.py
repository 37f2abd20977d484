"""Moves that replace logarithms and exponentials by rational functions on the right side of them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from math import factorial

from flint import fmpq, fmpq_mat

from verify.kernel.calculus import exp, log, substitute
from verify.kernel.goals import Fact, Goal, fact
from verify.kernel.terms import ONE, Invalid, Term, fraction, total, variable
from verify.prover.plans import Move, Plan, single
from verify.prover.sampling import is_plausible, sample
from verify.prover.shapes import LogGroup, difficulty, exponential_parts, log_groups, varying
from verify.prover.tidying import Check

U = variable("u")
# A part of the target, the lemma about u that bounds it from below, the value of u, and the lemma's multiple.
Estimate = tuple[tuple[Fact, ...], Term, Term, Term]


@cache
def _log_above(n: int) -> Term:
    """The Pade approximant [n + 1, n] of log u at 1, which lies above it for every u > 0."""
    series = [fmpq(0)] + [fmpq((-1) ** (k + 1), k) for k in range(1, 2 * n + 2)]
    below = [fmpq(1)]
    if n:
        rows = range(n + 2, 2 * n + 2)
        matrix = fmpq_mat([[series[k - j] for j in range(1, n + 1)] for k in rows])
        below += matrix.solve(fmpq_mat([[-series[k]] for k in rows])).entries()
    above = [sum((below[j] * series[k - j] for j in range(min(k, n) + 1)), fmpq(0)) for k in range(n + 2)]
    top, bottom = (total(fraction(c) * (U - 1) ** k for k, c in enumerate(part)) for part in (above, below))
    return top / bottom


def _log_estimate(goal: Goal, group: LogGroup, order: int) -> Estimate | None:
    points = sample(goal)
    side, sign = points.sign(group.coefficient), points.sign(group.argument)
    if not side or not sign:
        return None
    return (
        (fact(U, ">"),),
        _log_above(order) - log(U),
        (sign * group.argument) ** -side,
        side * group.coefficient,
    )


def _exp_estimate(goal: Goal, growth: Term, scale: Term, order: int) -> Estimate | None:
    side, exponent = sample(goal).sign(scale), log(growth)
    taylor = total(U**k / factorial(k) for k in range(2 * order + 2))
    if side == 1:
        return (), exp(U) - taylor, exponent, scale
    if side == -1 and sample(goal).sign(substitute(taylor, {"u": -exponent})) == 1:
        return (fact(taylor, ">"),), ONE / taylor - exp(-U), -exponent, -scale
    return None


def _estimated(goal: Goal, estimates: list[Estimate | None]) -> Iterator[Plan]:
    plan = rest = Plan(goal)
    for estimate in estimates:
        if estimate is None:
            return
    term = goal.claim.term
    for conditions, lemma, value, multiple in filter(None, estimates):
        excess = substitute(lemma, {"u": value})
        # The kernel rescales each target, so the multiple is rescaled with it.
        lower = sample(goal).settled(term - multiple * excess)
        scale = rest.goal.claim.term / term
        term = lower
        gap, rest, *_ = rest.by("bound", scale * lower, False)
        gap.by("cite", conditions, fact(lemma, ">="), (), (("u", value),))[0].by("factor", excess)
    if is_plausible(rest.goal):
        yield plan


def _first_that_fits(goal: Goal, parts: list[partial[Estimate | None]], orders: range) -> Iterator[Plan]:
    for order in orders:
        with suppress(Invalid):
            for plan in _estimated(goal, [part(order) for part in parts]):
                yield plan
                return


def moves(goal: Goal, _: Check) -> Iterator[Move]:
    term = goal.claim.term
    now = difficulty(term)
    logs = varying(term.atoms, "log")
    parts = []
    if logs and (grouped := log_groups(term, logs)):
        groups = grouped[0]
        with_constants = log_groups(term, [atom for atom in term.atoms if atom.kind == "log"])
        if with_constants and len(with_constants[0]) == len(groups):
            groups = with_constants[0]
        parts = [partial(_log_estimate, goal, group) for group in groups]
        for group in groups:
            if sample(goal).sign(group.coefficient) is None:
                yield now + 6, partial(iter, [single(goal, "split", fact(group.coefficient, ">="))])
    if not parts:
        parts = [partial(_exp_estimate, goal, g, c) for g, c in exponential_parts(term).items() if g != ONE]
    if parts:
        yield now - 1, partial(_first_that_fits, goal, parts, range(2))
        yield now + 2, partial(_first_that_fits, goal, parts, range(2, 6))
    for part in parts if len(parts) > 1 else ():
        yield now + 3, partial(_first_that_fits, goal, [part], range(2))
