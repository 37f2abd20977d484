"""Polynomial consequences, by Z3's exact nlsat. Atoms are opaque but for the few laws in `_laws`."""

from __future__ import annotations

import time
from fractions import Fraction
from itertools import combinations
from typing import Any

from flint import fmpz

from verify.kernel.balls import constant_bounds
from verify.kernel.calculus import poles
from verify.kernel.goals import DENSITY, SIGNS, Fact, Goal
from verify.kernel.terms import ONE, Atom, Term, common_atoms, require

MAX_DEGREE = 400
ORDERS = 3


def _number(value: Fraction) -> str:
    text = f"(/ {fmpz(abs(value.numerator))}.0 {fmpz(value.denominator)}.0)"
    return f"(- {text})" if value < 0 else text


class Problem:
    """A goal's facts and the opposite of its target, in SMT-LIB. No division occurs, since Z3 would
    make it total.
    """

    def __init__(self, goal: Goal, bits: int) -> None:
        facts = [*goal.facts, goal.target.opposite] if isinstance(goal.target, Fact) else list(goal.facts)
        self.goal, self.bits = goal, bits
        self.atoms = common_atoms(atom for term in goal.terms for atom in term.all_atoms)
        self.places = {atom[:3]: place for place, atom in enumerate(self.atoms)}
        lines = [self.holds(known.term, known.op) for known in facts if known.op in SIGNS]
        lines += [self.holds(pole, "!=") for pole in sorted(frozenset().union(*map(poles, goal.terms)))]
        lines += [law for atom in self.atoms for law in self._laws(atom)]
        cdfs = [atom for atom in self.atoms if atom[:2] == ("market", "1")]
        for a, b in combinations(cdfs, 2):
            for side in (1, -1):
                lines.append(
                    self.implies(side * (a.args[0] - b.args[0]), ">=", side * (Term.of(a) - Term.of(b)), ">=")
                )
        declarations = "".join(f"(declare-const a{place} Real)" for place in range(len(self.atoms)))
        self.text = declarations + "".join(f"(assert {line})" for line in lines)

    def polynomial(self, term: Term) -> str:
        monomials = []
        for coefficient, powers in term.monomials:
            factors = [_number(coefficient)]
            for atom, n in powers:
                place = self.places[atom[:3]]
                degree = n * self.atoms[place].root // atom.root
                require(degree <= MAX_DEGREE, "a degree is too high for Z3")
                factors += [f"a{place}"] * degree
            monomials.append(f"(* 1.0 {' '.join(factors)})")
        return f"(+ 0.0 0.0 {' '.join(monomials)})"

    def holds(self, term: Term, op: str) -> str:
        """Where the term is defined, it has the sign of its numerator times its denominator."""
        value = f"(* {self.polynomial(term.numerator)} {self.polynomial(term.denominator)})"
        return f"(not (= {value} 0.0))" if op == "!=" else f"({'=' if op == '==' else op} {value} 0.0)"

    def implies(self, premise: Term, premise_op: str, conclusion: Term, op: str) -> str:
        return f"(=> {self.holds(premise, premise_op)} {self.holds(conclusion, op)})"

    def _laws(self, atom: Atom) -> list[str]:
        value = Term.of(atom)
        laws = []
        if value.is_constant and atom.kind != "abs":
            low, high = constant_bounds(value, self.bits)
            return [self.holds(value - low, ">="), self.holds(high - value, ">=")]
        match atom:
            case Atom("abs", _, (u,), root):
                signed = (self.implies(side * u, ">=", value**root - side * u, "==") for side in (1, -1))
                laws = [self.holds(value, ">="), *signed]
            case Atom("exp", _, (u,)):
                laws = [self.holds(value, ">"), *self._same_sign(u, value - 1)]
            case Atom("erf", _, (u,)):
                laws = [self.holds(1 - value**2, ">"), *self._same_sign(u, value)]
            case Atom("log", _, (u,)):
                laws = self._same_sign(u * u - 1, value)
            case Atom("market", "0", (u,)):
                laws = [self.holds(value, ">="), self.implies(u * (u - 1), ">", value, "==")]
                for bound, start, end in self.goal.densities:
                    inside = " ".join(self.holds(gap, ">=") for gap in (u - start, end - u))
                    instance = bound.at({DENSITY: value})
                    laws.append(f"(=> (and {inside}) {self.holds(instance.term, instance.op)})")
            case Atom("market", order, (u,)):
                laws = [self.holds(value, ">="), self.implies(-u, ">=", value, "==")]
                if order == "1":
                    laws += [self.holds(ONE - value, ">="), self.implies(u - 1, ">=", value - 1, "==")]
        return laws

    def _same_sign(self, a: Term, b: Term) -> list[str]:
        return [f"(= {self.holds(side * a, '>')} {self.holds(side * b, '>')})" for side in (1, -1)]


class Algebra:
    """One Z3 context, which remembers what it has shown."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self._context: Any = None
        self._shown: set[tuple[Goal, int]] = set()

    def solve(self, problem: Problem, effort: int, seconds: float) -> tuple[str, Any]:
        """Z3's answer (sat, unsat or unknown), and the solver that gave it. `effort` is its resource limit.

        The order of the variables can make seconds into milliseconds, so a few are tried.
        """
        import z3

        self._context = self._context or z3.Context()
        for seed in range(min(ORDERS, max(1, len(problem.atoms)))):
            solver = z3.With("qfnra-nlsat", shuffle_vars=seed > 0, seed=seed, ctx=self._context).solver()
            left = min(seconds, self.deadline - time.monotonic())
            solver.set(rlimit=effort, timeout=max(1, int(1000 * left)))
            solver.from_string(problem.text)
            if (answer := str(solver.check())) != "unknown":
                break
        return answer, solver

    def decide(self, goal: Goal, bits: int, effort: int = 0, seconds: float = 60) -> str:
        """`unsat` if the goal is true. `bits` is the precision of the constants."""
        if (goal, bits) in self._shown or (isinstance(goal.target, Fact) and goal.signs.truth(goal.target)):
            return "unsat"
        answer = self.solve(Problem(goal, bits), effort, seconds)[0]
        if answer == "unsat":
            self._shown.add((goal, bits))
        return answer

    def confirms(self, goal: Goal, bits: int) -> bool:
        """Whether the goal is true, however long that takes before the deadline."""
        seconds = 0.1
        while (answer := self.decide(goal, bits, 0, seconds)) == "unknown":
            if time.monotonic() > self.deadline:
                raise TimeoutError
            seconds *= 3
        return answer == "unsat"
