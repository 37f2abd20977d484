"""Named markets: a distribution function as a sum of polynomials, each of which starts at a knot."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import comb

from verify.kernel.calculus import derivative, substitute
from verify.kernel.goals import Fact, fact
from verify.kernel.terms import ONE, ZERO, Invalid, Term, require, total, variable
from verify.language.tree import Call, Expr

PRICE = " price"  # no user's variable has a space in its name


class Undefined(Exception):
    """The formula has no value in this case; the message says why."""


class Market:
    def __init__(self, law: Expr, value: Callable[[Expr], Term], holds: Callable[[Fact], bool]) -> None:
        self.value, self.holds = value, holds
        self.pieces = self._pieces(law)

    def _need(self, *gaps: Term) -> None:
        if not all(self.holds(fact(gap, ">=")) for gap in gaps):
            raise Undefined("the market is not a law on [0, 1]")

    def _pieces(self, law: Expr) -> list[tuple[Term, Term]]:
        price = variable(PRICE)
        match law:
            case Call("mixture", args):
                weights = [self.value(weight) for weight in args[::2]]
                self._need(*weights, total(weights) - 1, 1 - total(weights))
                parts = zip(weights, args[1::2], strict=True)
                return [
                    (knot, weight * piece) for weight, part in parts for knot, piece in self._pieces(part)
                ]
            case Call("reserve", (floor, inner)):
                r = self.value(floor)
                self._need(r, 1 - r)
                return [
                    (knot if self.holds(fact(knot - r, ">=")) else r, piece)
                    for knot, piece in self._pieces(inner)
                ]
            case Call(name, args):
                numbers = [self.value(arg) for arg in args]
                if name != "beta":
                    self._need(*numbers, *(1 - number for number in numbers))
                match name, numbers:
                    case "constant", [v]:
                        return [(v, ONE)]
                    case "bernoulli", [v]:
                        return [(ZERO, 1 - v), (ONE, v)]
                    case "two_point", [a, b, p]:
                        return [(a, 1 - p), (b, p)]
                    case "uniform", [a, b]:
                        if not self.holds(fact(b - a, ">")):
                            raise Undefined("uniform(a, b) needs a < b")
                        return [(a, (price - a) / (b - a)), (b, (b - price) / (b - a))]
                    case "beta", [a, b] if {a.rational, b.rational} <= set(map(Fraction, range(1, 50))):
                        first, n = int(a.rational or 0), int((a + b).rational or 0) - 1
                        cdf = total(
                            comb(n, j) * price**j * (1 - price) ** (n - j) for j in range(first, n + 1)
                        )
                        return [(ZERO, cdf), (ONE, 1 - cdf)]
        raise Invalid("the kernel knows beta markets for whole parameters below 50 only")

    def at(self, order: int, u: Term) -> Term:
        """f(u), F(u) or the integral of F up to u.

        At a jump the density takes its value on the right, or on the left if that on the right is 0.
        """
        require(order <= 2, "no such integral of the market")
        if order == 0:
            for knot, _ in self.pieces:
                jump = total(
                    substitute(piece, {PRICE: knot})
                    for other, piece in self.pieces
                    if self.holds(fact(other - knot, "=="))
                )
                if not self.holds(fact(jump, "==")):
                    raise Undefined("a market with an atom has no density")
        result = self._sum(order, u, ">=")
        return self._sum(0, u, ">") if order == 0 and self.holds(fact(result, "==")) else result

    def _sum(self, order: int, u: Term, op: str) -> Term:
        result = ZERO
        for knot, piece in self.pieces:
            if self.holds(fact(u - knot, op)):
                if order == 2:
                    piece = _primitive(piece) - substitute(_primitive(piece), {PRICE: knot})
                result += substitute(derivative(piece, PRICE) if order == 0 else piece, {PRICE: u})
        return result


def _primitive(polynomial: Term) -> Term:
    price = variable(PRICE)
    if PRICE not in polynomial.variables:
        return polynomial * price
    powers = polynomial.coefficients(price.atoms[0]).items()
    return total(c * price ** (n + 1) / (n + 1) for n, c in powers) / polynomial.denominator
