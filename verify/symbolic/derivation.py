"""What `derive` returns, as text, LaTeX and JSON."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from verify.language.printing import to_latex, to_text
from verify.language.tree import Expr, Relation


@dataclass(frozen=True)
class Step:
    """`relation` holds in the case `where`. `reason` is plain words, and never a user's text."""

    reason: str
    relation: Relation
    where: tuple[Relation, ...] = ()

    @property
    def text(self) -> str:
        return to_text(self.relation) + (f"   for {to_text(self.where)}" if self.where else "")

    @property
    def latex(self) -> str:
        case = rf" \qquad \text{{for }} {to_latex(self.where)}" if self.where else ""
        return to_latex(self.relation) + case


@dataclass(frozen=True)
class Derivation:
    """`formulas` holds the results by name. `check` says how they were compared with numbers."""

    title: str
    steps: tuple[Step, ...]
    formulas: Mapping[str, Expr]
    check: str
    notes: tuple[str, ...] = ()

    def new_reasons(self) -> Iterator[tuple[str, Step]]:
        """Each step, with its reason unless the step before gave the same."""
        for before, step in zip((None, *self.steps), self.steps, strict=False):
            yield "" if before and before.reason == step.reason else step.reason, step

    def __str__(self) -> str:
        lines = [self.title]
        for reason, step in self.new_reasons():
            lines += ["", textwrap.fill(reason, 100)] if reason else []
            lines.append(f"    {step.text}")
        return "\n\n".join(["\n".join(lines), *(textwrap.fill(x, 100) for x in (*self.notes, self.check))])

    def to_latex(self) -> str:
        return "\n".join(f"{reason}\n\\[ {step.latex} \\]".lstrip() for reason, step in self.new_reasons())

    def _repr_markdown_(self) -> str:
        steps = (f"{reason}\n\n$${step.latex}$$" for reason, step in self.new_reasons())
        return "\n\n".join([*steps, *self.notes, self.check])

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "formulas": {
                name: {"text": to_text(formula), "latex": to_latex(formula)}
                for name, formula in self.formulas.items()
            },
            "steps": [{"reason": step.reason, "text": step.text, "latex": step.latex} for step in self.steps],
            "notes": list(self.notes),
            "check": self.check,
        }
