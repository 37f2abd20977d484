"""What the report starts from: the claim files, the commentary on them, and the published figures."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verify.language import load_claims
from verify.language.claim import Claim

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Chapter:
    """One claim file. `headline` names the claims that state its result; the rest are steps and variants."""

    name: str
    title: str
    about: str
    summary: str
    headline: list[str]
    claims: list[Claim]


@dataclass(frozen=True)
class Erratum:
    """`wrong` and `right` name the claims that show the mistake and its correction."""

    label: str
    title: str
    where: str
    printed: str
    comment: str
    correction: str
    outcome: str
    wrong: list[str]
    right: list[str]
    paper_only: bool = False


@dataclass(frozen=True)
class PublishedFigure:
    """`points` holds (round, regret) for each curve; or (v, regret) if the figure ranges over `means`."""

    title: str
    where: str
    values: str
    horizon: int
    resolution: float
    points: dict[str, list[tuple[float, float]]]
    means: list[float] = field(default_factory=list)


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


_COMMENTARY = _read(HERE / "commentary.toml")
ERRATA = [Erratum(f"E{number}", **entry) for number, entry in enumerate(_COMMENTARY["errata"], 1)]
SLIPS: list[str] = _COMMENTARY["notes"]["slips"]
UNCHECKED: list[str] = _COMMENTARY["notes"]["unchecked"]
FIGURES = {name: PublishedFigure(**entry) for name, entry in _read(HERE / "published.toml").items()}


def chapters() -> list[Chapter]:
    """The files of proofs/, which lies inside the installed package, and beside it in a checkout."""
    installed = HERE.parent / "proofs"
    folder = installed if installed.is_dir() else HERE.parents[1] / "proofs"
    found = []
    for name, entry in _COMMENTARY["results"].items():
        path = folder / f"{name}.toml"
        file = _read(path)
        found.append(
            Chapter(name, file["title"], file["about"], entry["summary"], entry["claims"], load_claims(path))
        )
    return found
