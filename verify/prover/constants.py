"""The best constant of a claim: estimated by descent over its counterexamples, then bracketed by the kernel."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import inf
from typing import NamedTuple

import mpmath
import numpy as np
from flint import arb

from verify.errors import InputError
from verify.kernel.algebra import Algebra
from verify.kernel.balls import evaluate, exact
from verify.kernel.goals import Goal, Unread
from verify.kernel.terms import Atom, Invalid
from verify.language import evaluate as value_of
from verify.language import exact_value, parse_expression, to_text
from verify.language.claim import Claim
from verify.language.tree import Expr, Num, call, num, substitute
from verify.prover.cases import cases
from verify.prover.decision import decide
from verify.prover.densities import ranges_over_densities, stepped
from verify.prover.descent import Chart, Point, charts, minimise, rational, starts
from verify.prover.formulas import number
from verify.prover.plans import Plan
from verify.prover.sampling import Array
from verify.prover.search import Search
from verify.prover.shapes import roots
from verify.results import Result, Sharpened

GAP = Fraction(1, 2_000_000)  # each side of the bracket lies at most this far from the constant, relatively
BASES = (
    "log(2)",
    "e",
    "1/e",
    "log(3)",
    "pi",
    "1/log(2)",
    "pi^2",
    "1/pi",
    "e^2",
    "1/e^2",
    "1/(e - 1)",
    "log(2)^2",
)


class Estimate(NamedTuple):
    """The claim fails for constants beyond `value`, which `point` comes close to showing."""

    value: Fraction
    point: Point


def _fixed(claim: Claim, constant: str, value: Expr) -> Claim:
    values = {constant: value}
    statement, assumptions = (
        tuple(r.substitute(values) for r in part) for part in (claim.statement, claim.assumptions)
    )
    return replace(
        claim,
        statement=statement,
        assumptions=assumptions,
        market=claim.market and substitute(claim.market, values),
    )


class _Threshold:
    """In one case of a claim, the first constant at which each point is a counterexample, going in one direction."""

    def __init__(self, goal: Goal, constant: str, side: int) -> None:
        self.constant, self.side = constant, side
        failure = (*goal.facts, goal.claim.opposite)
        self.conditions = [
            known.term for known in failure if constant in known.term.variables and known.op in (">", ">=")
        ]
        self.candidates = [
            root
            for term in self.conditions
            if len(term.variables) > 1 or term == failure[-1].term
            for root in roots(term, constant)
        ]
        others = [known for known in failure if constant not in known.term.variables]
        self.goal = Goal.of(others, goal.claim)
        self.names = sorted(goal.variables - {constant})

    def at(self, point: dict[str, arb], known: dict[Atom, arb]) -> arb:
        values = []
        for root in self.candidates:
            with suppress(Invalid):
                values.append(evaluate(root, point, known))
        for value in sorted(values, key=lambda v: (self.side * v).mid()):
            if value.rel_accuracy_bits() < 90 and not value.is_zero():
                return arb("nan")  # too rough to tell, so more bits are asked for
            nudge = self.side * (abs(value) + 1e-30) * 1e-20
            if self._fails(point, value + nudge) and not self._fails(point, value - nudge):
                return value
        raise Invalid("no constant makes this point a counterexample")

    def _fails(self, point: dict[str, arb], value: arb) -> bool:
        with suppress(Invalid):
            return all(evaluate(term, {**point, self.constant: value.mid()}) > 0 for term in self.conditions)
        return False

    def descend(self, region: Chart, random: np.random.Generator) -> Estimate | None:
        base = arb(0)

        def height(z: Array) -> float:
            found = region.measure(z, self.at)
            return float(self.side * (found[0] - base)) if found else inf

        trials = starts(region.size, random, 10 * region.size + 1)
        z = min(trials, key=height)
        # The second descent measures from the first one's value, which doubles the digits.
        for _ in range(2 if region.size else 0):
            if found := region.measure(z, self.at):
                base = found[0].mid()
                z = minimise(height, z, 80 * region.size**2)
        found = region.measure(z, self.at)
        return found and Estimate(exact(found[0].mid()), rational(found[1]))


def _estimates(claim: Claim, constant: str, side: int, deadline: float) -> Iterator[Estimate]:
    """Ever better estimates, from descents in one case after another."""
    search, random = Search(Algebra(deadline)), np.random.default_rng(0)
    streams = []
    for variant in islice(stepped(claim), 2) if ranges_over_densities(claim) else [claim]:
        root = Plan(Goal((), Unread(variant.statement, variant.assumptions, variant.market)))
        for case in cases(root, search.evident):
            if (
                case.relation >= 0
                and case.plan.goal.claim.op in (">", ">=")
                and not search.evident(case.plan.goal)
            ):
                threshold = _Threshold(case.plan.goal, constant, side)
                if threshold.candidates:
                    streams.append((threshold, charts(threshold.goal, random, threshold.names)))
    best = None
    for _ in range(max(2, min(6, 24 // max(1, len(streams))))):
        for threshold, regions in streams:
            search.check_time()
            with suppress(Invalid):
                found = threshold.descend(next(regions), random)
                if found and (best is None or side * found.value < side * best.value):
                    yield (best := found)


def _closed_forms(value: Fraction) -> Iterator[Expr]:
    """Short formulas that agree with the value to ten digits or more."""
    tolerance = abs(value) / 10**10 + Fraction(1, 10**14)
    if abs((simple := value.limit_denominator(2000)) - value) <= tolerance:
        yield number(simple)
        return
    with mpmath.workdps(30):
        target = mpmath.mpmathify(value)
        pairs = [(base,) for base in BASES] + [("log(2)", "log(3)")] + [(f"sqrt({n})",) for n in (2, 3, 5, 6)]
        for invert in (False, True):
            for texts in pairs:
                bases = [parse_expression(text) for text in texts]
                vector = [1 / target if invert else target, mpmath.mpf(1), *map(value_of, bases)]
                relation = mpmath.pslq(
                    vector, tol=1e-11, maxcoeff=60 if len(bases) == 1 else 20, maxsteps=500
                )
                if relation and relation[0]:
                    yield _combination([int(n) for n in relation], [num(1), *bases], invert)


def _combination(relation: list[int], bases: list[Expr], invert: bool) -> Expr:
    scale, *weights = (n if relation[0] > 0 else -n for n in relation)
    texts = []
    for weight, base in sorted(zip(weights, map(to_text, bases), strict=True)):
        if weight:
            size = (
                base
                if abs(weight) == 1
                else f"{abs(weight)}{base[1:]}"
                if base[0] == "1"
                else f"{abs(weight)}*{base}"
            )
            texts.append(f"{'-' if weight > 0 else '+'} {size}")
    top = parse_expression(" ".join(texts).removeprefix("+ "))
    if invert:
        return call("/", num(scale), top)
    return top if scale == 1 else call("/", top, num(scale))


def _beside(value: Fraction, side: int, gap: Fraction) -> Fraction:
    """A short decimal on one side of the value, between a fifth of the gap and the gap away."""
    reach = abs(value) * gap or gap
    unit = Fraction(10) ** int(mpmath.floor(mpmath.log10(mpmath.mpmathify(reach * Fraction(4, 5)))))
    return side * ((side * value + reach) // unit) * unit


class _Bracket:
    def __init__(self, claim: Claim, constant: str, timeout: float) -> None:
        self.claim, self.constant, self.deadline = claim, constant, time.monotonic() + timeout

    def verdict(self, value: Expr, share: float, proving: bool = True, hint: Point | None = None) -> Result:
        seconds = max(0.05, min(10 * share * 3, (self.deadline - time.monotonic()) * share))
        return decide(_fixed(self.claim, self.constant, value), seconds, proving, hint)

    def estimate(self, side: int) -> Estimate | None:
        best = None
        with suppress(TimeoutError, Invalid):
            for best in _estimates(
                self.claim, self.constant, side, (3 * time.monotonic() + self.deadline) / 4
            ):  # noqa: B007
                pass
        return best if best and abs(best.value) < 1e15 else None

    def around(self, estimate: Estimate, side: int) -> Sharpened | None:
        """The bracket, if the claim does fail just beyond the estimate and not just short of it."""
        forms = list(islice(_closed_forms(estimate.value), 2))
        centre = next((v for v in map(exact_value, forms) if v is not None), estimate.value)
        refuted = proved = closed = None
        for gap in (GAP, 100 * GAP, 10_000 * GAP):
            value = _beside(centre, side, gap)
            result = self.verdict(number(value), 0.2, False, estimate.point)
            if result.verdict == "ill-posed":
                raise InputError(f"With {self.constant} = {value} the claim is ill-posed. {result.reason}")
            if result.verdict == "refuted":
                refuted = value
                break
        for form in forms:
            if self.verdict(form, 0.4).verdict == "proved":
                closed, proved = form, exact_value(form)
                break
        for gap in () if proved is not None else (GAP, 1000 * GAP, 100_000 * GAP):
            value = _beside(centre, -side, gap)
            verdict = self.verdict(number(value), 0.4).verdict
            if verdict == "refuted":
                return None
            if verdict == "proved":
                proved = value
                break
        is_tight = refuted is not None and abs(refuted - centre) <= 2 * GAP * (abs(centre) or 1)
        found = [
            f"{word} for {self.constant} = {_shown(v)}"
            for word, v in (("proved", proved), ("refuted", refuted))
            if v is not None
        ]
        reason = f"The claim is {' and '.join(found)}." if found else "Nothing was settled."
        if proved is None or not is_tight:
            reason += f" A numerical search puts the best constant near {float(estimate.value):.9g}."
        texts = (None if v is None else str(v) for v in (proved, refuted))
        return Sharpened(
            self.constant, *texts, to_text(closed) if closed and is_tight else None, reason=reason
        )


def _shown(value: Fraction) -> str:
    return to_text(number(value) if value.denominator < 100 else Num(value) if value > 0 else number(value))


def sharpen(claim: Claim, constant: str, timeout: float = 60.0) -> Sharpened:
    """Bracket the value of `constant` at which the claim stops being true."""
    if constant not in claim.variables:
        raise InputError(f"The claim has no variable {constant}.")
    bracket = _Bracket(claim, constant, timeout)
    partial = None
    for side in (1, -1):
        if (estimate := bracket.estimate(side)) and (found := bracket.around(estimate, side)):
            if found.proved:
                return found
            partial = partial or found
    if partial:
        return partial
    # No threshold was seen: the claim may be true, false or ill-posed for every value.
    result = decide(claim, max(0.05, min(10.0, bracket.deadline - time.monotonic())))
    if result.verdict == "ill-posed":
        raise InputError(f"The claim is ill-posed. {result.reason}")
    if result.verdict == "proved":
        return Sharpened(
            constant, reason=f"The claim is proved for every {constant} that the assumptions allow."
        )
    refuted = result.witness and exact_value(parse_expression(result.witness[constant]))
    reason = f"No value of {constant} was found for which the claim holds."
    return Sharpened(
        constant, refuted=None if refuted is None or result.witness is None else str(refuted), reason=reason
    )
