"""Closed intervals with exact end points, which unlike balls may touch 0 or be unbounded."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from verify.kernel.balls import ball

INFINITY = arb("inf")


def _times(a: arb, b: arb) -> arb:
    if a == 0 or b == 0:
        return arb(0)
    if a.is_finite() and b.is_finite():
        return a * b
    return INFINITY if (a > 0) == (b > 0) else -INFINITY


@dataclass(frozen=True)
class Interval:
    low: arb
    high: arb

    @staticmethod
    def hull(*values: arb) -> Interval:
        """The interval around some balls or infinities. A ball that Arb has lost is the whole line."""
        lows, highs = [], []
        for value in values:
            if value.is_finite() or value in (INFINITY, -INFINITY):
                lows.append(value.lower() if value.is_finite() else value)
                highs.append(value.upper() if value.is_finite() else value)
            else:
                return Interval(-INFINITY, INFINITY)
        return Interval(min(lows), max(highs))

    @staticmethod
    def of(*values: Fraction | int) -> Interval:
        return Interval.hull(*map(ball, values))

    def __add__(self, other: Interval) -> Interval:
        low, high = self.low + other.low, self.high + other.high
        return Interval.hull(low if low.is_finite() else -INFINITY, high if high.is_finite() else INFINITY)

    def __mul__(self, other: Interval) -> Interval:
        return Interval.hull(*(_times(a, b) for a in (self.low, self.high) for b in (other.low, other.high)))

    def __abs__(self) -> Interval:
        ends = [-end if end < 0 else end for end in (self.low, self.high)]
        return Interval.hull(*ends, *([arb(0)] if self.low < 0 < self.high else []))

    def power(self, n: Fraction) -> Interval:
        """x^n for an integer n, else |x|^n, over the points where it is defined."""
        size = abs(self)
        ends = [
            end ** ball(n) if end.is_finite() and end > 0 else INFINITY if (end > 0) == (n > 0) else arb(0)
            for end in (size.low, size.high)
        ]
        odd = n.denominator == 1 and n.numerator % 2 == 1
        if not odd or self.low >= 0:
            return Interval.hull(*ends)
        return Interval.hull(*ends) * (Interval.of(-1) if self.high <= 0 else Interval.of(-1, 1))

    def log(self) -> Interval:
        """log|x|."""
        size = abs(self)
        return Interval.hull(
            size.low.log() if size.low > 0 else -INFINITY,
            size.high.log() if size.high.is_finite() else INFINITY,
        )

    def exp(self) -> Interval:
        ends = Interval.hull(
            self.low.exp() if self.low.is_finite() else arb(0),
            self.high.exp() if self.high.is_finite() else INFINITY,
        )
        return Interval(max(ends.low, arb(0)), ends.high)
