"""Branch and bound on the box that a goal's facts give its variables."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

from flint import ctx

from verify.kernel.asymptotics import Edge
from verify.kernel.balls import taylor_form
from verify.kernel.goals import SIGNS, Fact, Goal, fact
from verify.kernel.intervals import Interval
from verify.kernel.terms import Invalid, Term, memoised, require, variable

Box = dict[str, tuple[Fraction, Fraction]]
PRECISION = 192


def numeric_bounds(facts: Iterable[Fact], name: str) -> tuple[Fraction | None, Fraction | None]:
    """The tightest of the facts `name >= number` and `name <= number`."""
    lows, highs = [], []
    for known in facts:
        if known.op in (">", ">=") and known.term.variables == {name}:
            if (low := (variable(name) - known.term).rational) is not None:
                lows.append(low)
            if (high := (variable(name) + known.term).rational) is not None:
                highs.append(high)
    return max(lows, default=None), min(highs, default=None)


def _holds_on(claim: Fact, box: Box, edges: list[str]) -> bool:
    """Whether the claim holds wherever it is defined on the box. Variables in `edges` are positive."""

    def settles(value: Interval) -> bool:
        possible = {
            s
            for s, can in ((-1, value.low < 0), (0, value.low <= 0 <= value.high), (1, value.high > 0))
            if can
        }
        return bool(possible) and possible <= SIGNS[claim.op]

    with suppress(Invalid):
        if settles(Interval.hull(taylor_form(claim.term, box))):
            return True
    at_zero: list[str | None] = [
        name for name in edges if box[name][0] == 0 and box[name][1] <= Fraction(1, 4)
    ]
    for t in at_zero or [None]:
        with suppress(Invalid):
            if settles(Edge(box, t).leading(claim.term)[0]):
                return True
    return False


@memoised
def encloses(goal: Goal, budget: int) -> bool:
    """Whether, on each of at most `budget` boxes, the target holds or a fact fails."""
    require(goal.claim.op in SIGNS, "only signs can be enclosed")
    whole: Box = {}
    for name in sorted(goal.variables):
        low, high = numeric_bounds(goal.facts, name)
        if low is not None and high is not None and low <= high:
            whole[name] = low, high
    require(goal.claim.term.variables <= whole.keys(), "a variable is unbounded")
    edges = [name for name in whole if fact(variable(name), ">") in goal.facts]
    exits = [known.opposite for known in goal.facts if _is_curved(known.term, whole) and known.op in SIGNS]
    pending = [(whole, 0)]
    with ctx.workprec(PRECISION):
        for _ in range(budget):
            box, depth = pending.pop()
            if not any(_holds_on(claim, box, edges) for claim in (goal.claim, *exits)):
                if not box or depth > 200:
                    return False
                name = list(box)[depth % len(box)]
                low, high = box[name]
                pending += [
                    ({**box, name: half}, depth + 1)
                    for half in ((low, (low + high) / 2), ((low + high) / 2, high))
                ]
            if not pending:
                return True
    return False


def _is_curved(term: Term, box: Box) -> bool:
    """Whether a fact can cut the box; a bound on one variable cannot."""
    is_bound = (
        len(term.atoms) == 1
        and term.atoms[0].kind == "var"
        and term.top.total_degree() + term.bottom.total_degree() == 1
    )
    return term.variables <= box.keys() and not (is_bound and term.bottom.is_one())
