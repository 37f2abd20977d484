"""A claim as an SMT problem: is there a point that meets the assumptions and breaks the statement?

Logarithms, powers and hyperbolic functions are written with exp, and roots as polynomial equations. Points
where a term is undefined or kl is infinite are left out, so the solvers need not show definedness.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
import math
from fractions import Fraction
from typing import Any

import z3

from verify.language import Claim, Undefined, evaluate, exact_value
from verify.language.tree import Call, Expr, Num, Relation, Var, call

# A rational power with a larger numerator or denominator is written with exp.
MAX_DEGREE = 24
_OPERATORS = {"==": "=", "!=": "distinct"}
# The relations that hold, by the sign of left - right.
_HOLDING = {-1: ("<", "<=", "!="), 0: ("<=", ">=", "=="), 1: (">", ">=", "!=")}


class Inexpressible(Exception):
    """The claim has a term, such as an integral, that real arithmetic with exp cannot state."""


class Problem:
    """The SMT-LIB text, for a solver that knows exp and pi."""

    def __init__(self, claim: Claim) -> None:
        self.names = {name: f"v_{name}" for name in claim.variables}
        self.unknowns: dict[tuple[str, ...], str] = {}
        self.facts: list[str] = []
        self.transcendental = False
        self.facts += [self.relation(assumption) for assumption in claim.assumptions]
        self.facts.append(f"(not (and true {' '.join(map(self.relation, claim.statement))}))")

    def text(self) -> str:
        declarations = [f"(declare-const {x} Real)" for x in (*self.names.values(), *self.unknowns.values())]
        assertions = [f"(assert {fact})" for fact in dict.fromkeys(self.facts)]
        return "\n".join([*declarations, *assertions])

    def relation(self, relation: Relation) -> str:
        operator = _OPERATORS.get(relation.op, relation.op)
        return f"({operator} {self.term(relation.left)} {self.term(relation.right)})"

    def term(self, expr: Expr) -> str:
        match expr:
            case Num(value):
                size = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
                return size if value >= 0 else f"(- {size})"
            case Var(name):
                return self.names[name]
            case Call("integral"):
                raise Inexpressible(expr.name)
            case Call("^", (base, exponent)):
                return self.power(self.term(base), exponent)
        return self.function(expr.name, [self.term(arg) for arg in expr.args])

    def function(self, name: str, args: list[str]) -> str:
        match name, args:
            case (("+" | "-" | "*"), [x, y]):
                return f"({name} {x} {y})"
            case "/", [x, y]:
                return self.quotient(x, y)
            case "neg", [x]:
                return f"(- {x})"
            case "e", []:
                return self.exp(self.term(Num(Fraction(1))))
            case "pi", []:
                self.transcendental = True
                return self.pi()
            case "exp", [x]:
                return self.exp(x)
            case "log", [x]:
                self.facts.append(f"(> {x} 0.0)")
                return self.log(x)
            case "sqrt", [x]:
                return self.root(x, 2)
            case "abs", [x]:
                return f"(ite (< {x} 0.0) (- {x}) {x})"
            case (("min" | "max"), _):
                better = "<" if name == "min" else ">"
                return functools.reduce(lambda x, y: f"(ite ({better} {x} {y}) {x} {y})", args)
            case (("sinh" | "cosh"), [x]):
                return f"(/ ({'-' if name == 'sinh' else '+'} {self.exp(x)} (/ 1.0 {self.exp(x)})) 2.0)"
            case "tanh", _:
                return self.quotient(self.function("sinh", args), self.function("cosh", args))
            case "kl", [p, q]:
                return f"(+ {self.entropy_term(p, q)} {self.entropy_term(f'(- 1.0 {p})', f'(- 1.0 {q})')})"
        raise Inexpressible(name)

    def unknown(self, *meaning: str) -> str:
        return self.unknowns.setdefault(meaning, f"u_{len(self.unknowns)}")

    def pi(self) -> str:
        return "real.pi"

    def exp(self, x: str) -> str:
        self.transcendental = True
        return f"(exp {x})"

    def log(self, x: str) -> str:
        """Any number, where x is not positive."""
        y = self.unknown("log", x)
        self.facts.append(f"(=> (> {x} 0.0) (= {self.exp(y)} {x}))")
        return y

    def quotient(self, x: str, y: str) -> str:
        self.facts.append(f"(distinct {y} 0.0)")
        return f"(/ {x} {y})"

    def root(self, x: str, degree: int) -> str:
        y = self.unknown("root", x, str(degree))
        self.facts.append(f"(and (>= {y} 0.0) (= {_repeated_product(y, degree)} {x}))")
        return y

    def power(self, base: str, exponent: Expr) -> str:
        value = exact_value(exponent)
        if value is not None and max(abs(value.numerator), value.denominator) <= MAX_DEGREE:
            root = base if value.denominator == 1 else self.root(base, value.denominator)
            product = _repeated_product(root, abs(value.numerator))
            return product if value >= 0 else self.quotient("1.0", product)
        if value is not None and value.denominator == 1:
            raise Inexpressible("a large whole power, whose base may be negative")
        a = self.term(exponent)
        self.facts.append(f"(or (> {base} 0.0) (and (= {base} 0.0) (>= {a} 0.0)))")
        return f"(ite (> {base} 0.0) {self.exp(f'(* {a} {self.log(base)})')} (ite (= {a} 0.0) 1.0 0.0))"

    def entropy_term(self, p: str, q: str) -> str:
        """p log(p/q), which is 0 at p = 0."""
        self.facts.append(f"(or (and (> {p} 0.0) (> {q} 0.0)) (and (= {p} 0.0) (>= {q} 0.0)))")
        return f"(* {p} (- {self.log(p)} {self.log(q)}))"


class Relaxation(Problem):
    """Polynomials only: each exp is an unknown, held by its textbook bounds and monotonicity."""

    def __init__(self, claim: Claim) -> None:
        self.exponentials: dict[str, str] = {}
        super().__init__(claim)
        for (x, y), (other_x, other_y) in itertools.combinations(self.exponentials.items(), 2):
            self.facts += [f"(= ({op} {x} {other_x}) ({op} {y} {other_y}))" for op in "<="]

    def pi(self) -> str:
        return self.between("pi", "3.14159265358979", "3.14159265358980")

    def exp(self, x: str) -> str:
        self.transcendental = True
        if x == self.term(Num(Fraction(1))):
            y = self.between("e", "2.71828182845904", "2.71828182845905")
        else:
            y = self.unknown("exp", x)
            tangents = f"(and (> {y} 0.0) (> {y} (+ 1.0 {x})) (< (* {y} (- 1.0 {x})) 1.0))"
            self.facts.append(f"(ite (= {x} 0.0) (= {y} 1.0) {tangents})")
        return self.exponentials.setdefault(x, y)

    def between(self, name: str, low: str, high: str) -> str:
        y = self.unknown(name)
        self.facts.append(f"(< {low} {y} {high})")
        return y


def _repeated_product(x: str, count: int) -> str:
    return f"(* 1.0 {' '.join([x] * count)})" if count else "1.0"


def warm_up() -> None:
    with contextlib.suppress(ImportError):
        importlib.import_module("cvc5")


def cvc5_verdict(claim: Claim, limit: float) -> str:
    """Half of the time goes to cvc5's own exp, which seldom confirms a model, the rest to the relaxation."""
    try:
        problem, relaxation = Problem(claim), Relaxation(claim)
    except Inexpressible:
        return "unknown"
    if problem.transcendental:
        answer, _ = _ask_cvc5(problem, "QF_NRAT", {"tlimit-per": str(math.ceil(500 * limit))})
        if not answer.isUnknown():
            return "proved" if answer.isUnsat() else "refuted"
    # Its complete procedure for polynomials runs only in the logic without exp.
    answer, point = _ask_cvc5(relaxation, "QF_NRA", {})
    if not answer.isSat():
        return "proved" if answer.isUnsat() else "unknown"
    return _judge_model(claim, relaxation, point)


def _ask_cvc5(problem: Problem, logic: str, options: dict[str, str]) -> tuple[Any, dict[str, Fraction]]:
    import cvc5  # Z3 can be scored without it

    solver = cvc5.Solver(cvc5.TermManager())
    for option, value in {"produce-models": "true", **options}.items():
        solver.setOption(option, value)
    solver.setLogic(logic)
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, problem.text(), "claim")
    symbols = parser.getSymbolManager()
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, symbols)
    answer = solver.checkSat()
    if not answer.isSat() or logic != "QF_NRA":
        return answer, {}
    model = {str(x): solver.getValue(x) for x in symbols.getDeclaredTerms()}
    return answer, {name: _cvc5_rational(model[x]) for name, x in problem.names.items()}


def _cvc5_rational(value: Any) -> Fraction:
    return (
        value.getRealAlgebraicNumberLowerBound() if value.isRealAlgebraicNumber() else value
    ).getRealValue()


def z3_verdict(claim: Claim, _limit: float) -> str:
    try:
        relaxation = Relaxation(claim)
    except Inexpressible:
        return "unknown"
    solver = z3.SolverFor("QF_NRA")
    solver.from_string(relaxation.text())
    answer = solver.check()
    if answer != z3.sat:
        return "proved" if answer == z3.unsat else "unknown"
    model = solver.model()
    point = {name: _z3_rational(model.eval(z3.Real(x), True)) for name, x in relaxation.names.items()}
    return _judge_model(claim, relaxation, point)


def _z3_rational(value: z3.ArithRef) -> Fraction:
    return (value.approx(30) if z3.is_algebraic_value(value) else value).as_fraction()


def _judge_model(claim: Claim, relaxation: Relaxation, point: dict[str, Fraction]) -> str:
    """A model of a relaxation need not be a counterexample, so it counts only if the true functions agree."""
    return "refuted" if not relaxation.transcendental or _is_counterexample(claim, point) else "unknown"


def _is_counterexample(claim: Claim, point: dict[str, Fraction]) -> bool:
    def holds(relation: Relation) -> bool:
        gap = call("-", relation.left, relation.right)
        value = exact_value(gap, point)
        if value is None:
            value = evaluate(gap, point, digits=200)
            value = 0 if abs(value) < 1e-150 else value  # a tie, but for rounding
        return relation.op in _HOLDING[(value > 0) - (value < 0)]

    try:
        return all(map(holds, claim.assumptions)) and not all(map(holds, claim.statement))
    except Undefined:
        return False
