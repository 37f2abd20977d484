"""What a check returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from verify.language.claim import Claim
from verify.language.tree import Expr, Relation

Verdict = Literal["proved", "refuted", "supported", "contradicted", "unknown", "ill-posed"]


@dataclass(frozen=True)
class ProofLine:
    """One sentence of an argument: words and formulas in turn, indented by `depth`."""

    depth: int
    parts: tuple[str | Expr | Relation, ...]


@dataclass(frozen=True)
class Slice:
    """Both sides of a relation along one variable, for a plot. `at` marks the witness or the closest call."""

    variable: str
    x: tuple[float, ...]
    left: tuple[float, ...]
    right: tuple[float, ...]
    at: float
    logarithmic: bool = False


@dataclass(frozen=True)
class Result:
    claim: Claim
    verdict: Verdict
    reason: str
    seconds: float = 0.0
    witness: Mapping[str, str] | None = None
    density: str | None = None
    sides: tuple[str, str] | None = None
    proof: tuple[ProofLine, ...] = ()
    slice: Slice | None = None
    certificate: Mapping[str, Any] | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sharpened:
    """The best constant lies between `proved` and `refuted`; for a policy there is only an `estimate`."""

    constant: str
    proved: str | None = None
    refuted: str | None = None
    closed_form: str | None = None
    estimate: float | None = None
    error: float | None = None
    reason: str = ""
