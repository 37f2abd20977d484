"""Moves that rewrite the target: take logarithms, exponentials or powers of both sides, or change a variable."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

from verify.kernel.calculus import log, power, substitute
from verify.kernel.goals import Goal, fact
from verify.kernel.terms import ONE, ZERO, Atom, Invalid, Term, product, total, variable
from verify.prover.plans import Move, Plan, single
from verify.prover.sampling import sample
from verify.prover.shapes import (
    difficulty,
    exponential_parts,
    is_algebraic,
    log_groups,
    names_in,
    roots,
    varying,
)
from verify.prover.tidying import Check, change_variable


def moves(goal: Goal, evident: Check) -> Iterator[Move]:
    for family in (_logarithms, _exponentials, _powers, _quadratics, _substitutions):
        with suppress(Invalid):
            yield from family(goal, evident)


def _sides(goal: Goal, part: Term) -> tuple[Term, Term]:
    """The target as left >= right, with `part` alone on one side, and positive there."""
    term = goal.claim.term
    return (term - part, -part) if sample(goal).sign(part) == -1 else (part, part - term)


def _applied(goal: Goal, left: Term, function: str | int, evident: Check) -> Iterator[Plan]:
    right, points = left - goal.claim.term, sample(goal)
    if function != "exp":
        for factor, _ in sorted(left.factors[1], key=lambda item: difficulty(item[0])):
            if points.sign(left) is None and points.sign(factor) is None:
                yield single(goal, "split", fact(factor, ">="))
                return
    plan = rest = Plan(goal)
    is_positive = points.sign(right) == 1 and (
        function != "log" or not is_algebraic(right) or evident(goal.asking(fact(right, ">")))
    )
    if function != "exp" and not is_positive:
        rest, other, *_ = rest.by("split", fact(right, ">"))
        other.by("bound", left, False)
    rest.by("apply", left, function)
    yield plan


def _is_mixed(side: Term) -> bool:
    """Whether exponentials are subtracted from each other, which makes for an awkward logarithm."""
    return len(exponential_parts(side)) > 1 and len({scale > 0 for scale, _ in side.monomials}) > 1


def _has_powers(term: Term) -> bool:
    return any(varying(atom.args[0].atoms, "log") for atom in varying(term.all_atoms, "exp"))


def _logarithms(goal: Goal, evident: Check) -> Iterator[Move]:
    term = goal.claim.term
    parts = [growth * rest for growth, rest in exponential_parts(term).items()]
    if len(parts) == 1:
        parts = [
            Term.of(a) ** n * c
            for a in term.atoms
            if a.kind == "exp"
            for n, c in term.coefficients(a).items()
            if n
        ]
    elif len(parts) > 2:
        parts += [
            Term.of(a) ** n * c
            for a in varying(term.atoms, "exp")
            if len(powers := term.coefficients(a)) == 2
            for n, c in powers.items()
        ]
    if len(parts) > 2:
        parts.insert(
            0, total(part for part in parts[: len(exponential_parts(term))] if sample(goal).sign(part) == 1)
        )
    for left, right in dict.fromkeys(_sides(goal, part) for part in parts[:12]):
        if left != ZERO and right != ZERO:
            logged = log(left) - log(right)
            # Logarithms always help if they clear all the exponentials, or all the powers such as p^x.
            is_clear = not varying(logged.all_atoms, "exp") or (_has_powers(term) and not _has_powers(logged))
            is_gain = is_clear and not varying(left.atoms + right.atoms, "log")
            yield (
                (-30 if is_gain else difficulty(logged) - 2.5 + 3 * sum(map(_is_mixed, (left, right)))),
                partial(_applied, goal, left, "log", evident),
            )


def _exponentials(goal: Goal, evident: Check) -> Iterator[Move]:
    term = goal.claim.term
    grouped = log_groups(term, [atom for atom in term.atoms if atom.kind == "log"])
    if grouped and len(grouped[0]) == 1:
        [(scale, argument)], rest = grouped
        is_final = is_algebraic(argument) and (rest / scale).is_constant
        is_plain = is_algebraic(rest) and scale.is_constant and not is_algebraic(argument)
        score = (
            -10
            if is_final
            else difficulty(term) + (0 if is_plain and len(argument.top) + len(argument.bottom) <= 3 else 3)
        )
        yield score, partial(_exponentiated, goal, scale, argument)


def _exponentiated(goal: Goal, scale: Term, argument: Term) -> Iterator[Plan]:
    if sign := sample(goal).sign(scale):
        plan = Plan(goal)
        divided = plan.by("factor", sign * scale)[0]
        # The kernel rescales each target, and this undoes it: the logarithm is to stand alone.
        quotient = goal.claim.term / (sign * scale)
        ratio = divided.goal.claim.term / quotient
        divided.by("apply", ratio * (log(argument) if sign > 0 else quotient + log(argument)), "exp")
        if ratio.rational is not None:
            yield plan


def _powers(goal: Goal, evident: Check) -> Iterator[Move]:
    term = goal.claim.term
    for atom in varying(term.atoms, "abs"):
        powers = term.coefficients(atom)
        if len(powers) == 2 and atom.root <= 6:
            left, right = _sides(goal, powers[max(powers)] * Term.of(atom) ** max(powers))
            squared = sample(goal).settled(left**atom.root - right**atom.root)
            yield (
                difficulty(squared) - (0 if is_algebraic(atom.args[0]) else 100),
                partial(_applied, goal, left, atom.root, evident),
            )


def _quadratics(goal: Goal, evident: Check) -> Iterator[Move]:
    """Solve a target that is quadratic in a combination of logarithms or exponentials."""
    term, op = goal.claim
    for atom in varying(term.atoms, "log", "exp"):
        powers = term.coefficients(atom)
        if max(powers) != 2 or not is_algebraic(powers[2]):
            continue
        a, b, c = (powers.get(n, ZERO) for n in (2, 1, 0))
        discriminant, points = b**2 - 4 * a * c, sample(goal)
        if is_algebraic(discriminant) and points.sign(discriminant) == 1 and (sign := points.sign(a)):
            u, spread = 2 * a * Term.of(atom) + b, points.settled(power(discriminant, Fraction(1, 2)))

            def plans(u: Term = u, spread: Term = spread, sign: int = sign, a: Term = a) -> Iterator[Plan]:
                y, z = variable("y"), variable("z")
                plan = Plan(goal)
                rest = plan.having(
                    *(
                        fact((points.sign(r.args[0]) or 1) * r.args[0], ">=")
                        for r in varying(spread.atoms, "abs")
                    )
                )
                pair = (
                    (spread - u, spread + u)
                    if sign < 0
                    else ((points.sign(u) or 1) * u - spread, (points.sign(u) or 1) * u + spread)
                )
                rest = rest.by("factor", ONE / (sign * a))[0]
                rest.by(
                    "cite", (fact(y, op), fact(z, op)), fact(y * z, op), (), (("y", pair[0]), ("z", pair[1]))
                )
                yield plan

            yield 0, plans
            return


def _renamed(goal: Goal, x: str, value: Term, stem: str) -> Iterator[Plan]:
    """Make `value` a variable in the place of x."""
    points = sample(goal)
    name = goal.fresh(stem)
    widened = type(points)({**points.columns, name: points.values(value)}, points.size)
    sign = points.sign(value)
    for root in roots(value - variable(name), x):
        root = widened.settled(root)
        if widened.agree(root, variable(x)):
            plan = rest = Plan(goal)
            op = ">" if all(atom.kind == "exp" for atom in value.atoms) and len(value.top) == 1 else ">="
            change_variable(
                rest,
                x,
                value,
                lambda _, root=root: root,
                stem,
                lambda s: [fact(sign * s, op)] if sign else [],
            )
            yield plan
            return


def _substitutions(goal: Goal, evident: Check) -> Iterator[Move]:
    term = goal.claim.term
    now = difficulty(term)
    radicals = [atom for atom in varying(term.all_atoms, "abs") if is_algebraic(atom.args[0])]
    # Roots that stand in one monomial came from one root of a product.
    values = []
    for polynomial in [term, *(atom.args[0] for atom in sorted(term.all_atoms) if atom.args)]:
        for _, powers in polynomial.monomials:
            together = [atom for atom, _ in powers if atom.kind == "abs" and is_algebraic(atom.args[0])]
            if any(map(names_in, together)):
                values.append(product(map(Term.of, together)))
    for above, below in combinations(dict.fromkeys(values), 2):
        if not set(above.atoms) & set(below.atoms):
            values += [above / below]
    for value in dict.fromkeys(values):
        for x in sorted(value.variables):
            left = [atom for atom in radicals if atom not in value.atoms]
            if sum(x in names_in(atom) for atom in value.atoms) == 1:
                yield (
                    now - len(varying(value.atoms, "abs")) - 2 + 3 * sum(x in names_in(a) for a in left),
                    partial(_renamed, goal, x, value, "s"),
                )
    for atom in varying(term.all_atoms, "exp", "log"):
        for x in sorted(names_in(atom)):
            holders = (
                [
                    other
                    for other in term.all_atoms
                    if other.kind != "var" and Atom("var", x) in other.args[0].atoms
                ]
                if all(a.args or a.kind in ("var", "pi") for a in term.all_atoms)
                else []
            )
            alone = holders == [atom] and Atom("var", x) not in term.atoms
            yield (now - 3 if alone else now + 5), partial(_renamed, goal, x, Term.of(atom), "y")
    arguments = [atom.args[0] for atom in varying(term.all_atoms, "log", "exp")]
    arguments += [group.argument for group in (log_groups(term, varying(term.atoms, "log")) or ([], ZERO))[0]]
    for x, y in permutations(sorted(term.variables), 2):
        if len(term.variables) <= 3:
            arguments += [variable(x) - variable(y), variable(x) / variable(y)]
    for value in dict.fromkeys(arguments) if not is_algebraic(term) else ():
        for x in sorted(value.variables) if len(value.variables) > 1 and is_algebraic(value) else ():
            name = goal.fresh("w")
            for root in roots(value - variable(name), x)[:1]:
                with suppress(Invalid):
                    after = substitute(term, {x: root})
                    cores = [f for f, n in after.factors[1] if n > 0 and not is_algebraic(f)]
                    fewer = all(len(core.variables) < len(term.variables) for core in cores)
                    yield (
                        (0 if fewer else max(difficulty(after), now - 2) + 4),
                        partial(_renamed, goal, x, value, "w"),
                    )
