"""The proof search: tidy a goal, then try moves best first, straying further from the best on each pass."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

from verify.kernel.algebra import Algebra, Problem
from verify.kernel.goals import FALSE, SIGNS, Fact, Goal
from verify.kernel.terms import Invalid
from verify.prover import approximation, differentiation, enclosing, hypotheses, rewriting
from verify.prover.plans import Move, Plan, single
from verify.prover.sampling import is_plausible, sample
from verify.prover.shapes import difficulty, is_algebraic, varying
from verify.prover.tidying import Check, factorised, refutations, tidy

GLANCE = 30_000  # Z3's resource units: a few milliseconds
MAX_DEPTH = 60
BITS = 24
STEP = 0.2  # the least that a move costs, so that every pass ends
Family = Callable[[Goal, Check], Iterator[Move]]


class Search:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.deadline = algebra.deadline
        self.solved: dict[Goal, Plan] = {}
        self._failed: dict[Goal, float] = {}
        self._spent: dict[tuple[Goal, int], float] = {}
        self._plans: dict[Goal, tuple[list[tuple[float, Plan]], Iterator[tuple[float, Plan]]]] = {}
        self._path: list[Goal] = []
        self.cut_short = False
        self.interruption: Callable[[], None] | None = None
        self.families: list[Family] = [
            hypotheses.moves,
            rewriting.moves,
            differentiation.moves,
            approximation.moves,
            enclosing.moves,
        ]

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        if self.interruption:
            self.interruption()

    def _z3(self, goal: Goal, bits: int, effort: int) -> bool:
        if self._spent.get((goal, bits), 0) >= effort:
            self.cut_short |= self._spent[goal, bits] < float("inf")
            return False
        try:
            answer = self.algebra.decide(goal, bits, effort, effort / GLANCE * 0.1 + 0.2)
        except Invalid:
            answer = "sat"
        if answer != "unsat":
            self._spent[goal, bits] = float("inf") if answer == "sat" else effort
            self.cut_short |= answer != "sat"
        return answer == "unsat"

    def evident(self, goal: Goal, effort: int = GLANCE) -> bool:
        """Whether algebra shows the goal, from as few facts as may do."""
        if goal in self.solved:
            return True
        self.check_time()
        if isinstance(goal.target, Fact) and goal.signs.truth(goal.target):
            self.solved[goal] = single(goal, "algebra", BITS)
            return True
        target = goal.target if isinstance(goal.target, Fact) else FALSE
        if len(target.term.top) > 60 and not is_algebraic(target.term):
            return False
        hard = tuple(known for known in goal.facts if not is_algebraic(known.term))
        for unused in dict.fromkeys((hard, ())):
            plan = Plan(goal)
            rest = plan.having(without=unused)
            has_constants = any(
                not a.kind in ("var", "abs")
                and not a.args[:1] == ()
                and not varying([a], a.kind)
                or a.kind == "pi"
                for t in rest.goal.terms
                for a in t.all_atoms
            )
            for bits in (BITS, 120) if has_constants and effort > GLANCE else (BITS,):
                if self._z3(
                    rest.goal,
                    bits,
                    effort if unused == hard and is_algebraic(target.term) else min(effort, 4 * GLANCE),
                ):
                    rest.by("algebra", bits)
                    self.solved[goal] = plan
                    return True
        return False

    def prove(self, goal: Goal, freedom: float) -> bool:
        """`freedom` is how far from the best move the search may stray, summed along a branch."""
        if goal in self.solved:
            return True
        if goal in self._path or len(self._path) > MAX_DEPTH:
            return False
        if self._failed.get(goal, -1) >= freedom:
            self.cut_short = True
            return False
        if self.evident(goal):
            return True
        if not is_plausible(goal):
            return False
        self._path.append(goal)
        try:
            for cost, plan in self._plans_for(goal, freedom):
                if all(self.prove(leaf, freedom - cost) for leaf in self._in_order(plan)):
                    self.solved.setdefault(goal, plan)
                    return True
        finally:
            self._path.pop()
        self._failed[goal] = freedom
        return goal in self.solved

    def _in_order(self, plan: Plan) -> list[Goal]:
        """The open goals, easiest first, so that a failing side condition costs little."""
        leaves = dict.fromkeys(leaf.goal for leaf in plan.open())
        return sorted(leaves, key=lambda goal: difficulty(goal.claim.term))

    def _plans_for(self, goal: Goal, freedom: float) -> Iterator[tuple[float, Plan]]:
        if goal not in self._plans:
            self._plans[goal] = [], self._generate(goal)
        known, more = self._plans[goal]
        is_polynomial = is_algebraic(goal.claim.term) and goal.claim.op in SIGNS
        for index in count():
            if index == len(known):
                if known and known[-1][0] + 0.15 > freedom:
                    self.cut_short = True
                    break
                try:
                    item = next(more, None)
                except TimeoutError:
                    del self._plans[goal]
                    raise
                if item is None:
                    break
                known.append(item)
            cost, plan = known[index]
            if cost < 0:
                yield 0, plan
                return
            if is_polynomial and index == 0 and self.evident(goal, GLANCE * 10 * 3 ** int(freedom)):
                return
            if cost <= freedom:
                yield cost, plan
            else:
                self.cut_short = True
                break
        if is_polynomial and not known:
            self.evident(goal, GLANCE * 10 * 3 ** int(freedom))

    def _generate(self, goal: Goal) -> Iterator[tuple[float, Plan]]:
        """Plans with their costs, which never fall; a negative cost marks the only plan."""
        if plan := tidy(goal, self.evident):
            yield -1, plan
            return
        if not sample(goal).size:
            with suppress(Invalid):
                yield from ((STEP + rank / 2, plan) for rank, plan in enumerate(refutations(goal)))
            return
        if plan := factorised(goal, self.evident):
            # A derivative often simplifies best as it stands, with its denominator.
            with suppress(Invalid):
                yield from ((0, direct) for direct in differentiation.direct(goal))
            yield -1, plan
            return
        moves: list[Move] = []
        for family in self.families if goal.claim.op in (">", ">=") else [hypotheses.moves]:
            with suppress(Invalid):
                moves.extend(family(goal, self.evident))
        now, rank, cost = difficulty(goal.claim.term), 0, 0.0
        seen = set()
        for score, plans in sorted(moves, key=lambda move: move[0]):
            self.check_time()
            with suppress(Invalid):
                for plan in plans():
                    leaves = frozenset(leaf.goal for leaf in plan.open())
                    if leaves not in seen and goal not in leaves and all(map(is_plausible, leaves)):
                        seen.add(leaves)
                        cost = max(cost, STEP + rank**0.7 / 2 + min(1.5, max(0, score - now + 1) / 4))
                        yield cost, plan
                        rank += 1
