"""Claims with O(g) or o(g): the measured part gets a growth law, and the rest is expanded exactly."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from verify.auction.parameters import LimitError
from verify.engines.conjectures.bench import Bench, time_grid
from verify.engines.conjectures.estimates import ALARM, Array, Estimate, apply
from verify.engines.conjectures.formulas import QUANTITIES, Point, mentions, terms
from verify.engines.conjectures.growth import Growth, possible_laws
from verify.engines.conjectures.orders import (
    CONSTANT,
    ZERO,
    NoExpansion,
    Order,
    Term,
    leading,
    order_text,
    split_remainders,
)
from verify.engines.conjectures.question import MAX_TIME, Inequality
from verify.engines.conjectures.runs import COST_RATIO, LEVELS, Effort
from verify.engines.conjectures.settling import settled_from
from verify.engines.conjectures.space import Coordinates, coordinate_near, lattice
from verify.engines.conjectures.wording import Outcome, extent, figure, measured, place, slice_of
from verify.errors import InputError
from verify.language import to_text
from verify.language.tree import Call, Expr, Var, call, num, variables, walk

CLEAR = 3.5
FIRST_LOOK = Effort(1, for_growth=True)
_FIRST_TIME = 1e6
# Leading terms count as cancelling exactly only where what is left is this small a part of them.
_CANCELLED = 1e-3

State = Literal["holds", "fails", "open", "unsettled"]


@dataclass(frozen=True)
class Parts:
    """small - large = factor * core + known, where only `core` must be measured; `size` is g."""

    core: Expr
    factor: Expr
    known: Expr
    size: Expr
    kind: str


@dataclass(frozen=True)
class Curve:
    point: Point
    times: Array
    core: Estimate
    settled: bool
    effort: Effort
    work: float


@dataclass(frozen=True)
class Finding:
    """`pressure` is the measured growth as a share of what the claim allows, where their orders are equal."""

    curve: Curve
    state: State
    laws: Sequence[Growth]
    allowed: Term
    pressure: float
    by_constant: bool


class AsymptoticTrial:
    def __init__(self, bench: Bench, inequality: Inequality, names: Sequence[str], share: float) -> None:
        self.bench, self.inequality = bench, inequality
        self.until = bench.spent + share * 0.5 * bench.timeout
        self.plain, self.remainders = split_remainders(inequality.gap)
        growing = bench.question.needs(inequality.gap)
        times = [name for name in bench.question.times if name in growing]
        if not times:
            raise InputError("O(...) and o(...) describe growth in T or t, and the statement has neither.")
        self.time = times[0]
        self.names = [name for name in names if name != self.time]
        self.coordinates: dict[tuple[float, ...], Coordinates] = {}

    def points(self) -> list[Point]:
        """Closed ends, the middle, and points near the ends, though not so near that nothing settles by 1e12."""
        levels = []
        for name in self.names:
            hull = self.bench.space.hull[name]
            ends = [*_toward(0, hull.low, hull.low_open), *_toward(1, hull.high, hull.high_open)]
            levels.append([0.5, *ends, *[0.3, 0.7] * (len(self.names) == 1)])
        marks = self.bench.space.landmarks(self.names, self.bench.question.landmarks)
        found = [self._point(coordinates) for coordinates in (*lattice(levels, 30), *marks)]
        if sum(point is not None for point in found) < min(len(found), 4):
            found += map(self._point, lattice([np.linspace(0.15, 0.85, 15).tolist()] * len(levels), 300))
        return list({tuple(point.values()): point for point in found if point is not None}.values())[:40]

    def _point(self, coordinates: Coordinates) -> Point | None:
        point = self.bench.space.point(self.names, coordinates, {})
        if point is not None:
            self.coordinates[tuple(point.values())] = coordinates
        return point

    def _leading(self, expr: Expr, point: Point) -> Term:
        def constant(node: Expr) -> float | None:
            if self.time in self.bench.question.needs(node) or mentions(node, *QUANTITIES):
                return None
            if math.isnan(value := float(self.bench.value(node, point))):
                self.bench.require_defined(node, point, Effort())
            return value

        return leading(expr, self.time, constant)

    def _expands(self, expr: Expr, point: Point) -> bool:
        try:
            self._leading(expr, point)
        except NoExpansion:
            return False
        return True

    def parts(self, point: Point) -> Parts:
        if not all(self._expands(size, point) for _, size in self.remainders):
            size = functools.reduce(
                functools.partial(call, "+"), (call("abs", g) for _, g in self.remainders)
            )
            kind = min(kind for kind, _ in self.remainders)
            return Parts(call("/", self.plain, size), num(1), num(0), num(1), kind)
        kind, size = max(
            self.remainders, key=lambda each: (self._leading(each[1], point).order, each[0] == "O")
        )
        signed = [term if sign > 0 else call("neg", term) for sign, term in terms(self.plain)]
        known = [term for term in signed if self._expands(term, point)]
        if not self._expands(_total(known), point):
            known = []
        core, factor = _total([term for term in signed if term not in known]), num(1)
        while isinstance(core, Call):
            match core.name, core.args:
                case "neg", (inner,):
                    core, factor = inner, call("neg", factor)
                case "*", (first, inner) if self._expands(first, point):
                    core, factor = inner, call("*", factor, first)
                case "*" | "/", (inner, second) if self._expands(second, point):
                    core, factor = inner, call(core.name, factor, second)
                case _:
                    break
        return Parts(core, factor, _total(known), size, kind)

    def measure(self, point: Point, effort: Effort, like: Curve | None = None) -> Curve | None:
        """The core at five late times, those of `like` if given. None if the point is out of reach."""
        bench = self.bench
        try:
            core = self.parts(point).core
            times, settled = (like.times, like.settled) if like else self._window(point)
            if not len(times):
                return None
            before = bench.spent
            estimate = bench.along(core, point, self.time, times, effort)
        except LimitError:
            return None
        if np.isnan(estimate.value[-1]):
            bench.require_defined(core, {**point, self.time: times[-1]}, effort)
        return Curve(point, times, estimate, settled, effort, bench.spent - before)

    def _window(self, point: Point) -> tuple[Array, bool]:
        """Times by which the regime has settled, if it does, and at which the assumptions hold."""
        bench, top = self.bench, MAX_TIME
        if bench.any_auction(point).max_time < top:
            return np.empty(0), False
        asked = [
            node.args[0] for node in walk(self.plain) if isinstance(node, Call) and node.name in QUANTITIES
        ]
        for time in (time for time in asked if variables(time) == {self.time}):
            while top > 1e8 and bench.value(time, {self.time: top}) > MAX_TIME:
                top //= 10
        decades = np.round(np.geomspace(_FIRST_TIME, top, 13))
        allowed = np.ones(len(decades), dtype=bool)
        for relation, needed in bench.space.assumptions:
            if self.time in needed and {self.time} < needed <= {self.time, *point}:
                allowed &= [bench.space.holds(relation, {**point, self.time: time}) for time in decades]
        if not allowed[-1]:
            return np.empty(0), False
        first = decades[allowed.argmax()]
        if not mentions(self.plain, "sup"):
            first = max(first, self._settled_from(point, decades))
        settled = first <= top / 100
        return np.round(np.geomspace(first if settled else top / 1e3, top, 5)), bool(settled)

    def _settled_from(self, point: Point, times: Array) -> float:
        if self.time in self.bench.question.auction_variables or not mentions(self.plain, *QUANTITIES):
            return 0.0
        times = times[::3] if self.bench.is_fixed_by(self.time, point) else times
        mse = self.bench.along(call("mse", Var(self.time)), point, self.time, times, Effort())
        return settled_from(self.bench.any_auction(point), times, mse.value)

    def _ends_are_settled(self, point: Point) -> bool:
        """A worst case over v >= 1e-6 also takes its final form only when that end does."""
        hidden = [name for name in self.bench.question.variables if name not in point and name != self.time]
        levels = [
            [u for u, is_open in ((0.0, hull.low_open), (1.0, hull.high_open)) if not is_open] or [0.5]
            for hull in (self.bench.space.hull[name] for name in hidden)
        ]
        ends = [self.bench.space.point(hidden, coordinates, point) for coordinates in lattice(levels, 8)]
        times = np.round(np.geomspace(_FIRST_TIME, MAX_TIME, 13))
        return not hidden or all(self._settled_from(end, times) <= 1e8 for end in ends if end)

    def conclude(self, curve: Curve, z: float) -> Finding:
        point, times = curve.point, curve.times
        parts = self.parts(point)
        factor, known, size = (self._leading(expr, point) for expr in (parts.factor, parts.known, parts.size))
        claimed = [known.order, size.order]
        own = [tuple(round(x - y, 12) for x, y in zip(order, factor.order, strict=True)) for order in claimed]
        laws = possible_laws(curve.core, times, z, [(a, k, j) for a, k, j in own if math.isfinite(a)])
        scaled = [law.times(factor.coefficient, factor.order) for law in laws]
        answers = {_holds(law, known, size.order, parts.kind) for law in scaled}
        factors, knowns = (
            self.bench.evaluate(expr, {**point, self.time: times}, Effort()).expanded(times.shape)
            for expr in (parts.factor, parts.known)
        )
        part = apply(np.multiply, factors, curve.core)
        if answers == {None}:
            left = apply(np.add, part, knowns).widened(*[1e-13 * np.abs(part.value)] * 2)
            if abs(left.value[-1]) + left.error(z)[-1] <= _CANCELLED * abs(part.value[-1]):
                rest = possible_laws(left, times, z, [size.order])
                answers = {_holds(law, ZERO, size.order, parts.kind) for law in rest}
                if size.order == known.order and answers != {False}:
                    answers = {True}
        by_constant = any(law.order == known.order >= size.order for law in scaled)
        state: State = "holds" if answers == {True} else "fails" if answers == {False} else "open"
        # Regret grows more slowly once it settles, so an upper bound that holds by its order goes on holding.
        if not curve.settled and (state != "holds" or by_constant or part.value[-1] < 0):
            state = "unsettled"
        rises = np.diff(part.value)[-1], -np.diff(knowns.value)[-1]
        pressure = (rises[0] / rises[1]) ** np.sign(rises[0]) if rises[0] * rises[1] > 0 else 0.0
        allowed = (
            known
            if known.order > size.order or (by_constant and parts.kind == "o")
            else Term(math.nan, size.order)
        )
        return Finding(curve, state, scaled, allowed, float(pressure), by_constant)

    def _decided(self, finding: Finding) -> Finding:
        """Add runs while the laws disagree. A failure must show again on fresh draws, by a wide margin."""
        level = FIRST_LOOK.level - (finding.state == "fails")
        while finding.state in ("open", "fails") and (level := level + 1) < LEVELS:
            if level > FIRST_LOOK.level and self.bench.spent + COST_RATIO * finding.curve.work > self.until:
                break
            effort = self.bench.fresh(level, for_growth=True)
            curve = self.measure(finding.curve.point, effort, finding.curve) or finding.curve
            finding = self.conclude(curve, CLEAR)
            if finding.state == "fails" and self.conclude(curve, ALARM).state == "fails":
                return finding if self._ends_are_settled(curve.point) else replace(finding, state="unsettled")
        return replace(finding, state="open") if finding.state == "fails" else finding

    def _find(self, point: Point | None) -> list[Finding]:
        curve = None if point is None else self.measure(point, FIRST_LOOK)
        return [self.conclude(curve, CLEAR)] if curve else []

    def _toward_the_ends(self, finding: Finding) -> list[tuple[Finding, Finding]]:
        """Pairs of points, a decade apart, that go on from this one toward each end that it is near."""
        coordinates, pairs = self.coordinates[tuple(finding.curve.point.values())], []
        for index, u in enumerate(coordinates):
            if abs(u - 0.5) > 0.2:
                steps = [
                    (*coordinates[:index], coordinate_near(u > 0.5, d), *coordinates[index + 1 :])
                    for d in (1e-2, 1e-3)
                ]
                if len(pair := [found for step in steps for found in self._find(self._point(step))]) == 2:
                    pairs.append((pair[0], pair[1]))
        return pairs

    def outcome(self) -> Outcome:
        first = [finding for point in self.points() for finding in self._find(point)]
        if not first:
            reach = (
                "This policy is played round by round, and cannot be run for long enough to show its growth."
            )
            stateful = any(not self.bench.any_auction(point).leaps for point in self.points()[:1])
            return Outcome(
                "unknown", reach if stateful else "No point was found that meets the assumptions as T grows."
            )
        pairs = []
        if pressed := [finding for finding in first if finding.by_constant and finding.pressure]:
            pairs = self._toward_the_ends(max(pressed, key=lambda finding: finding.pressure))
        everything = [*first, *(finding for pair in pairs for finding in pair)]
        findings = []
        for finding in sorted(
            everything, key=lambda each: (each.state != "fails", -each.pressure * each.by_constant)
        ):
            findings.append(self._decided(finding))
            if findings[-1].state == "fails":
                return self._told(
                    "contradicted", findings[-1], "It fails{place}: {law}, and the claim allows {allowed}."
                )
        holding = [finding for finding in findings if finding.state == "holds"]
        # Next to an end, few decades are left after the regime settles, and an open fit there is no hint.
        doubts = [
            f
            for f in findings
            if f.state == "open" and (f.curve.times[0] < 3e8 or f.pressure > 0.8 or not holding)
        ]
        if doubts:
            return self._told(
                "unknown", doubts[0], "The fit is unclear{place}: {law}, and the claim allows {allowed}."
            )
        rising = [outer for inner, outer in pairs if outer.pressure > 2 * inner.pressure > 0]
        rising += [
            f for f in findings if f.state == "unsettled" and (not holding or (pressed and f.pressure > 1))
        ]
        if rising:
            told = (
                "The growth has not settled{place} by {top}, and"
                if not holding
                else "The margin shrinks toward an end of the range, as{place}, and"
            )
            return self._told("unknown", rising[0], told + " longer horizons are out of reach.")
        closest = max(
            holding,
            key=lambda f: (f.by_constant, f.pressure * f.by_constant, max(law.order for law in f.laws)),
        )
        where = extent([finding.curve.point for finding in holding], {})
        where = "" if not self.names else " " + where
        left_out = len(findings) - len(holding)
        note = f" {left_out} more lay too near an end to settle." if left_out else ""
        return self._told(
            "supported",
            closest,
            f"No violation in the growth up to {{top}}{where}. In the closest call{{place}}, {{law}}, and the claim allows {{allowed}}.{note}",
        )

    def _told(self, verdict: str, finding: Finding, template: str) -> Outcome:
        curve, parts = finding.curve, self.parts(finding.curve.point)
        rough = self.conclude(curve, 2.13).laws or finding.laws
        sign = -1 if rough and rough[0].high <= 0 else 1
        subject = to_text(
            parts.core
            if parts.factor in (num(1), call("neg", num(1)))
            else call("*", parts.factor, parts.core)
        )
        law = f"{subject} {_described([law.times(sign, CONSTANT) for law in rough], self.time)}"
        order = order_text(finding.allowed.order, self.time)
        if math.isnan(finding.allowed.coefficient):
            allowed = f"{parts.kind}({order})"
        else:
            allowed = f"{'no less than' if sign < 0 else 'no more than'} {figure(-sign * finding.allowed.coefficient, 4)}*{order}"
        reason = template.format(
            place=place(curve.point), law=law, allowed=allowed, top=f"{self.time} = {figure(curve.times[-1])}"
        )
        evidence = {
            "law": law,
            "allowed": allowed,
            "pressure": finding.pressure if finding.by_constant else None,
        }
        closeness = finding.pressure - 1 if finding.by_constant else -1.0
        return Outcome(verdict, reason, curve.point, None, self._slice(curve), closeness, evidence)

    def _slice(self, curve: Curve):
        """Both sides without their remainders; a side that is only a remainder shows g, scaled to meet the other."""
        costly = self.bench.is_fixed_by(self.time, curve.point)
        times = curve.times if costly else time_grid(10, curve.times[-1], 0, 4)
        sides = []
        for side in self.inequality.sides:
            plain, remainders = split_remainders(side)
            values = self.bench.along(plain, curve.point, self.time, times, Effort()).value
            if remainders and not values.any():
                values = self.bench.along(remainders[0][1], curve.point, self.time, times, Effort()).value
            sides.append(values)
        return slice_of(self.time, times, sides[0], sides[1], float(times[-1]))


def _toward(side: int, end: float, is_open: bool) -> list[float]:
    """Coordinates at and near one end of a range. Only 0 and 1 are likely to differ from their neighbours."""
    if math.isinf(end):
        return [0.72 if side else 0.28]
    return [coordinate_near(side, 1e-2)] * (is_open or end in (0, 1)) + [float(side)] * (not is_open)


def _total(parts: Sequence[Expr]) -> Expr:
    return functools.reduce(functools.partial(call, "+"), parts) if parts else num(0)


def _holds(law: Growth, known: Term, size: Order, kind: str) -> bool | None:
    """Whether law + known <= O(size), or o(size). None if the leading terms may cancel."""
    top = max(law.order, known.order)
    if top < size or (top == size and kind == "O") or top == ZERO.order:
        return True
    low, high = (law.low, law.high) if law.order == top else (0.0, 0.0)
    offset = known.coefficient if known.order == top else 0.0
    return True if high + offset < 0 else False if low + offset > 0 else None


def _described(laws: Sequence[Growth], time: str) -> str:
    if not laws:
        return "follows no one law"
    law = laws[0]
    if law.low == -math.inf and law.high == math.inf and len(laws) == 1:
        return "is lost in the noise"
    if math.isfinite(law.high - law.low):
        constant = measured(Estimate.of((law.low + law.high) / 2, (law.high - law.low) / 2), 4)
        return (
            f"tends to {constant}"
            if law.order <= CONSTANT and law.order[0] in (0, -math.inf)
            else f"goes as ({constant})*{order_text(law.order, time)}"
        )
    low, high = (order_text(pick(law.order for law in laws), time) for pick in (min, max))
    return f"goes as {low}" if low == high else f"goes as something from {low} to {high}"
