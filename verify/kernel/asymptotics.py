"""The leading behaviour of a term as one variable t falls to 0, on the scale t^a L^k with L = log(1/t).

`Limit` says what it tends to, symbolically. `Edge` encloses it on a whole interval 0 < t <= width.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from math import factorial
from typing import Generic, NamedTuple, TypeVar

from flint import arb

from verify.kernel.balls import ball, constant_bounds, evaluate, exact
from verify.kernel.calculus import erf, exp, log, power
from verify.kernel.goals import Fact, fact
from verify.kernel.intervals import INFINITY, Interval
from verify.kernel.terms import ONE, ZERO, Atom, Invalid, Term, require, total

C = TypeVar("C", Term, Interval)


class Order(NamedTuple):
    """t^power / L^damping, so that a greater order is a smaller quantity."""

    power: Fraction = Fraction(0)
    damping: Fraction = Fraction(0)

    def plus(self, other: Order, times: Fraction | int = 1) -> Order:
        return Order(self.power + times * other.power, self.damping + times * other.damping)


STEADY, LINEAR, LOGARITHMIC = Order(), Order(Fraction(1)), Order(damping=Fraction(-1))
ROOT_OF_LOG = Order(damping=Fraction(-1, 2))  # log L is smaller than this


class Scale(ABC, Generic[C]):
    """Writes a term as a coefficient times an order."""

    @abstractmethod
    def number(self, value: Fraction) -> C: ...
    @abstractmethod
    def atom(self, atom: Atom) -> tuple[C, Order]: ...
    @abstractmethod
    def exponential(self, coefficient: C, order: Order) -> tuple[C, Order]: ...
    @abstractmethod
    def raised(self, coefficient: C, n: int) -> C: ...
    @abstractmethod
    def small(self, order: Order) -> C:
        """What a factor of this order, which tends to 0, adds to a coefficient."""

    def leading(self, term: Term) -> tuple[C, Order]:
        # Exponentials are evaluated together, so that those which cancel each other do.
        scale, factors = term.denominator.factors
        shift = total(f.atom.args[0] * n / f.atom.root for f, n in factors if f.atom and f.atom.kind == "exp")
        parts = []
        for coefficient, powers in term.monomials:
            exponent = total(atom.args[0] * n / atom.root for atom, n in powers if atom.kind == "exp") - shift
            items = [(self.atom(atom), n) for atom, n in powers if atom.kind != "exp"]
            if exponent != ZERO:
                items.append((self.exponential(*self.leading(exponent)), 1))
            parts.append(self.product(coefficient / scale, items))
        items = [(self.leading(f), -n) for f, n in factors if not (f.atom and f.atom.kind == "exp")]
        items.append((self.sum(parts), 1))
        return self.product(Fraction(1), items)

    def product(self, scale: Fraction, items: list[tuple[tuple[C, Order], int]]) -> tuple[C, Order]:
        coefficient, order = self.number(scale), STEADY
        for (c, o), n in items:
            coefficient, order = coefficient * (c if n == 1 else self.raised(c, n)), order.plus(o, n)
        return coefficient, order

    def sum(self, parts: list[tuple[C, Order]]) -> tuple[C, Order]:
        largest = min((order for _, order in parts), default=STEADY)
        shares = [c if order == largest else c * self.small(order.plus(largest, -1)) for c, order in parts]
        return reduce(lambda a, b: a + b, shares, self.number(Fraction(0))), largest


class Limit(Scale[Term]):
    """term = order * (coefficient + o(1)), provided that `conditions` hold. The coefficient may be 0."""

    def __init__(self, t: str) -> None:
        self.t = t
        self.conditions: list[Fact] = []

    def number(self, value: Fraction) -> Term:
        return Term.of(value)

    def small(self, order: Order) -> Term:
        return ZERO

    def raised(self, coefficient: Term, n: int) -> Term:
        if n < 0:
            self.conditions.append(fact(coefficient, "!="))
        return coefficient**n

    def atom(self, atom: Atom) -> tuple[Term, Order]:
        if self.t not in Term.of(atom).variables:
            return Term.of(atom), STEADY
        if atom.kind == "var":
            return ONE, LINEAR
        require(atom.kind in ("abs", "log", "erf"), "no limit is known")
        c, order = self.leading(atom.args[0])
        if atom.kind == "erf":
            if order >= STEADY:
                return erf(c) if order == STEADY else ZERO, STEADY
            return self.raised(c, -1) * power(c, Fraction(1)), STEADY  # the sign of c
        if atom.kind == "abs":
            return power(c, Fraction(1, atom.root)), STEADY.plus(order, Fraction(1, atom.root))
        self.conditions.append(fact(c, "!="))
        if order.power:
            return Term.of(-order.power), LOGARITHMIC
        if order.damping:
            return ZERO, ROOT_OF_LOG
        return self.leading(c * atom.args[0] - 1) if c in (ONE, -ONE) else (log(c), STEADY)

    def exponential(self, coefficient: Term, order: Order) -> tuple[Term, Order]:
        if order >= STEADY:
            return exp(coefficient) if order == STEADY else ONE, STEADY
        if order == LOGARITHMIC and coefficient.is_constant:
            return ZERO, Order(-constant_bounds(coefficient, 20)[1] - Fraction(1, 2**20))
        self.conditions.append(fact(-coefficient, ">"))
        return ZERO, Order(Fraction(1000)) if order < LOGARITHMIC else Order(damping=Fraction(1000))


class Edge(Scale[Interval]):
    """term lies in order * coefficient wherever it is defined on a box. With no t, plain interval
    arithmetic.
    """

    def __init__(self, box: Mapping[str, tuple[Fraction, Fraction]], t: str | None) -> None:
        require(t is None or box[t][1] <= Fraction(1, 4), "L must be at least 1")
        self.box, self.t = box, t
        self.known: dict[Atom, tuple[Interval, Order]] = {}

    def number(self, value: Fraction) -> Interval:
        return Interval.of(value)

    def small(self, order: Order) -> Interval:
        assert self.t is not None
        a, k = ball(order.power), ball(-order.damping)
        depth = -ball(self.box[self.t][1]).log()
        if order.damping < 0 and not depth > k / a:
            depth = k / a  # where t^a L^k is greatest
        return Interval.hull(arb(0), (k * depth.log() - a * depth).exp())

    def raised(self, coefficient: Interval, n: int) -> Interval:
        return coefficient.power(Fraction(n))

    def atom(self, atom: Atom) -> tuple[Interval, Order]:
        if atom not in self.known:
            self.known[atom] = self._atom(atom)
        return self.known[atom]

    def _atom(self, atom: Atom) -> tuple[Interval, Order]:
        if Term.of(atom).is_constant:
            return Interval.hull(evaluate(Term.of(atom), {})), STEADY
        if atom.kind == "var":
            return (
                (Interval.of(1), LINEAR)
                if atom.name == self.t
                else (Interval.of(*self.box[atom.name]), STEADY)
            )
        if atom.kind == "erf":
            return Interval.of(-1, 1), STEADY
        if atom.kind not in ("abs", "log"):
            raise Invalid("an unknown density has no enclosure")
        c, order = self.leading(atom.args[0])
        if atom.kind == "abs":
            return abs(c).power(Fraction(1, atom.root)), STEADY.plus(order, Fraction(1, atom.root))
        if order == STEADY and self.t and (c.low > 0 or c.high < 0):
            # log u = (u - 1)/w for some w between 1 and u.
            offset, offset_order = self.leading(atom.args[0] * (1 if c.low > 0 else -1) - 1)
            if offset_order > STEADY:
                return offset * Interval.hull(arb(1), abs(c).low, abs(c).high).power(
                    Fraction(-1)
                ), offset_order
        parts = [(Interval.of(-order.power), LOGARITHMIC), (Interval.of(0, -order.damping), ROOT_OF_LOG)]
        return self.sum([(c.log(), STEADY)] + [part for part, size in zip(parts, order, strict=True) if size])

    def exponential(self, coefficient: Interval, order: Order) -> tuple[Interval, Order]:
        if order >= STEADY:
            return (coefficient if order == STEADY else coefficient * self.small(order)).exp(), STEADY
        if order == LOGARITHMIC and coefficient.high.is_finite():
            return Interval.of(0, 1), Order(-exact(coefficient.high))
        if coefficient.high < 0:  # exp(-y) <= 8!/y^8
            return coefficient.power(Fraction(-8)) * Interval.of(0, factorial(8)), STEADY.plus(order, -8)
        return Interval(arb(0), INFINITY), STEADY
