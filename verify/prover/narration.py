"""Tell a checked proof as a short argument, leaving out what a reader would take for granted."""

from __future__ import annotations

from verify.kernel.calculus import derivative
from verify.kernel.certificate import Proof
from verify.kernel.goals import FALSE, Fact, Goal, Unread
from verify.kernel.rules import End
from verify.kernel.terms import ONE, ZERO, Term, variable
from verify.language.tree import Expr, Relation, Var, walk
from verify.prover.formulas import Writer, plain
from verify.prover.sampling import sample
from verify.results import ProofLine

Part = str | Expr | Relation
MAX_LINES = 40
MAX_NODES = 220


def _writer(goal: Goal) -> Writer:
    return Writer(sample(goal).sign)


def _formula(goal: Goal, term: Term) -> Part:
    expr = _writer(goal).term(term) if len(term.top) < 400 else None
    return expr if expr and sum(1 for _ in walk(expr)) <= MAX_NODES else f"a sum of {len(term.top)} terms"


def _relation(goal: Goal, known: Fact) -> Part:
    if isinstance(formula := _formula(goal, known.term), str):
        return f"{formula} is {'positive' if known.op == '>' else 'not negative' if known.op == '>=' else known.op + ' 0'}"
    return _writer(goal).relation(known)


def _listed(parts: list[Part]) -> list[Part]:
    return [item for part in parts for item in (", ", part)][1:]


def described(goal: Goal) -> list[Part]:
    facts = _listed([_relation(goal, known) for known in goal.facts])
    if goal.target == FALSE:
        return ["that no point has ", *facts]
    return [_relation(goal, goal.claim), *([" where ", *facts] if facts else [])]


def _is_routine(proof: Proof) -> bool:
    """Whether it is only algebra and the bookkeeping around it."""
    return proof.rule in ("algebra", "have", "factor", "split", "integer", "contrapose", "eliminate") and all(
        map(_is_routine, proof.children)
    )


def _is_empty(proof: Proof) -> bool:
    return _is_routine(proof) and (isinstance(proof.goal.target, Unread) or not sample(proof.goal).size)


class Narrator:
    def __init__(self) -> None:
        self.lines: list[ProofLine] = []
        self.told: set[tuple[Fact, tuple[Fact, ...]]] = set()

    def tell(self, proof: Proof) -> tuple[ProofLine, ...]:
        self.step(proof, 0)
        if len(self.lines) > MAX_LINES:
            rest = len(self.lines) - MAX_LINES
            return (
                *self.lines[:MAX_LINES],
                ProofLine(0, (f"The certificate has the rest: {rest} more lines.",)),
            )
        return tuple(self.lines) or (ProofLine(0, ("This is immediate.",)),)

    def say(self, depth: int, *parts: Part) -> None:
        self.lines.append(ProofLine(depth, parts))

    def step(self, proof: Proof, depth: int) -> None:
        if len(self.lines) > 4 * MAX_LINES:
            return
        goal = proof.goal
        if isinstance(goal.target, Fact):
            if _is_routine(proof):
                return self.say(
                    depth,
                    "This holds by algebra."
                    if goal.target.term.variables
                    else "This holds, as its value shows.",
                )
            if (goal.target, goal.facts) in self.told:
                return self.say(depth, "This was shown above.")
            self.told.add((goal.target, goal.facts))
        getattr(self, f"_{proof.rule}")(proof, depth)

    def claim(self, proof: Proof, depth: int, opening: str = "It remains to show that ") -> None:
        """State a goal, and prove it."""
        goal = proof.goal
        if goal.target == FALSE:
            self.say(depth, "This case cannot occur.")
            if not _is_routine(proof):
                self.step(proof, depth)
        elif goal.claim.term == ZERO:
            self.say(depth, "Both sides are then the same.")
        elif _is_routine(proof):
            self.say(
                depth,
                opening,
                _relation(goal, goal.claim),
                ", which is algebra." if goal.claim.term.variables else ", which is true.",
            )
        else:
            self.say(depth, opening, _relation(goal, goal.claim), ".")
            self.step(proof, depth)

    def asides(self, proofs: tuple[Proof, ...], depth: int) -> None:
        for proof in proofs:
            if isinstance(proof.goal.target, Fact) and not _is_routine(proof):
                self.claim(proof, depth + 1, "On the way we need ")

    def branches(self, proof: Proof, depth: int, children: tuple[Proof, ...]) -> None:
        live = [child for child in children if not _is_empty(child)]
        for child in live:
            new = [
                known
                for known in child.goal.facts
                if all(known not in other.goal.facts for other in children if other is not child)
            ]
            if len(live) > 1 and new:
                condition = _relation(
                    proof.goal, min(new, key=lambda k: (len(k.term.all_atoms), len(k.term.top)))
                )
                if isinstance(child.goal.target, Fact) and _is_routine(child):
                    self.say(depth, "Where ", condition, ", this is algebra.")
                    continue
                self.say(depth, "Case ", condition, ":")
            self.step(child, depth + (len(live) > 1))
        if not live:
            self.say(depth, "By algebra, no point meets these conditions.")

    def _algebra(self, proof: Proof, depth: int) -> None:
        self.say(depth, "By algebra, no point meets these conditions.")

    def _read(self, proof: Proof, depth: int) -> None:
        if not proof.children:
            self.say(depth, "The assumptions fail here.")
        elif isinstance(proof.children[0].goal.target, Unread):
            self.branches(proof, depth, proof.children)
        else:
            for child in proof.children:
                self.claim(child, depth, "We show that ")

    def _split(self, proof: Proof, depth: int) -> None:
        first, second = proof.children[:2]
        is_twin = first.rule == second.rule == "monotone" and first.args[:2] == second.args[:2]
        if is_twin and all(_is_routine(child) for half in (first, second) for child in half.children):
            x, (anchor, _) = first.args[:2]
            self.say(
                depth,
                *self._at(first, x, first.args[1], first.children[1]),
                *self._slope(proof.goal, x),
                ", which has the sign of ",
                _formula(proof.goal, variable(x) - anchor),
                ".",
            )
        else:
            self.branches(proof, depth, proof.children[:2])
        self.asides(proof.children[2:], depth)

    _integer = _split

    def _have(self, proof: Proof, depth: int) -> None:
        for child in proof.children[1:]:
            if not _is_routine(child):
                self.claim(child, depth + 1, "First, ")
        self.step(proof.children[0], depth)

    def _contrapose(self, proof: Proof, depth: int) -> None:
        self.claim(
            proof.children[0],
            depth,
            "Suppose not. We reach a contradiction by showing that "
            if proof.args[1]
            else "For that, we show that ",
        )

    def _name(self, proof: Proof, depth: int) -> None:
        self.say(
            depth, "Put ", Relation(Var(proof.args[0]), "==", _writer(proof.goal).term(proof.args[1])), "."
        )
        self.step(proof.children[0], depth)

    def _eliminate(self, proof: Proof, depth: int) -> None:
        rest = proof.children[0]
        self.say(
            depth,
            "Substitute ",
            Relation(Var(proof.args[0]), "==", _writer(proof.goal).term(proof.args[1])),
            ".",
        )
        self.claim(rest, depth)

    def _factor(self, proof: Proof, depth: int) -> None:
        part, (rest, sign, *others) = proof.args[0], proof.children
        if not _is_routine(sign):
            self.claim(sign, depth + 1, "One factor: ")
        self.asides(tuple(others), depth)
        if part.top.is_constant():
            self.say(depth, "Multiply by ", _formula(proof.goal, ONE / part), ", which is positive.")
        else:
            self.say(depth, "Take out the factor ", _formula(proof.goal, part), ", which is not negative.")
        self.claim(rest, depth)

    def _bound(self, proof: Proof, depth: int) -> None:
        gap, rest, *_ = proof.children
        if gap.rule == "cite":
            self._lemma(gap, depth)
        elif not _is_routine(gap):
            self.claim(gap, depth + 1, "We give up a part that is not negative: ")
        self.claim(rest, depth, "It is enough that ")

    def _apply(self, proof: Proof, depth: int) -> None:
        function = proof.args[1]
        verb = {"log": "Take logarithms of", "exp": "Exponentiate", 2: "Square"}.get(
            function, f"Raise to the power {function}"
        )
        left, right = (
            _formula(proof.goal, side) for side in (proof.args[0], proof.args[0] - proof.goal.claim.term)
        )
        sides = (
            []
            if isinstance(left, str) or isinstance(right, str)
            else [" of ", Relation(left, proof.goal.claim.op, right)]
        )  # type: ignore[arg-type]
        self.say(depth, f"{verb} both sides", *sides, ".")
        self.asides(proof.children[1:], depth)
        self.claim(proof.children[0], depth)

    def _lemma(self, proof: Proof, depth: int) -> None:
        lemma = proof.children[1]
        values = [
            Relation(Var(x), "==", _writer(proof.goal).term(value))
            for x, value in proof.args[3]
            if value != variable(x)
        ]
        self.say(
            depth,
            "Use the lemma ",
            *described(lemma.goal),
            *([", with ", *_listed(list(values))] if values else []),
            ".",
        )
        if not _is_routine(lemma):
            self.step(lemma, depth + 1)
        self.asides(proof.children[2:], depth)

    def _cite(self, proof: Proof, depth: int) -> None:
        self._lemma(proof, depth)
        self.step(proof.children[0], depth)

    def _enclose(self, proof: Proof, depth: int) -> None:
        self.say(
            depth,
            "Interval arithmetic shows this for ",
            *_listed([_relation(proof.goal, known) for known in proof.goal.facts[:6]]),
            ".",
        )

    def _at(self, proof: Proof, x: str, end: End, value: Proof) -> list[Part]:
        point, approached = end
        place: list[Part] = ["infinity"] if point is None else [_formula(proof.goal, point)]
        opening = (
            ["As ", Var(x), " tends to ", *place]
            if approached
            else ["At ", Relation(Var(x), "==", place[0])]
            if not isinstance(place[0], str)
            else ["At one value of ", Var(x)]
        )  # type: ignore[arg-type]
        if value.goal.claim.term == ZERO:
            return [*opening, " the difference of the two sides ", "tends to 0" if approached else "is 0"]
        return [*opening, " the inequality holds", "" if _is_routine(value) else " (see below)"]

    def _slope(self, goal: Goal, x: str) -> list[Part]:
        return [
            "; the derivative in ",
            Var(x),
            " is ",
            _formula(goal, sample(goal).settled(derivative(plain(goal.claim.term), x))),
        ]

    def _ends(self, ends: tuple[Proof, ...], depth: int) -> None:
        for end in ends:
            if not _is_routine(end):
                self.claim(end, depth + 1, "At that end we need ")

    def _monotone(self, proof: Proof, depth: int) -> None:
        (x, anchor, side, _), (slope, start, *others) = proof.args, proof.children
        sign = (
            f"{'positive' if side > 0 else 'negative'}"
            if slope.goal.claim.op == ">"
            else f"not {'negative' if side > 0 else 'positive'}"
        )
        verdict = f", which is {sign} {'from there on' if side > 0 else 'up to there'}" + (
            "." if _is_routine(slope) else ":"
        )
        self.say(depth, *self._at(proof, x, anchor, start), *self._slope(proof.goal, x), verdict)
        if not _is_routine(slope):
            self.step(slope, depth + 1)
        self._ends((start,), depth)
        self.asides(tuple(others), depth)

    def _between(self, proof: Proof, depth: int, *reason: Part) -> None:
        x, low, high = proof.args[:3]
        for end, value in ((low, proof.children[1]), (high, proof.children[2])):
            self.say(depth, *self._at(proof, x, end, value), ".")
            self._ends((value,), depth)
        self.say(depth, *reason)
        self.claim(proof.children[0], depth + 1, "For that we need ")
        self.asides(proof.children[3:], depth)

    def _concave(self, proof: Proof, depth: int) -> None:
        x, weight = Var(proof.args[0]), proof.args[3]
        if weight == ONE:
            self._between(proof, depth, "Between the two, the difference is concave in ", x, ".")
        else:
            self._between(
                proof,
                depth,
                "Between the two it has no dip, since its derivative in ",
                x,
                " times ",
                _formula(proof.goal, weight),
                " falls.",
            )

    def _stationary(self, proof: Proof, depth: int) -> None:
        self._between(
            proof, depth, "So only points at which the derivative in ", Var(proof.args[0]), " is 0 are left."
        )

    def _integral(self, proof: Proof, depth: int) -> None:
        main = proof.children[0]
        assert isinstance(main.goal.target, Unread)
        integral, value = main.goal.target.named[-1]
        self.say(
            depth,
            "By the fundamental theorem of calculus, ",
            Relation(integral, "==", _writer(main.goal).term(value)),
            ".",
        )
        self.step(main, depth)
