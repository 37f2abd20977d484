"""Claims for every horizon: search for the worst point, and test it on draws that the search never saw."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from verify.auction.parameters import LimitError
from verify.engines.conjectures.bench import Bench
from verify.engines.conjectures.estimates import ALARM, Array, Estimate, apply
from verify.engines.conjectures.formulas import Point, mentions, terms
from verify.engines.conjectures.question import Inequality
from verify.engines.conjectures.runs import COST_RATIO, LEVELS, Effort
from verify.engines.conjectures.survey import Leader, Survey
from verify.engines.conjectures.wording import Outcome, extent, figure, measured, place, slice_of
from verify.language.tree import Call, Var
from verify.results import Slice

_ROUNDING = 1e-10
_CLEAR = 3.5  # standard errors by which a side must be the smaller
_HINT = 2.0
_EXACT_TIE = 1e-7
_SAMPLED_TIE = 0.005
_SAMPLED_EQUATION = 0.03


@dataclass(frozen=True)
class Look:
    """An inequality at one point and many times. `scale` is the size of its terms."""

    point: Point
    times: Array
    effort: Effort
    left: Estimate
    right: Estimate
    gap: Estimate
    scale: Array

    def score(self, z: float = _HINT) -> Array:
        """The violation that is fairly sure, as a share of the scale: from -1 to 1."""
        share = np.where(np.isinf(self.gap.value), np.sign(self.gap.value), self.gap.lowest(z) / self.scale)
        return np.where(self.scale == 0, -1e-9, np.clip(share, -1, 1))

    def violated(self, strict: bool, z: float = ALARM) -> NDArray[np.bool_]:
        lowest = self.gap.lowest(z)
        return (lowest > 0) | (self.gap.value == np.inf) | (strict & (lowest == 0))

    def open(self, strict: bool) -> NDArray[np.bool_]:
        """Where the inequality is not yet seen to hold."""
        highest = self.gap.highest(_CLEAR)
        return ((highest > 0) | (strict & (highest == 0))) & (self.gap.value != -np.inf)

    @property
    def error(self) -> Array:
        """The uncertainty of the gap, as a share of the larger side or term."""
        return np.nan_to_num(2 * self.gap.error(_HINT) / self.scale)

    def __getitem__(self, index: NDArray[np.bool_] | NDArray[np.intp]) -> Look:
        parts = (self.left[index], self.right[index], self.gap[index], self.scale[index])
        return Look(self.point, self.times[index], self.effort, *parts)


def without_sup(bench: Bench, inequality: Inequality) -> Inequality:
    """`sup(g, v) <= h` is `g <= h` for every v, which is cheaper to search and names the v."""
    match inequality.small:
        case Call("sup", (body, Var(name))) if name not in bench.question.needs(inequality.large):
            if not inequality.equation:
                return without_sup(bench, replace(inequality, small=body))
    return inequality


class FiniteTrial:
    def __init__(self, bench: Bench, inequality: Inequality, names: Sequence[str], share: float) -> None:
        self.bench, self.inequality = bench, inequality
        self.survey = Survey(bench, names, share * 0.14)
        self.until = bench.spent + share * 0.5 * bench.timeout
        self.unseen_from = math.inf
        self.cleared = False

    def look(self, point: Point, times: Array, effort: Effort) -> Look:
        scale, sides = np.zeros(times.shape), []
        for side in self.inequality.sides:
            total = Estimate.of(0.0)
            for sign, term in terms(side):
                value = self.bench.along(term, point, self.survey.axis, times, effort)
                total = apply(np.add if sign > 0 else np.subtract, total, value)
                scale = scale + np.abs(value.value)
            sides.append(total)
        gap = apply(np.subtract, *(reversed(sides) if self.inequality.flipped else sides))
        rounding = _ROUNDING * np.nan_to_num(scale, posinf=0.0)
        return Look(point, times, effort, *sides, gap.widened(rounding, rounding), scale)

    def _at(self, look: Look, index: int) -> Point:
        axis = self.survey.axis
        return {**look.point, **({axis: float(look.times[index])} if axis else {})}

    def _score(self, point: Point, times: Array, effort: Effort) -> Array:
        look = self.look(point, times, effort)
        for index in np.flatnonzero(np.isnan(look.gap.value))[:1]:
            self.bench.require_defined(self.inequality.gap, self._at(look, index), effort)
        self.cleared |= not (look.open(self.inequality.strict) | np.isnan(look.gap.value)).all()
        return np.where(np.isnan(look.gap.value), np.nan, look.score())

    def outcome(self) -> Outcome:
        leaders = self.survey.leaders(self._score)
        if not leaders:
            return Outcome(
                "unknown", "No point was found that meets the assumptions and that the engines can reach."
            )
        examined: dict[tuple[float, ...], tuple[Look, str]] = {}
        for rank, leader in enumerate(leaders):
            if rank == 0 and self.survey.names and self._is_in_the_noise(leader):
                leader = self.survey.polished(
                    self._score, leader, self.bench.fresh(1), 0.08 * self.bench.timeout
                )
            key = tuple(leader.point.values())
            if key not in examined and (rank == 0 or self.bench.spent < self.until or leader.score > 0):
                look, state = examined[key] = self._examine(leader)
                if state == "violated":
                    return self._contradicted(look)
        doubtful = [look for look, state in examined.values() if state == "open"]
        if doubtful or not self.cleared:
            look = (doubtful or [look for look, _ in examined.values()])[0]
            return self._told(
                "unknown", look, "The two sides cannot be told apart{place}: {sides}. It looked {extent}."
            )
        look = max((look for look, _ in examined.values()), key=lambda look: look.score().max())
        return self._told("supported", look, "No violation {extent}. The closest call{place} is {sides}.")

    def _is_in_the_noise(self, leader: Leader) -> bool:
        look = self.look(leader.point, self.survey.times(leader.point, Effort()), Effort())
        noisy = look.open(False) & (look.gap.noise > _EXACT_TIE * look.scale) & (look.error < 0.5)
        return bool(noisy.any() and not look.violated(False).any() and not self.inequality.equation)

    def _examine(self, leader: Leader) -> tuple[Look, str]:
        """Look harder and harder at the times that stay open. Returns the telling time, and its state.

        Only a time picked beforehand is tested on each fresh draw, so the search cannot raise the alarm.
        """
        strict, point = self.inequality.strict, leader.point
        look = self.look(point, self.survey.times(point, Effort()), Effort())
        if look.violated(strict).any():
            look = self._simplest(look)
            point = look.point
        work = 0.0
        for level in range(1, LEVELS):
            look = look[~np.isnan(look.gap.value)]
            target = look.times[_suspect(look, strict)]
            effort = self.bench.fresh(level)
            times = (
                self._times_to_revisit(look, effort)
                if level > 1
                else np.union1d(self.survey.times(point, effort), target)
            )
            if look.violated(strict).any():
                times = np.array([target])
            before = self.bench.spent
            look = self.look(point, times, effort)
            look, work = look[~np.isnan(look.gap.value)], self.bench.spent - before
            tested = look.violated(strict) & ((look.times == target) | (look.gap.noise == 0))
            if tested.any() and self._survives_rounding(found := _only(look[tested], strict)):
                return found, "violated"
            state = self._state(look)
            must_go_on = level == 1 and look.violated(strict).any()
            if state == "clear" or not (
                must_go_on
                or self.bench.spent + COST_RATIO * work < self.until * (1 if state == "open" else 0.5)
            ):
                break
        unseen = look.open(strict) & (look.error >= 0.5)
        if state == "tied" and unseen.any():
            self.unseen_from = min(
                self.unseen_from, self._at(look, int(unseen.argmax())).get(self.survey.clock, 1)
            )
        if state == "open":
            return _only(look[look.open(strict) & ~self._excused(look)], strict), state
        return look[look.score().argmax(keepdims=True)], state

    def _times_to_revisit(self, look: Look, effort: Effort) -> Array:
        still_open = look.times[look.open(self.inequality.strict)]
        times = self.survey.times(look.point, effort)
        return np.union1d(
            times[(times >= still_open.min() / 1.3) & (times <= still_open.max() * 1.3)], still_open
        )

    def _excused(self, look: Look) -> NDArray[np.bool_]:
        """Open times with no sign of a violation, where the sides agree closely or the event is too rare to see."""
        tie = (
            _SAMPLED_EQUATION if self.inequality.equation else -1 if self.inequality.strict else _SAMPLED_TIE
        )
        too_rare = (look.error >= 0.5) & mentions(self.inequality.gap, "underbid")
        return ((look.error <= tie) | too_rare) & ~look.violated(False, _CLEAR)

    def _state(self, look: Look) -> str:
        """`clear`, `tied` (more runs may still tell the sides apart) or `open`."""
        still_open = look.open(self.inequality.strict)
        if (still_open & ~self._excused(look)).any():
            return "open"
        self.cleared |= bool((look.error < 0.5).any() or not still_open.all())
        return "tied" if (still_open & (look.error > _EXACT_TIE)).any() else "clear"

    def _simplest(self, look: Look) -> Look:
        """The same violation at parameters with fewer digits, where it stays about as large."""
        strict = self.inequality.strict
        for name in self.survey.names:
            for value in dict.fromkeys(float(f"{look.point[name]:.{digits}g}") for digits in (1, 2, 3)):
                point = {**look.point, name: value}
                if value == look.point[name]:
                    break
                try:
                    if self.bench.space.allows(point) and len(times := self.survey.times(point, look.effort)):
                        simpler = self.look(point, times, look.effort)
                        if simpler.violated(strict).any() and np.nanmax(simpler.score()) >= 0.7 * np.nanmax(
                            look.score()
                        ):
                            look = simpler
                            break
                except LimitError:
                    continue
        return look

    def _survives_rounding(self, look: Look) -> bool:
        precise = self.bench.precise(self.inequality.gap, self._at(look, 0), look.effort)
        error = float(look.gap.value[0] - look.gap.lowest(ALARM)[0])
        return precise == math.inf or precise > error or (self.inequality.strict and precise == error == 0)

    def _contradicted(self, look: Look) -> Outcome:
        how = (
            "computed exactly"
            if look.gap.noise[0] == 0 and not look.gap.rows.shape[-1] > 1
            else f"on {look.effort.runs:,} fresh runs"
        )
        return self._told("contradicted", look, f"It fails{{place}}: {{sides}}, {how}.")

    def _told(self, verdict: str, look: Look, template: str) -> Outcome:
        point, survey = self._at(look, 0), self.survey
        left, right = look.left[0], look.right[0]
        apart = abs(float(look.gap.value[0])) / (float(look.scale[0]) or 1)
        digits = 6 if not 1e-12 < apart < 1e-4 else 2 - math.floor(math.log10(apart))
        sides = measured(left, digits), measured(right, digits)
        spans = {survey.axis: (survey.first_time, survey.last_time)} if survey.axis else {}
        where = extent(survey.visited.values(), spans)
        reason = template.format(place=place(point), sides=f"{sides[0]} against {sides[1]}", extent=where)
        if verdict == "supported" and self.unseen_from < math.inf:
            reason += f" From about {survey.clock} = {figure(self.unseen_from, 2)} on, the chance is too small to measure."
        evidence = {
            "points": len(survey.visited),
            "left": float(left.value),
            "right": float(right.value),
            "error": float(look.gap.error(_HINT)[0]),
        }
        return Outcome(
            verdict, reason, point, sides, self._slice(look, point), float(look.score()[0]), evidence
        )

    def _slice(self, look: Look, point: Point) -> Slice | None:
        """Both sides along time or, in a claim that has none, along the first parameter."""
        survey, effort = self.survey, Effort()
        if survey.axis and len(times := np.union1d(survey.times(look.point, effort), look.times)) > 1:
            whole = self.look(look.point, times, effort)
            variable, x, sides = survey.axis, times, np.array([whole.left.value, whole.right.value])
        elif survey.names:
            variable = survey.names[0]
            hull = self.bench.space.hull[variable]
            values = np.union1d(
                [hull.at(u) for u in np.linspace(0, 1, 9 if mentions(self.inequality.gap, "sup") else 25)],
                point[variable],
            )
            x = np.array([value for value in values if self.bench.space.allows({**point, variable: value})])
            sides = np.array([self._sides({**point, variable: value}) for value in x]).T
        else:
            return None
        sides[:, x == point[variable]] = np.array([look.left.value, look.right.value])
        return slice_of(variable, x, sides[0], sides[1], point[variable])

    def _sides(self, point: Point) -> list[float]:
        try:
            return [float(self.bench.value(side, point)) for side in self.inequality.sides]
        except LimitError:
            return [math.nan, math.nan]


def _suspect(look: Look, strict: bool) -> int:
    """The earliest time with a large and sure violation, or else the time most likely to be one."""
    violated = look.violated(strict, 1.5 * ALARM)
    if violated.any():
        scores = np.where(violated, look.score(), -np.inf)
        exact = violated & (look.gap.noise == 0) & (scores > 1e-3)
        return int((exact if exact.any() else scores >= min(scores.max(), scores.max() / 2)).argmax())
    return int(np.nan_to_num(look.gap.value / look.gap.error(_HINT), nan=-np.inf).argmax())


def _only(look: Look, strict: bool) -> Look:
    return look[np.array([_suspect(look, strict)])]
