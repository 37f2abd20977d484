"""A law's distribution function as SymPy formulas, piece by piece."""

from __future__ import annotations

import itertools
import random
from collections.abc import Collection
from dataclasses import dataclass

import sympy

from verify.auction import Law, law_of
from verify.errors import InputError
from verify.language import from_sympy, parse_law, to_sympy, to_text
from verify.language.tree import Call, Expr, Relation, Var, fresh_name, substitute, variables
from verify.symbolic.terms import Formula, m


class NotElementary(Exception):
    """The distribution function is an incomplete beta function."""


@dataclass(frozen=True)
class Piece:
    """F(m) = cdf for low <= m < high, and at m = high too if `closed`."""

    low: Formula
    high: Formula
    cdf: Formula
    closed: bool


@dataclass(frozen=True)
class SymbolicLaw:
    """A law, with example values for its parameters that put its corners in order and serve the checks."""

    tree: Expr
    example: dict[str, sympy.Rational]
    numeric: Law

    def formula(self, expr: Expr) -> Formula:
        return to_sympy(expr, {name: sympy.Symbol(name, positive=True) for name in self.example})

    def at_example(self, formula: Formula) -> Formula:
        return sympy.S(formula).subs({self.formula(Var(name)): value for name, value in self.example.items()})

    def pieces(self) -> list[Piece]:
        inner = {corner for corner in self._corners(self.tree) if 0 < self.at_example(corner) < 1}
        ends = [sympy.S.Zero, *sorted(inner, key=self.at_example), sympy.S.One]
        return [
            Piece(
                low,
                high,
                self._cdf(self.tree, self.at_example((low + high) / 2)),
                high == 1 and 1 not in self.numeric.points,
            )
            for low, high in itertools.pairwise(ends)
        ]

    def ordering(self) -> tuple[Relation, ...]:
        """The order that `pieces` takes the corners to be in, as far as it depends on the parameters."""
        corners = sorted({sympy.S.Zero, sympy.S.One, *self._corners(self.tree)}, key=self.at_example)
        pairs = ((low, high) for low, high in itertools.pairwise(corners) if not (high - low).is_number)
        return tuple(Relation(from_sympy(low), "<", from_sympy(high)) for low, high in pairs)

    def moments(self) -> tuple[Formula, Formula]:
        """The mean and the variance."""
        mean, square = (self._moment(k) for k in (1, 2))
        return sympy.factor(mean), sympy.factor(square - mean**2)

    def _moment(self, k: int) -> Formula:
        match self.tree:
            case Call("beta", args):
                a, b = map(self.formula, args)
                return sympy.rf(a, k) / sympy.rf(a + b, k)
        return 1 - sum(sympy.integrate(k * m ** (k - 1) * p.cdf, (m, p.low, p.high)) for p in self.pieces())

    def _corners(self, law: Expr) -> list[Formula]:
        match law:
            case Call("constant" | "uniform" | "two_point", args):
                return [self.formula(arg) for arg in args[:2]]
            case Call("reserve", (price, inner)):
                return [self.formula(price), *self._corners(inner)]
            case Call("mixture", args):
                return [corner for inner in args[1::2] for corner in self._corners(inner)]
        return []

    def _cdf(self, law: Expr, near: Formula) -> Formula:
        """F(m) on the piece around the point `near`."""

        def past(corner: Formula) -> int:
            return int(bool(self.at_example(corner) <= near))

        assert isinstance(law, Call)
        if law.name == "reserve":
            return past(self.formula(law.args[0])) * self._cdf(law.args[1], near)
        if law.name == "mixture":
            parts = zip(law.args[::2], law.args[1::2], strict=True)
            return sum(self.formula(weight) * self._cdf(inner, near) for weight, inner in parts)
        match law.name, [self.formula(arg) for arg in law.args]:
            case "constant", [point]:
                return sympy.S(past(point))
            case "bernoulli", [p]:
                return 1 - p
            case "two_point", [a, b, p]:
                return (1 - p) * past(a) + p * past(b)
            case "uniform", [a, b]:
                return sympy.S(past(a)) if past(a) == past(b) else (m - a) / (b - a)
            case _, [a, b] if _has_short_form(a, b):
                return _beta_cdf(m, a, int(b))
            case _, [a, b] if _has_short_form(b, a):
                return 1 - _beta_cdf(1 - m, b, int(a))
        raise NotElementary


def _has_short_form(a: Formula, b: Formula) -> bool:
    return bool(b.is_Integer and b <= (40 if a.is_number else 4))


def _beta_cdf(x: Formula, a: Formula, b: int) -> Formula:
    terms = (sympy.binomial(b - 1, k) * (-1) ** k * x ** (a + k) / (a + k) for k in range(b))
    scale = sympy.prod(a + k for k in range(b)) / sympy.factorial(b - 1)
    return sum(scale * term for term in terms)


def symbolic_law(text: str, reserved: Collection[str] = ()) -> SymbolicLaw:
    """The law, with any parameter whose name is `reserved` renamed (b becomes b_1)."""
    if not isinstance(text, str):
        raise InputError(
            f"A derivation needs a law as text, such as uniform(0, 1), not {type(text).__name__}."
        )
    tree = parse_law(text)
    for name in sorted(variables(tree) & set(reserved)):
        tree = substitute(tree, {name: Var(fresh_name(name, variables(tree) | set(reserved)))})
    names, draws = sorted(variables(tree)), random.Random(0)
    for attempt in range(200 if names else 1):
        values = [sympy.Rational(draws.randrange(1, 1009), 1009 * (1 + attempt % 8)) for _ in names]
        example = dict(zip(names, values if attempt else sorted(values), strict=True))
        try:
            numeric = law_of(tree, {name: float(value) for name, value in example.items()})
            if numeric.support[0] < 0:
                raise InputError(
                    f"{to_text(tree)} can be negative, and a derivation needs a law that cannot."
                )
            return SymbolicLaw(tree, example, numeric)
        except InputError:
            if not names:
                raise
    raise InputError(f"No values in (0, 1) were found that make {to_text(tree)} a law. Give numbers.")
