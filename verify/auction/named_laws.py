"""Laws from their names in the claim language, and from frozen `scipy.stats` laws."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verify.auction.laws import Law, Part, Uniform, merge_atoms
from verify.auction.parameters import LimitError, real, with_parameters, within
from verify.errors import InputError
from verify.language import parse_law, to_text
from verify.language.tree import Call, Expr

_BETA_SHAPES = (1e-3, 1e6)


@dataclass(frozen=True)
class Beta:
    a: float
    b: float

    def cdf(self, x: Any) -> Any:
        from scipy.special import betainc

        return betainc(self.a, self.b, x)

    def pdf(self, x: Any) -> Any:
        from scipy.special import betaln, xlog1py, xlogy

        return np.exp(xlogy(self.a - 1, x) + xlog1py(self.b - 1, -x) - betaln(self.a, self.b))


def law_of(spec: Any, parameters: Mapping[str, Any] | None = None) -> Law:
    """The law given as text such as `bernoulli(v)`, as a tree, or as a frozen `scipy.stats` law."""
    if isinstance(spec, Law):
        return spec
    if isinstance(spec, str):
        return _named(with_parameters(_parsed(spec), parameters), None if parameters else spec.strip())
    if isinstance(spec, Call):
        return _named(with_parameters(spec, parameters), None)
    if hasattr(spec, "cdf") and hasattr(spec, "support"):
        return _from_scipy(spec)
    raise InputError(
        f"A law must be text such as uniform(0, 1) or a frozen scipy.stats law, not {type(spec).__name__}."
    )


_parsed = functools.lru_cache(maxsize=64)(parse_law)


@functools.lru_cache(maxsize=64)
def _named(tree: Expr, name: str | None) -> Law:
    return replace(_build(tree), name=name or to_text(tree))


def _build(tree: Expr) -> Law:
    match tree:
        case Call("mixture", args):
            weights = [_chance(weight, "A mixture's weight") for weight in args[::2]]
            return _mixture(weights, [_build(law) for law in args[1::2]])
        case Call("reserve", (price, law)):
            return _reserve(real(price, "The reserve price"), _build(law))
        case Call("bernoulli", (v,)):
            return _two_point(0.0, 1.0, _chance(v, "In bernoulli(v), v"))
        case Call("two_point", (a, b, p)):
            chance = _chance(p, "In two_point(a, b, p), p")
            return _two_point(real(a, "In two_point(a, b), a"), real(b, "In two_point(a, b), b"), chance)
        case Call("constant", (v,)):
            return Law("", np.array([real(v, "In constant(v), v")]), np.ones(1))
        case Call("beta", shapes):
            shape = Beta(*map(_beta_shape, shapes))
            return Law("", parts=(Part(1.0, shape, 0.0, 1.0),))
        case Call("uniform", ends):
            low, high = (real(end, "An end of uniform(a, b)") for end in ends)
            if low > high:
                raise InputError(f"uniform(a, b) needs a <= b, but a = {low:g} and b = {high:g}.")
            if low == high:
                return _two_point(low, high, 1.0)
            return Law("", parts=(Part(1.0, Uniform(low, high), low, high),))
    raise InputError(f"{to_text(tree)} is not a law.")


def _chance(expr: Expr, name: str) -> float:
    return within(real(expr, name), name, 0, 1)


def _beta_shape(expr: Expr) -> float:
    name = "In beta(a, b), each of a and b"
    value = real(expr, name)
    return within(value, name, *_BETA_SHAPES, LimitError if value > 0 else InputError)


def _two_point(a: float, b: float, chance: float) -> Law:
    return Law("", *merge_atoms(np.array([a, b]), np.array([1 - chance, chance])))


def _mixture(weights: list[float], laws: list[Law]) -> Law:
    weighted = [(weight, law) for weight, law in zip(weights, laws, strict=True) if weight > 0]
    points = np.concatenate([law.points for _, law in weighted])
    masses = np.concatenate([weight * law.masses for weight, law in weighted])
    parts = [replace(part, weight=weight * part.weight) for weight, law in weighted for part in law.parts]
    return Law("", *merge_atoms(points, masses), tuple(parts))


def _reserve(price: float, law: Law) -> Law:
    """The law of max(price, X)."""
    lifted = sum(float(part.cdf(price)) for part in law.parts)
    atoms = merge_atoms(np.append(np.maximum(law.points, price), price), np.append(law.masses, lifted))
    parts = [replace(part, low=max(part.low, price)) for part in law.parts if part.high > price]
    return Law("", *atoms, tuple(parts))


def _from_scipy(frozen: Any) -> Law:
    try:
        low, high = (float(end) for end in frozen.support())
    except TypeError:
        raise InputError("Give the scipy.stats law one value for each parameter, as in beta(2, 5).") from None
    name = _scipy_name(frozen)
    if not low <= high:
        raise InputError(f"The parameters of {name} are out of range.")
    family = getattr(frozen, "dist", frozen)
    if hasattr(family, "xk"):
        return Law(name, *merge_atoms(family.xk + (low - family.xk[0]), family.pk))
    if not any("discrete" in base.__name__.lower() for base in type(family).__mro__):
        return Law(name, parts=(Part(1.0, frozen, low, high),))
    if low < 0:
        raise InputError(f"{name} takes negative values.")
    points = low + np.arange(3.0)  # the last lies above 1, and stands for all that is never won
    below = frozen.cdf(points[:2] + 0.25)
    return Law(name, *merge_atoms(points, np.diff(below, prepend=0.0, append=1.0)))


def _scipy_name(frozen: Any) -> str:
    if not hasattr(frozen, "dist"):
        return f"scipy.stats.{type(frozen).__name__}"
    arguments = [*map(str, frozen.args), *(f"{key}={value}" for key, value in frozen.kwds.items())]
    return f"scipy.stats.{frozen.dist.name}({', '.join(arguments)})"
