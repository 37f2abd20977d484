"""Proofs under construction, and their form in a certificate."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from verify.kernel.goals import Fact, Goal
from verify.kernel.rules import RULES
from verify.kernel.terms import Atom, Term


class Plan:
    """A goal, and the rule applied to it if it is not open."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.rule: str | None = None
        self.args: tuple[Any, ...] = ()
        self.children: list[Plan] = []
        self.is_lemma = False

    def by(self, rule: str, *args: Any) -> list[Plan]:
        self.children = [] if rule == "algebra" else [Plan(goal) for goal in RULES[rule](self.goal, *args)]
        self.rule, self.args = rule, args
        if rule == "cite":
            self.children[1].is_lemma = True
        return self.children

    def having(self, *new: Fact, without: tuple[Fact, ...] = ()) -> Plan:
        """Add and forget facts, and return what is left to prove."""
        new = tuple(known for known in new if known not in self.goal.facts)
        return self.by("have", new, without, True)[0] if new or without else self

    def adopt(self, other: Plan) -> None:
        self.rule, self.args, self.children = other.rule, other.args, other.children

    def open(self) -> Iterator[Plan]:
        if self.rule is None:
            yield self
        for child in self.children:
            yield from child.open()


def single(goal: Goal, rule: str, *args: Any) -> Plan:
    plan = Plan(goal)
    plan.by(rule, *args)
    return plan


def just(goal: Goal, rule: str, *args: Any) -> Iterator[Plan]:
    """A family of one plan."""
    yield single(goal, rule, *args)


# A family of plans that is worked out only when its turn comes; a lower score goes first.
Move = tuple[float, Callable[[], Iterator[Plan]]]


def written(plan: Plan, solved: Mapping[Goal, Plan]) -> dict[str, Any]:
    """The plan as a certificate's step, with each open goal's proof taken from `solved`."""
    if plan.rule is None:
        return written(solved[plan.goal], solved)
    step = {
        "rule": plan.rule,
        "with": _argument(plan.args),
        "then": [written(c, solved) for c in plan.children],
    }
    return {key: value for key, value in step.items() if value}


def _argument(value: Any) -> Any:
    if isinstance(value, Fact):
        return {"term": _term(value.term), "is": value.op}
    if isinstance(value, Term):
        return {"term": _term(value)}
    return [_argument(item) for item in value] if isinstance(value, tuple) else value


def _term(term: Term) -> Any:
    if not term.bottom.is_one():
        return ["*", _term(term.numerator), ["^", _term(term.denominator), -1]]
    summands = []
    for coefficient, powers in term.monomials:
        factors = [_atom(atom) if n == 1 else ["^", _atom(atom), n] for atom, n in powers]
        if coefficient != 1 or not factors:
            factors.insert(0, list(coefficient.as_integer_ratio()))
        summands.append(factors[0] if len(factors) == 1 else ["*", *factors])
    return summands[0] if len(summands) == 1 else ["+", *summands]


def _atom(atom: Atom) -> Any:
    match atom.kind:
        case "var":
            return atom.name
        case "abs":
            return ["root", _term(atom.args[0]), atom.root]
        case "exp":
            return ["exp", _term(atom.args[0] / atom.root)]
        case "market":
            return ["market", _term(atom.args[0]), int(atom.name)]
    return [atom.kind, *map(_term, atom.args)]
