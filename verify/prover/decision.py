"""Decide one claim: read it into cases, then look for a proof and for a counterexample side by side."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count, islice
from typing import Any

from verify.kernel.algebra import Algebra
from verify.kernel.certificate import FORMAT, Finding, obligations
from verify.kernel.goals import Goal, Unread
from verify.kernel.terms import Invalid
from verify.language import exact_value, to_text
from verify.language.claim import Claim
from verify.language.tree import Call, Expr, Relation, call, num, substitute
from verify.prover.cases import Case, cases
from verify.prover.densities import ranges_over_densities, stepped
from verify.prover.descent import Point
from verify.prover.formulas import number
from verify.prover.lemmas import Library
from verify.prover.plans import Plan, written
from verify.prover.search import Search
from verify.prover.verdicts import checked, unsettled
from verify.prover.witnesses import Hunt
from verify.results import Result

HEAD_START = 0.35  # seconds of proof search before the hunt for a counterexample takes its share
HUNT_SHARE = 0.4
DESCENTS = 150
NEVER = (Relation(num(0), ">", num(1)),)


class _Found(Exception):
    """A counterexample turned up in the middle of the search for a proof."""


class Decision:
    def __init__(self, claim: Claim, timeout: float) -> None:
        self.claim, self.start, self.timeout = claim, time.monotonic(), timeout
        self.algebra = Algebra(self.start + timeout)
        self.search = Search(self.algebra)
        self.certificate: dict[str, Any] | None = None
        self.open: list[Case] = []
        self.hunts: list[Hunt] = []
        self._hunting: Iterator[bool] = iter(())
        self._hunted = 0.0

    def run(self, proving: bool, hint: Point | None) -> None:
        """Leave a certificate, if one can be found."""
        main = Plan(Goal((), Unread(self.claim.statement, self.claim.assumptions, self.claim.market)))
        self.open = [
            case for case in cases(main, self.search.evident) if not self.search.evident(case.plan.goal)
        ]
        self._hunting = self._hunt(self.claim, self.open, None)
        if next(self._hunting, False):
            return
        if not proving:
            _ = any(hint and hunt.near(hint) for hunt in self.hunts) or any(self._hunting)
            return
        self.search.families.append(Library(self.claim, self.open, self.search.evident).moves)
        with suppress(_Found):
            satisfiable = self._hunt(replace(self.claim, statement=NEVER), None, "proved")
            if not next(satisfiable, False):
                hunting, self._hunting = self._hunting, satisfiable
                if self._is_contradictory():
                    return
                self._hunting = hunting
            example, self.certificate = self.certificate, None
            if example is None:
                raise Invalid("no point that meets the assumptions was found")
            if self._prove(self.open):
                self.certificate = {
                    **example,
                    "proofs": [*example["proofs"], written(main, self.search.solved)],
                }

    @property
    def tightest(self) -> tuple[Point, int] | None:
        """The point at which a relation of the claim came closest to failing, and that relation's number."""
        calls = [
            (hunt.tightest, hunt.case.relation)
            for hunt in self.hunts
            if hunt.tightest and not hunt.is_abstract
        ]
        if not calls or ranges_over_densities(self.claim):
            return None
        (_, point), relation = min(calls, key=lambda call: call[0][0])
        return {x: point.get(x, Fraction(1)) for x in self.claim.variables}, relation

    def _is_contradictory(self) -> bool:
        plan = Plan(obligations(self.claim, "contradictory", {}, None, 0)[0])
        with suppress(_Found):
            if self._prove(list(cases(plan, self.search.evident))):
                self._record("contradictory", [plan])
                return True
        return False

    def _prove(self, remaining: list[Case]) -> bool:
        self.search.interruption = self._share_time
        for freedom in count(1.3, 0.6):
            self.search.cut_short = False
            for case in list(remaining):
                if self.search.prove(case.plan.goal, freedom):
                    remaining.remove(case)
            if not remaining:
                return True
            if not self.search.cut_short or freedom > 30:
                break
        self.search.interruption = None
        any(self._hunting)
        return False

    def _share_time(self) -> None:
        self.search.interruption = None
        while self._hunted < HUNT_SHARE * (time.monotonic() - self.start - HEAD_START):
            began = time.monotonic()
            found = next(self._hunting, None)
            self._hunted += time.monotonic() - began
            if found:
                raise _Found
            if found is None:
                return
        self.search.interruption = self._share_time

    def _hunt(self, claim: Claim, known: list[Case] | None, finding: Finding | None) -> Iterator[bool]:
        """Whether a point was found: first at a glance, then after each further attempt."""
        over_densities = ranges_over_densities(self.claim)
        deeper: list[tuple[Case, Iterator[bool]]] = []
        for index, variant in enumerate(stepped(claim) if over_densities else [claim]):
            root = Plan(Goal((), Unread(variant.statement, variant.assumptions, variant.market)))
            found = cases(root, self.search.evident) if known is None or over_densities else known
            # Cases in which the statement is undefined go first: ill-posed outranks refuted.
            for case in (
                sorted(found, key=lambda c: not c.plan.goal.claim.term.is_constant)
                if index == 0 and not finding
                else found
            ):
                if case.relation >= 0 and not case.plan.goal.claim.truth:
                    hunt = Hunt(
                        case,
                        variant.variables,
                        partial(self._confirm, case, variant.market if over_densities else None, finding),
                    )
                    self.search.check_time()
                    if hunt.at_a_glance(self.algebra):
                        yield True
                    attempts = islice(hunt.in_depth(self.algebra), DESCENTS)
                    deeper.append((case, attempts))
                    self.hunts.append(hunt)
                    if index:
                        yield False
            yield False
        while deeper:
            self.search.check_time()
            case, attempts = deeper.pop(0)
            if case.plan.goal not in self.search.solved and (outcome := next(attempts, None)) is not None:
                deeper.append((case, attempts))
                yield outcome

    def _confirm(
        self, case: Case, law: Expr | None, finding: Finding | None, values: Mapping[str, Expr]
    ) -> bool:
        point = {x: values.get(x, num(1)) for x in self.claim.variables}
        density = None if law is None else _evaluated(substitute(law, values))
        options: tuple[Finding, ...] = (
            ("undefined", "refuted") if case.plan.goal.claim.term.is_constant else ("refuted",)
        )
        for option in (finding,) if finding else options:
            with suppress(Invalid):
                goals = obligations(self.claim, option, point, density, case.relation)
                plans = [Plan(goal) for goal in (goals[:-1] if finding else goals)]
                leaves = (case.plan.goal for plan in plans for case in cases(plan, self.search.evident))
                if all(leaf.claim.truth is not False and self.search.evident(leaf) for leaf in leaves):
                    texts = {
                        "point": {x: to_text(value) for x, value in point.items()},
                        "relation": case.relation,
                    }
                    self._record(option, plans, **texts, **({"density": to_text(density)} if density else {}))
                    return True
        return False

    def _record(self, finding: Finding, plans: list[Plan], **details: Any) -> None:
        self.certificate = {
            "format": FORMAT,
            "name": self.claim.name,
            "statement": [to_text(relation) for relation in self.claim.statement],
            "assumptions": [to_text(relation) for relation in self.claim.assumptions],
            **({"market": to_text(self.claim.market)} if self.claim.market else {}),
            "finding": finding,
            **details,
            "proofs": [written(plan, self.search.solved) for plan in plans],
        }


def _evaluated(law: Expr) -> Expr:
    """A law with its arithmetic done, and without its steps of no mass."""
    if isinstance(law, Call) and law.name == "mixture":
        args = list(map(_evaluated, law.args))
        kept = [
            part for pair in zip(args[::2], args[1::2], strict=True) if pair[0] != num(0) for part in pair
        ]
        return kept[1] if kept[:1] == [num(1)] else call("mixture", *kept)
    if isinstance(law, Call) and law.name == "uniform":
        return call("uniform", *map(_evaluated, law.args))
    value = exact_value(law)
    return law if value is None else number(value)


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Interrupt a long computation between two looks at the clock. Only the main thread can have signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-3) + 0.05, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def decide(claim: Claim, timeout: float = 10.0, proving: bool = True, hint: Point | None = None) -> Result:
    """Proved, refuted, ill-posed or unknown. Without `proving`, only a counterexample is sought, near `hint` first."""
    # Some of the time is kept for the kernel's replay.
    decision = Decision(claim, timeout - min(0.5, timeout / 10))
    obstacle = "no method applies"
    try:
        with _alarm(decision.timeout):
            decision.run(proving, hint)
    except TimeoutError:
        obstacle = f"nothing was settled in {timeout:g} s"
    except Invalid as reason:
        obstacle = str(reason)
    result = None
    if certificate := decision.certificate:
        decision.algebra.deadline = decision.start + timeout
        try:
            result = checked(certificate, decision.algebra, claim)
        except (TimeoutError, Invalid) as reason:
            obstacle = f"the kernel did not accept what the search found ({str(reason) or 'time ran out'})"
    if result is None:
        result = unsettled(claim, obstacle, [case.plan.goal for case in decision.open], decision.tightest)
    return replace(result, seconds=time.monotonic() - decision.start)
