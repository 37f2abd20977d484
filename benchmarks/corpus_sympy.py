"""SymPy's best shot at a claim. It has no prover for inequalities, so three of its tools are tried in turn.

Its sign rules run on variables rewritten so that their ranges are known. With one variable, it then solves
for the points that break the statement, and failing that minimises the gap between the sides.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from sympy.calculus.util import minimum
from sympy.core.function import AppliedUndef

from verify.language import Claim, parse_claim, to_sympy
from verify.language.tree import Relation

# How SymPy says that a problem is beyond it.
_GIVING_UP = (NotImplementedError, TypeError, ValueError)


def warm_up() -> None:
    verdict(parse_claim("exp(x) >= 1 + x", ["0 <= x <= 1"]), 1.0)


def verdict(claim: Claim, _limit: float) -> str:
    symbols = {name: sympy.Symbol(name, real=True) for name in claim.variables}
    assumptions = [_translate(relation, symbols) for relation in claim.assumptions]
    statement = [_translate(relation, symbols) for relation in claim.statement]
    if any(part.atoms(AppliedUndef) or part.rel_op in ("==", "!=") for part in statement):
        return "unknown"
    ranges, unused = dict.fromkeys(symbols.values(), sympy.S.Reals), []
    for assumption in assumptions:
        if (allowed := _range(assumption)) is None:
            unused.append(assumption)
        else:
            (x,) = assumption.free_symbols
            ranges[x] &= allowed
    verdicts = {_decide(part, ranges) for part in statement}
    # Dropping an assumption keeps a proof, but not a counterexample.
    if "refuted" in verdicts and not unused:
        return "refuted"
    return "proved" if verdicts == {"proved"} else "unknown"


def _translate(relation: Relation, symbols: dict[str, Any]) -> Any:
    def kl(p: Any, q: Any) -> Any:
        return sum(a * sympy.log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a != 0)

    sides = [side.replace(sympy.Function("kl"), kl).doit() for side in to_sympy(relation, symbols).args]
    return sympy.Rel(*sides, relation.op, evaluate=False)


def _range(assumption: Any) -> Any:
    """The interval to which the assumption confines its one variable, or None."""
    if len(assumption.free_symbols) == 1 and not assumption.atoms(AppliedUndef, sympy.floor):
        with contextlib.suppress(*_GIVING_UP):
            allowed = sympy.solveset(assumption, *assumption.free_symbols, sympy.S.Reals)
            return allowed if isinstance(allowed, sympy.Interval) else None
    return None


def _decide(relation: Any, ranges: dict[Any, Any]) -> str:
    gap, strict = relation.gts - relation.lts, relation.rel_op in "<>"
    present = sorted(gap.free_symbols, key=str)
    cases = itertools.product(*(_pieces(ranges[x]) for x in present))
    if all(_has_sign(gap.subs(list(zip(present, case, strict=True))), strict) for case in cases):
        return "proved"
    if not present:
        return "refuted" if _has_sign(-gap, not strict) else "unknown"
    if len(present) > 1:
        return "unknown"
    (x,) = present
    with contextlib.suppress(*_GIVING_UP):
        failures = sympy.solveset(gap <= 0 if strict else gap < 0, x, ranges[x])
        if failures.is_empty is not None:
            return "proved" if failures.is_empty else "refuted"
    with contextlib.suppress(*_GIVING_UP):
        least = minimum(gap, x, ranges[x])
        if _has_sign(least, strict):
            return "proved"
        if least.is_extended_negative:
            return "refuted"
    return "unknown"


def _pieces(allowed: Any) -> Sequence[Any]:
    """Terms that together take every value of the interval: its inside, and the ends that belong to it."""
    if not isinstance(allowed, sympy.Interval):
        return list(allowed)
    low, high, t = allowed.inf, allowed.sup, sympy.Dummy(positive=True)
    if low.is_finite:
        inside = (low + high * t) / (1 + t) if high.is_finite else low + t
    else:
        inside = high - t if high.is_finite else sympy.Dummy(real=True)
    return [inside, *(end for end in (low, high) if end in allowed)]


def _has_sign(gap: Any, strict: bool) -> bool:
    return any(form.is_positive if strict else form.is_nonnegative for form in _forms(gap))


def _forms(gap: Any) -> Iterator[Any]:
    yield gap
    for rewrite in (sympy.factor, sympy.expand, sympy.simplify):
        with contextlib.suppress(sympy.PolynomialError, *_GIVING_UP):
            yield rewrite(gap)
