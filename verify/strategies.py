"""Hypothesis strategies for testing your own bound or bidder. They favour the inputs that break such code."""

from __future__ import annotations

from dataclasses import dataclass

from hypothesis import strategies as st

from verify import bounds
from verify.auction import Law, law_of

__all__ = ["History", "histories", "levels", "markets", "probabilities", "sample_sizes", "value_laws"]


def probabilities(*, interior: bool = False) -> st.SearchStrategy[float]:
    """Floats in [0, 1], often at or next to an end. With `interior`, never 0 or 1."""
    anywhere = st.floats(0, 1, exclude_min=interior, exclude_max=interior)
    return st.one_of(
        st.sampled_from([0.5] if interior else [0.5, 0.0, 1.0]),
        anywhere,
        st.floats(1, 18).map(lambda digits: 10**-digits),
        st.floats(1, 15.9).map(lambda digits: 1 - 10**-digits),
    )


def levels() -> st.SearchStrategy[float]:
    """Levels, such as log(1/delta) or that divided by n: 0, and every scale from 1e-18 to 1e3."""
    return st.one_of(st.floats(0, 30), st.floats(-18, 3).map(lambda exponent: 10**exponent))


def sample_sizes(*, max_size: int = 10**12) -> st.SearchStrategy[int]:
    """Whole numbers from 1 to `max_size`, small ones as often as large."""
    return st.one_of(st.integers(1, min(30, max_size)), st.integers(1, max_size))


# Laws are drawn as text, so that a failing example can be pasted into the command line.
_POINTS = st.one_of(st.sampled_from([500, 0, 1000, 1, 999]), st.integers(0, 1000)).map(lambda k: k / 1000)
_PAIRS = st.lists(_POINTS, min_size=2, max_size=2, unique=True).map(sorted)
_UNIFORM = _PAIRS.map(lambda ends: f"uniform({ends[0]}, {ends[1]})")
_CONSTANT = _POINTS.map("constant({})".format)
_SHAPES = st.sampled_from([1, 2, 0.5, 3.5, 20])
_BETA = st.builds("beta({}, {})".format, _SHAPES, _SHAPES)


@st.composite
def _mixtures(draw: st.DrawFn, laws: list[st.SearchStrategy[str]], base: list[str]) -> str:
    parts = base + draw(st.lists(st.one_of(laws), min_size=1 - len(base), max_size=3))
    weights = [draw(st.sampled_from([1, 2, 9, 999])) for _ in parts]
    terms = (f"{weight}/{sum(weights)}, {part}" for weight, part in zip(weights, parts, strict=True))
    return parts[0] if len(parts) == 1 else f"mixture({', '.join(terms)})"


def markets(*, atoms: bool = True, gaps: bool = True) -> st.SearchStrategy[Law]:
    """Laws of the highest competing bid, on [0, 1].

    Without `atoms` each has a density. Without `gaps` each has a density part that is positive everywhere.
    """
    laws = _mixtures([_UNIFORM, _BETA, *[_CONSTANT] * atoms], [] if gaps else ["uniform(0, 1)"])
    if atoms and gaps:
        laws |= st.builds("reserve({}, {})".format, _POINTS, laws)
    return laws.map(law_of)


def value_laws(*, two_valued: bool = False) -> st.SearchStrategy[Law]:
    """Laws of the item's value, on [0, 1]. The exact engine needs them `two_valued`."""
    two_point = st.builds(lambda ends, p: f"two_point({ends[0]}, {ends[1]}, p={p})", _PAIRS, _POINTS)
    laws = [_POINTS.map("bernoulli({})".format), two_point, _CONSTANT]
    return st.one_of(laws if two_valued else [*laws, _UNIFORM, _BETA]).map(law_of)


@dataclass(frozen=True)
class History:
    """What a bidder knows before round `t`: the values of the items that it has won."""

    values: tuple[float, ...]
    t: int

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return bounds.moments(self.values)[0]

    @property
    def var(self) -> float:
        return bounds.moments(self.values)[1]


@st.composite
def histories(draw: st.DrawFn, *, max_wins: int = 50, max_losses: int = 10**12) -> History:
    """Histories with at least one win: clicks, arbitrary values, and runs of one value."""
    values = draw(
        st.one_of(
            st.lists(st.sampled_from([0.0, 1.0]), min_size=1, max_size=max_wins),
            st.lists(probabilities(), min_size=1, max_size=max_wins),
            st.builds(lambda value, count: [value] * count, probabilities(), st.integers(1, max_wins)),
        )
    )
    return History(tuple(values), len(values) + draw(sample_sizes(max_size=max_losses + 1)))
