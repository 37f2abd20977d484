"""The leading term of a formula as time grows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from verify.symbolic.expansion import kl_coefficients
from verify.symbolic.terms import Formula, T, rest, t, v

log_t, log_T = sympy.symbols("log_t log_T", positive=True)


class NoLeadingTerm(Exception):
    """The message says why."""


def leading_term(formula: Formula, large: Formula, its_log: Formula) -> Formula:
    """The largest term as `large` grows, with its logarithm written as `its_log` and held fixed."""
    small = sympy.Dummy(positive=True)
    formula = sympy.expand_log(formula.subs(large, 1 / small), force=True).subs(sympy.log(small), -its_log)
    try:
        term = formula.as_leading_term(small, logx=-its_log)
    except (sympy.PoleError, NotImplementedError, TypeError, ValueError) as error:
        raise NoLeadingTerm("SymPy cannot expand the bid") from error
    term = sympy.expand_log(term, force=True).subs(sympy.log(small), -its_log)
    return sympy.powsimp(sympy.expand_power_base(term.subs(small, 1 / large), force=True))


def leading_in_logs(formula: Formula, log: Formula) -> Formula:
    """The largest term as `log` grows; the logarithm of `log` grows too."""
    log_log, third = sympy.Dummy(positive=True), sympy.Dummy(positive=True)
    term = leading_term(leading_term(formula, log, log_log), log_log, third)
    return term.subs(third, sympy.log(log_log)).subs(log_log, sympy.log(log))


def smooth(formula: Formula, example: Mapping[Formula, Any]) -> Formula:
    """The formula for large t: min, max and abs take their lasting branch, and kl bounds are expanded."""
    late = {**example, t: sympy.Float("1e100000", 50), T: sympy.Float("1e200000", 50)}

    def size(part: Formula) -> Formula:
        return sympy.expand(part, log=False).subs(late).evalf()

    def larger(first: Formula, second: Formula) -> bool:
        return bool(size(first - second) >= 0)

    if not formula.args:
        return formula
    args, name = [smooth(arg, example) for arg in formula.args], formula.func.__name__
    if name in ("Min", "Max"):
        best = args[0]
        for arg in args[1:]:
            best = arg if larger(arg, best) == (name == "Max") else best
        return best
    if name == "Abs":
        return args[0] if larger(args[0], 0) else -args[0]
    if name in ("floor", "ceiling"):
        if size(args[0]) < 1000:
            raise NoLeadingTerm("the bid is rounded to a grid that does not shrink")
        return args[0]
    if name in ("binomial_cdf", "Integral"):
        raise NoLeadingTerm(f"{name.lower()} has no expansion here")
    if name == "kl":
        p, q = args
        return p * sympy.log(p / q) + (1 - p) * sympy.log((1 - p) / (1 - q))
    if name in ("kl_upper", "kl_lower"):
        mean, level = args
        if size(level) > 1e-3:
            raise NoLeadingTerm("the level of the kl bound does not tend to 0")
        curvature = kl_coefficients(2)[2].xreplace({v: mean, rest: rest if mean == v else 1 - mean})
        half_width = sympy.sqrt(level / curvature)
        return mean + half_width if name == "kl_upper" else mean - half_width
    return formula.func(*args)
