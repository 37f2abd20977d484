"""What a prediction knows of the values and the market, and the numbers that it is checked with."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
import sympy

from verify import bounds
from verify.errors import InputError
from verify.language import Undefined, evaluate
from verify.language.tree import Expr
from verify.symbolic.laws import NotElementary, SymbolicLaw, symbolic_law
from verify.symbolic.leading import NoLeadingTerm
from verify.symbolic.terms import F, Formula, f, m, rest, v, w

# (v, w, a parameter) where they are left open. The first is checked; all must give the bid the same form.
_EXAMPLES = (
    ("3/10", "3/20", "13/10"),
    ("1/100", "1/1000", "1/20"),
    ("1/2", "6/25", "20"),
    ("99/100", "1/200", "2"),
)


@dataclass(frozen=True)
class Setting:
    """`known` replaces those of v, w, F(v) and f(v) that the laws fix. An example gives each a number."""

    symbols: dict[str, Formula]
    known: dict[Formula, Formula]
    examples: list[dict[Formula, Formula]]
    values: SymbolicLaw | None
    market: SymbolicLaw | None

    def _bid(self, bid: Expr, digits: int, **state: Any) -> Any:
        point = {name: self.examples[0][symbol] for name, symbol in self.symbols.items()}
        inverses = {
            name: functools.partial(getattr(bounds, name), digits=digits) for name in ("kl_upper", "kl_lower")
        }
        try:
            return min(max(evaluate(bid, point | state, digits, inverses), 0), 1)
        except (Undefined, InputError, OverflowError) as error:
            raise NoLeadingTerm(f"the bid has no value in some rounds ({error})") from None

    def require_recovery(self, bid: Expr) -> None:
        """A bidder that stops winning after an unlucky start learns nothing more, and loses for ever."""
        lowest = self.values.numeric.support[0] if self.values else 0
        # n lowest values in a row have the chance p^n, so the bid must recover within p^-n rounds.
        chance, n = float(self.values.numeric.cdf(lowest)) if self.values else 0, 1000
        late = n * mpmath.mpf(chance or 1e-100) ** -n
        unlucky = float(self._bid(bid, 30, mean=lowest, var=0, n=n, t=late, T=late))
        can_win = self.market.numeric.cdf(unlucky) > 0 if self.market else unlucky > 0
        if chance < 1 and not can_win:
            raise NoLeadingTerm(
                "after a run of low values it may stop winning, and such runs decide the regret"
            )

    def summed_cost(self, bid: Expr, log_horizon: int, power: float) -> Any:
        """The sum over t of f(v)/2 times the mean square of B - v, as an integral over log t."""
        span = min(log_horizon, 25 / power if power else math.inf)
        digits = 30 + log_horizon // 4  # B - v can be as small as t^(-1/2)
        nodes, weights = np.polynomial.legendre.leggauss(16)
        with mpmath.workdps(digits):
            mean, variance, chance, density = (
                mpmath.mpf(self.examples[0][key]) for key in (v, w, F(v), f(v))
            )
            total, horizon = mpmath.mpf(0), mpmath.exp(log_horizon)
            for node, weight in zip(nodes, weights, strict=True):
                t = horizon / mpmath.exp(span * (1 + float(node)) / 2)
                excess = self._bid(bid, digits, mean=mean, var=variance, n=chance * t, t=t, T=horizon) - mean
                total += float(weight) * span / 2 * t * (excess**2 + variance / (chance * t))
            return density / 2 * total


def read_setting(values: str | None, market: str | None, parameters: Collection[str]) -> Setting:
    if clash := {"v", "w", "B"} & set(parameters):
        raise InputError(f"The derivation uses the name {min(clash)}. Give that parameter another.")
    value_law = None if values is None else symbolic_law(values, reserved=("w", "m", "t", "T"))
    market_law = None if market is None else symbolic_law(market, reserved=("v", "w", "m", "t", "T"))
    known: dict[Formula, Formula] = {}
    if value_law:
        if value_law.numeric.support[1] > 1:
            raise InputError(f"Values must lie in [0, 1], and those of {values} do not.")
        try:
            known[v], known[w] = value_law.moments()
        except NotElementary:
            known[v], known[w] = sympy.Float(value_law.numeric.mean), sympy.Float(value_law.numeric.variance)
        known[rest] = 1 - known[v]
        if not 0 < value_law.at_example(known[v]) < 1:
            raise NoLeadingTerm("the mean value is 0 or 1")
    if market_law:
        known |= _market_at(market_law, known.get(v, v))
    symbols = {name: sympy.Symbol(name, positive=True) for name in sorted(parameters)}
    examples = []
    for mean, variance, parameter in (map(sympy.Rational, example) for example in _EXAMPLES):
        if value_law and known[v].is_number and known[w].is_number:
            mean, variance = known[v], known[w]
        market_at = {F(v): sympy.Rational(2, 5), f(v): sympy.Rational(6, 5)}
        examples.append(
            {
                **market_at,
                v: mean,
                rest: 1 - mean,
                w: sympy.S.Zero if known.get(w) == 0 else variance,
                **dict.fromkeys(symbols.values(), parameter),
            }
        )
    return Setting(symbols, known, examples, value_law, market_law)


def _market_at(market: SymbolicLaw, mean: Formula) -> dict[Formula, Formula]:
    """F and f at the mean value, or the general F and f of it where they have no single formula."""
    try:
        pieces = market.pieces()
    except NotElementary:
        pieces = []
    all_numbers = mean.is_number and not market.example
    if pieces and (all_numbers or (len(pieces) == 1 and not market.ordering())):
        cdf = next(p.cdf for p in pieces if len(pieces) == 1 or mean < p.high)
        chance, density = cdf.subs(m, mean), cdf.diff(m).subs(m, mean)
    elif all_numbers:
        chance, density = (
            sympy.Float(method(float(mean)), 10) for method in (market.numeric.cdf, market.numeric.density)
        )
    else:
        return {F(v): F(mean), f(v): f(mean)}
    if chance == 0:
        raise NoLeadingTerm("F(v) = 0, so the number of wins is not proportional to t")
    if density == 0:
        raise NoLeadingTerm("the market has no density just above v")
    return {F(v): chance, f(v): density}
