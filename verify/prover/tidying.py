"""Steps that lose nothing, so that no alternative to them is tried: equalities, signs, factors, idle variables."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import ceil, floor

from verify.kernel.calculus import exp, log, substitute
from verify.kernel.enclosure import numeric_bounds
from verify.kernel.goals import FALSE, SIGNS, Fact, Goal, fact
from verify.kernel.terms import ONE, ZERO, Invalid, Term, product, variable
from verify.prover.plans import Plan, single
from verify.prover.sampling import equalities, is_plausible, sample, touches_zero
from verify.prover.shapes import (
    difficulty,
    exponential_parts,
    is_algebraic,
    is_bound,
    linear_root,
    log_groups,
    roots,
    varying,
)

Check = Callable[[Goal], bool]  # whether algebra shows a goal at once


def tidy(goal: Goal, evident: Check, patience: int = 20) -> Plan | None:
    """All the tidying up to the next split, in one plan."""
    for step in (
        _inequalities,
        _equality,
        _simpler_fact,
        _logged_fact,
        _exponentiated_fact,
        _whole_bound,
        _redundant_fact,
        _absolute_value,
        _idle_variable,
        _hidden_equality,
    ):
        with suppress(Invalid):
            if plan := step(goal, evident):
                rest = plan.children[0]
                is_done = rest.goal.signs.truth(rest.goal.claim) or step is _inequalities
                if (
                    plan.rule in ("have", "eliminate")
                    and patience
                    and not is_done
                    and (more := tidy(rest.goal, evident, patience - 1))
                ):
                    rest.adopt(more)
                return plan
    return None


def _inequalities(goal: Goal, _: Check) -> Plan | None:
    """Turn == and != into inequalities, once no fact can still make the term vanish."""
    term, op = goal.claim
    if op == "!=" and (sign := sample(goal).sign(term)):
        return single(goal, "have", (fact(sign * term, ">"),), (), True)
    if op == "==" and term != ZERO and not equalities(goal.facts) and not _unsettled(goal):
        return single(goal, "have", (fact(term, ">="), fact(-term, ">=")), (), True)
    return None


def _equality(goal: Goal, evident: Check) -> Plan | None:
    for zero in equalities(goal.facts):
        factors = [factor for factor, n in zero.factors[1] if n > 0 and factor.variables]
        live = [factor for factor in factors if not evident(goal.asking(fact(factor, "!=")))]
        stated = tuple(
            known for known in goal.facts if known.op in SIGNS and fact(known.term, "==").term == zero
        )
        if len(live) > 1:
            return single(goal, "split", fact(live[0], "=="))
        if live and fact(live[0], "==").term != zero:
            return single(goal, "have", (fact(live[0], "=="),), stated, True)
        # A variable that is not in the target goes first, and a whole number last.
        for x in sorted(
            zero.variables,
            key=lambda x: (fact(variable(x), "integer") in goal.facts, x in goal.claim.term.variables, x),
        ):
            solved = linear_root(zero, x)
            is_nested = any(
                x in u.variables for term in goal.terms for atom in term.all_atoms for u in atom.args
            )
            if (
                solved
                and (is_algebraic(zero) or not is_nested)
                and evident(goal.asking(fact(solved[1], "!=")))
            ):
                with suppress(Invalid):
                    return single(goal, "eliminate", x, solved[0])
    return None


def _unsettled(goal: Goal) -> list[Term]:
    atoms = {atom for term in goal.terms for atom in term.all_atoms}
    return [atom.args[0] for atom in varying(atoms, "abs") if goal.signs.side(atom.args[0]) is None]


def _absolute_value(goal: Goal, _: Check) -> Plan | None:
    for u in sorted(_unsettled(goal), key=lambda u: len(u.all_atoms)):
        sign = sample(goal).sign(u)
        # A split is safe where the sample misleads; its empty side is closed like any other goal.
        return single(goal, "split", fact((sign or 1) * u, ">="))
    return None


def _idle_variable(goal: Goal, evident: Check) -> Plan | None:
    """Project out a variable that the target does not hold, much as Fourier and Motzkin would."""
    in_use = goal.claim.term.variables.union(*(term.variables for d in goal.densities for term in d.terms))
    for x in sorted(goal.variables - in_use, reverse=True) if sample(goal).size else ():
        about = tuple(known for known in goal.facts if x in known.term.variables)
        shadows = list(dict.fromkeys(_shadows(goal, about, x, evident)))
        simple = [known for known in shadows if is_algebraic(known.term) and evident(goal.asking(known))]
        for new in (simple, shadows):
            plan = Plan(goal)
            rest = plan.having(*new, without=about).goal
            if is_plausible(rest) and not (
                goal.claim.op == ">" and touches_zero(rest) and not touches_zero(goal)
            ):
                return plan
    return None


def _shadows(goal: Goal, about: tuple[Fact, ...], x: str, evident: Check) -> Iterator[Fact]:
    """What the facts about x say once x is moved to one of its bounds."""
    points = sample(goal)
    limits = (linear_root(known.term, x) for known in about if known.op in SIGNS)
    ends = [root for root, slope in filter(None, limits) if is_algebraic(slope)]
    for known, end in itertools.product(about, dict.fromkeys(ends)):
        with suppress(Invalid):
            term = points.settled(substitute(known.term, {x: end})) if known.op in (">", ">=") else ZERO
            term = term.numerator * (points.sign(term.denominator) or 0)
            strict, weak = (goal.asking(fact(term, op)) for op in (">", ">="))
            if term.variables and is_plausible(weak) and all(map(evident, goal.defined(term))):
                if evident(strict):
                    yield strict.claim
                elif evident(weak) or (
                    not is_algebraic(term)
                    and (solved := linear_root(known.term, x))
                    and is_algebraic(solved[1])
                ):
                    yield weak.claim


def _restated(goal: Goal, known: Fact, new: Fact, left: Term, function: str) -> Plan:
    """Replace a fact by a new one, which follows since `function` is increasing; `left` is a side of the old one."""
    plan = Plan(goal)
    plan.having(new, without=(known,))
    if new not in goal.facts:
        denial = plan.children[1].by("contrapose", known, True)[0]
        denial.by("apply", (known.term - left) * denial.goal.claim.term / known.term, function)
    return plan


def _exponentiated_fact(goal: Goal, evident: Check) -> Plan | None:
    """Replace log(u) >= constant by a polynomial fact."""
    for known in goal.facts:
        logs = varying(known.term.atoms, "log")
        grouped = (
            log_groups(known.term, logs)
            if logs and known.op in (">", ">=") and known.term.bottom.is_one()
            else None
        )
        if grouped and len(grouped[0]) == 1 and grouped[1].is_constant:
            [(scale, u)], rest = grouped
            side = next((s for s in (1, -1) if evident(goal.asking(fact(s * u, ">")))), 0)
            if (
                side
                and scale.rational in (1, -1)
                and fact(known.term, "==").term not in radicands(goal.claim.term)
            ):
                with suppress(Invalid):
                    return _restated(
                        goal,
                        known,
                        fact(scale * (side * u - exp(-rest / scale)), known.op),
                        scale * log(u) if scale == ONE else rest,
                        "exp",
                    )
    return None


def _hidden_equality(goal: Goal, evident: Check) -> Plan | None:
    """Where the facts leave no room, one of the inequalities may be an equality."""
    if not sample(goal).size and not equalities(goal.facts):
        for known in goal.facts:
            if known.op == ">=" and evident(goal.asking(fact(known.term, "=="))):
                return single(goal, "have", (fact(known.term, "=="),), (known,), True)
    return None


def _logged_fact(goal: Goal, evident: Check) -> Plan | None:
    """Replace a * exp(u) >= b * exp(w) by its logarithm, unless it is a plain bound on a variable."""
    for known in goal.facts:
        term = known.term
        if (
            known.op not in (">", ">=")
            or not term.bottom.is_one()
            or fact(term, "==").term in radicands(goal.claim.term)
        ):
            continue
        parts = [growth * rest for growth, rest in exponential_parts(term).items()]
        if (
            len(parts) != 2
            or varying(term.atoms, "log")
            or any(is_bound(known, x) for x in term.variables)
            and len(term.all_atoms) <= 4
        ):
            continue
        others = Goal.of(set(goal.facts) - {known}, FALSE, goal.densities)
        for left, right in (parts, parts[::-1]):
            if all(evident(others.asking(fact(side, ">"))) for side in (left, -right)):
                return _restated(goal, known, fact(log(left) - log(right), known.op), left, "log")
    return None


def _whole_bound(goal: Goal, _: Check) -> Plan | None:
    for x in sorted(goal.variables):
        if fact(variable(x), "integer") in goal.facts:
            low, high = numeric_bounds(goal.facts, x)
            if low is not None and (low.denominator > 1 or fact(variable(x) - low, ">") in goal.facts):
                return single(goal, "integer", variable(x), floor(low))
            if high is not None and (high.denominator > 1 or fact(high - variable(x), ">") in goal.facts):
                return single(goal, "integer", variable(x), ceil(high) - 1)
    # What fails between two whole numbers may hold at them.
    for x in sorted(goal.claim.term.variables):
        if fact(variable(x), "integer") in goal.facts:
            relaxed = Goal.of(set(goal.facts) - {fact(variable(x), "integer")}, goal.target, goal.densities)
            points = sample(relaxed)
            failing = points.columns[x][points.signs(goal.claim.term) < 0]
            if len(failing) and abs(failing).max() < 12 and goal.claim.op in (">", ">="):
                return single(goal, "integer", variable(x), floor(failing[0]))
    return None


def radicands(*terms: Term) -> set[Term]:
    """What stands under a root, scaled as in an equality: facts about its sign keep the root simple."""
    return {fact(atom.args[0], "==").term for term in terms for atom in varying(term.all_atoms, "abs")}


def _simpler_fact(goal: Goal, evident: Check) -> Plan | None:
    """Strip a fact of the factors whose sign the other facts fix."""
    for known in goal.facts:
        factors = known.term.factors[1]
        if known.op == "!=" and (side := goal.signs.side(known.term)):
            plan = Plan(goal)
            plan.having(fact(side * known.term, ">"), without=(known,))
            return plan
        if known.op in (">", ">=", "!=") and [n for _, n in factors] not in ([], [1]):
            others = Goal.of(set(goal.facts) - {known}, FALSE, goal.densities)
            signs = [
                (f, n, next((s for s in (1, -1) if evident(others.asking(fact(s * f, ">")))), 0))
                for f, n in factors
            ]
            simpler = fact(known.term / product((sign * f) ** n for f, n, sign in signs if sign), known.op)
            if simpler != known:
                plan = Plan(goal)
                plan.having(simpler, without=(known,))
                return plan
    return None


def _redundant_fact(goal: Goal, evident: Check) -> Plan | None:
    under_roots = radicands(*goal.terms)
    kept = list(goal.facts)
    for known in sorted(goal.facts, key=lambda k: (-len(k.term.all_atoms), -len(k.term.top), k.op == ">")):
        if known.op not in SIGNS or (known.op != "!=" and fact(known.term, "==").term in under_roots):
            continue
        others = [other for other in kept if other != known]
        is_single = len(known.term.atoms) == 1 and any(is_bound(known, x) for x in known.term.variables)
        # Bounds by numbers stay, unless a tighter one is there: enclosures and samples start from them.
        premises = (
            [
                k
                for k in others
                if k.term.variables == known.term.variables
                and len(k.term.atoms) == 1
                and (k.op == "!=" or any(is_bound(k, x) for x in k.term.variables))
            ]
            if is_single
            else others
        )
        if premises and evident(Goal(tuple(premises), known)):
            kept = others
    unused = tuple(known for known in goal.facts if known not in kept)
    return single(goal, "have", (), unused, True) if unused else None


def factorised(goal: Goal, evident: Check) -> Plan | None:
    """Take the factors one at a time, and split where one changes sign."""
    term, op = goal.claim
    factors, points = term.factors[1], sample(goal)
    if op not in (">", ">=") or not points.size or [n for _, n in factors] in ([], [1]):
        return None
    hardest = max(
        factors, key=lambda item: (item[1] > 0 and item[1] % 2 == 1, difficulty(item[0]), len(item[0].top))
    )
    parts = []
    for factor, n in sorted(
        (item for item in factors if item != hardest or item[1] != 1), key=lambda item: difficulty(item[0])
    ):
        sign = 1 if n % 2 == 0 else points.sign(factor)
        if sign is None:
            return single(goal, "split", fact(factor, ">="))
        if sign == 0:
            sign = next((s for s in (1, -1) if evident(goal.asking(fact(s * factor, ">=")))), 0)
        if sign:
            parts.append((sign * factor) ** n)
    if not parts or (
        len(parts) == 1 and (term / parts[0]).is_constant and len(factors) == 1 and factors[0][1] % 2 == 0
    ):
        return None
    if (term / product(parts)).rational is not None:
        parts = parts[:1] if len(parts) > 1 else [(points.sign(factors[0][0]) or 1) ** 1 * factors[0][0]]
    return single(goal, "factor", product(parts))


def change_variable(
    plan: Plan,
    x: str,
    value: Term,
    inverse: Callable[[Term], Term],
    stem: str = "s",
    known: Callable[[Term], list[Fact]] = lambda _: [],
) -> Plan:
    """Call `value` s, and replace x by `inverse(s)`. `known(s)` says what to keep of the definition of s."""
    name = plan.goal.fresh(stem)
    s = variable(name)
    named = plan.by("name", name, value)[0]
    definition = next(k for k in named.goal.facts if name in k.term.variables)
    rest = named.having(*known(s))
    result, same, *_ = rest.by("eliminate", x, inverse(s))
    if not same.goal.signs.truth(same.goal.claim):
        same.by("eliminate", name, value)
    return result.having(
        without=tuple(
            k
            for k in result.goal.facts
            if k == definition.at({x: inverse(s)})
            or (
                k.op == "=="
                and name in k.term.variables
                and not any(old.op == "==" for old in plan.goal.facts)
            )
        )
    )


def refutations(goal: Goal) -> Iterator[Plan]:
    """Plans for a goal whose facts seem to hold nowhere."""
    for known in sorted(goal.facts, key=lambda k: -difficulty(k.term)):
        if known.op in SIGNS:
            plan = single(goal, "contrapose", known, False)
            if sample(plan.children[0].goal).size:
                yield plan
    for zero in equalities(goal.facts):
        yield from _solved(goal, zero)
    for known in sorted(goal.facts, key=lambda k: -difficulty(k.term)):
        if goal.claim != FALSE and not is_algebraic(known.term):
            yield single(goal, "have", (), (known,), True)


def _solved(goal: Goal, zero: Term) -> Iterator[Plan]:
    for x in sorted(zero.variables):
        if found := roots(zero, x):
            plan = rest = Plan(goal)
            with suppress(Invalid):
                for root in found:
                    equal, rest, *_ = rest.by("split", fact(variable(x) - root, "=="))
                    with suppress(Invalid):
                        equal.by("eliminate", x, root)
                yield plan
