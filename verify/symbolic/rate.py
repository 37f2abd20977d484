"""The leading term of an index policy's regret, from its bid formula.

In the long run a share F(v) of the rounds is won, the observed mean is v give or take sqrt(w/n), and a bid b
near v costs f(v) (b - v)^2/2. The prediction is the sum of that cost over the rounds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from verify.auction import INDEX_POLICIES, bid_formula
from verify.errors import InputError
from verify.language import to_sympy
from verify.language.tree import Call, Expr, Relation, Var, call, variables, walk
from verify.symbolic.derivation import Derivation, Step
from verify.symbolic.leading import NoLeadingTerm, leading_in_logs, leading_term, log_T, log_t, smooth
from verify.symbolic.setting import Setting, read_setting
from verify.symbolic.terms import F, Formula, T, f, shown, t, v, w

UCB_POLICIES = ("ucbid(gamma=gamma)", "klucbid(gamma=gamma)", "bernstein(gamma=gamma)")

_SETTING = (
    "v and w are the mean and the variance of the values. The prediction needs 0 < v < 1, F(v) > 0 and a "
    "density that is continuous just above v. It takes long runs of underbids to be negligible, which they "
    "are not if the bid explores too little (gamma below 1, say): compare it with `verify regret`."
)
_TOLERANCE = 0.02


@dataclass(frozen=True)
class Prediction:
    """R(T) is about constant * growth. `value` is the constant, where it is a number."""

    constant: Expr
    growth: Expr
    value: float | None
    steps: tuple[Step, ...]
    difference: float

    @property
    def law(self) -> str:
        """`log^2`, `log`, `power` or `other`."""
        growth = to_sympy(self.growth, {"T": T})
        laws = {sympy.log(T) ** 2: "log^2", sympy.log(T): "log"}
        return laws.get(growth, "power" if growth.subs(sympy.log(T), 1).has(T) else "other")


def derive_rates(policies: Sequence[str], values: str | None, market: str | None) -> Derivation:
    predictions = {policy: predict(policy, values, market) for policy in policies}
    check = (
        "Checked by adding up the cost of the unexpanded bid, to a horizon with thousands of digits: the "
        f"largest relative difference is {max(p.difference for p in predictions.values()):.1e}."
    )
    names = "the three UCB policies" if tuple(policies) == UCB_POLICIES else ", ".join(policies)
    return Derivation(
        f"The leading term of the regret of {names}",
        tuple(step for prediction in predictions.values() for step in prediction.steps),
        {policy: prediction.constant for policy, prediction in predictions.items()},
        check,
        (_SETTING,),
    )


def predict(policy: str, values: str | None = None, market: str | None = None) -> Prediction:
    """Raises InputError, with the cause, where the argument above does not apply."""
    bid = bid_formula(policy)
    parameters = variables(bid) - {"mean", "var", "n", "t", "T"}
    try:
        return _predict(bid, read_setting(values, market, parameters), _name(policy))
    except NoLeadingTerm as cause:
        raise InputError(
            f"No rate is predicted for {policy}: {cause}. `verify regret` measures it."
        ) from None


def _name(policy: str) -> str:
    family = policy.partition("(")[0].strip().lower()
    return family.replace("_", " ") if family in INDEX_POLICIES else "the policy"


def _predict(bid: Expr, setting: Setting, name: str) -> Prediction:
    exponents = [node.args[1] for node in walk(bid) if isinstance(node, Call) and node.name == "^"]
    if variables(*exponents) & {"n", "t", "T"}:
        raise NoLeadingTerm("an exponent changes with time")
    setting.require_recovery(bid)
    variance = 0 if setting.known.get(w) == 0 else w
    symbols = {**setting.symbols, "mean": v, "var": variance, "n": F(v) * t, "t": t, "T": T}
    formula = to_sympy(bid, symbols)
    forms = {smooth(formula, example) for example in setting.examples}
    if len(forms) > 1:
        raise NoLeadingTerm("the bid's form depends on the values or on its parameters, so give them")
    excess = _in_logs(forms.pop() - v)
    bonus = leading_term(excess, t, log_t)
    if bonus.has(T):
        raise NoLeadingTerm("the bid depends on a power of the horizon")
    if bonus != 0 and _power_of_t(bonus) >= 0:
        raise NoLeadingTerm("the bid does not tend to the mean value, so the regret is linear")
    square = leading_term(bonus**2 + variance / (F(v) * t), t, log_t)
    power = 1 + _power_of_t(square) if square != 0 else -1
    if power < 0:
        raise NoLeadingTerm("the regret stays bounded, so it has no leading constant")
    constant, growth = _summed(f(v) / 2 * square, power)

    def line(reason: str, left: Expr, right: Formula, smaller: Formula) -> Step:
        logs = {log_t: sympy.log(t), log_T: sympy.log(T)}
        sides = shown(right.subs(logs)), call("o", shown(smaller.subs(logs)))
        return Step(reason, Relation(left, "==", call("+", *sides)))

    square = _factored(square if square.has(log_T) else leading_in_logs(square, log_t))
    order = t ** (power - 1) if square.has(log_T) else square.as_independent(t, log_t, as_Add=False)[1]
    steps = [
        Step(
            f"The bid of {name}, from the mean and the variance of the n values seen so far:",
            Relation(Var("B"), "==", bid),
        ),
        line(
            "In round t, n is about F(v) t and the mean has variance w/n. So the mean square of B - v is:",
            call("mse", Var("t")),
            square,
            order,
        ),
        line(
            "A round costs f(v)/2 times that. Add up the rounds:",
            call("R", Var("T")),
            constant * growth,
            growth,
        ),
    ]
    difference = _checked(bid, setting, constant * growth, float(power))
    if (particular := constant.xreplace(setting.known)) != constant:
        constant = _factored(particular)
        reason = (
            f"Here the constant is {float(constant):.6g}:" if constant.is_number else "With the laws given:"
        )
        steps.append(line(reason, call("R", Var("T")), constant * growth, growth))
    value = float(constant) if constant.is_number else None
    return Prediction(
        shown(constant), shown(growth.subs(log_T, sympy.log(T))), value, tuple(steps), difference
    )


def _factored(formula: Formula) -> Formula:
    """Factored, with a leading minus sign moved into a sum."""
    factors = list(sympy.Mul.make_args(sympy.factor(formula)))
    sums = [i for i, factor in enumerate(factors) if factor.is_Add]
    if factors[0].is_Number and factors[0] < 0 and sums:
        factors[0], factors[sums[0]] = -factors[0], -factors[sums[0]]
    return sympy.Mul(*factors)


def _in_logs(formula: Formula) -> Formula:
    return sympy.expand_log(formula, force=True).subs(sympy.log(T), log_T)


def _power_of_t(term: Formula) -> Formula:
    power = sympy.simplify(t * term.diff(t) / term)
    if not power.is_Rational:
        raise NoLeadingTerm("its order in t is not a known power; give its exponents as numbers")
    return power


def _summed(cost: Formula, power: Formula) -> tuple[Formula, Formula]:
    """The sum over t <= T of `cost`, which is t^(power - 1) times logs: its constant and its growth."""
    logs, share = cost.subs(t, 1), sympy.Dummy(positive=True)
    if power > 0:  # the last rounds decide
        total = leading_in_logs(logs.subs(log_t, log_T), log_T) * T**power / power
    else:  # every scale of t counts, so integrate over the share of log t in log T
        term = leading_in_logs(logs.subs(log_t, share * log_T), log_T)
        fixed, varying = sympy.factor(term).as_independent(share, as_Add=False)
        total = log_T * fixed * sympy.integrate(sympy.expand(varying), (share, 0, 1))
    if total.has(sympy.Integral, sympy.Piecewise, sympy.oo, sympy.zoo, sympy.nan) or total == 0:
        raise NoLeadingTerm("the sum over the rounds has no simple leading term")
    constant, growth = _factored(total).as_independent(T, log_T, as_Add=False)
    return constant, growth


def _checked(bid: Expr, setting: Setting, total: Formula, power: float) -> float:
    """The relative difference from the sum itself. Where log log T leads, it can only be seen to shrink."""
    near, far = (
        abs(setting.summed_cost(bid, log, power) / _value(total, setting, log) - 1) for log in (300, 6000)
    )
    if not (far < _TOLERANCE or far < min(0.9 * near, 0.5)):
        raise NoLeadingTerm("the expansion that SymPy found fails its numerical check")
    return float(far)


def _value(total: Formula, setting: Setting, log: int) -> Any:
    return total.xreplace(setting.examples[0]).subs({log_T: log, T: sympy.exp(log)}).evalf()
