"""The functions and laws of the language: their names, their arguments and where they may stand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Scope = Literal["real", "market", "policy"]


@dataclass(frozen=True)
class Function:
    """`prefix` functions may go without brackets (`log T`); `variadic` ones take further arguments."""

    parameters: tuple[str, ...]
    scope: Scope = "real"
    prefix: bool = False
    variadic: bool = False


FUNCTIONS = {
    **dict.fromkeys(("log", "exp", "sqrt", "sinh", "cosh", "tanh"), Function(("x",), prefix=True)),
    **dict.fromkeys(("abs", "floor", "ceil"), Function(("x",))),
    **dict.fromkeys(("min", "max"), Function(("x", "y"), variadic=True)),
    "kl": Function(("p", "q")),
    **dict.fromkeys(("kl_upper", "kl_lower"), Function(("p", "d"))),
    "binomial_cdf": Function(("k", "n", "p")),
    "integral": Function(("g", "x", "a", "b")),
    **dict.fromkeys(("F", "f"), Function(("x",), "market")),
    **dict.fromkeys(("utility", "regret"), Function(("v", "b"), "market")),
    **dict.fromkeys(("R", "N"), Function(("T",), "policy")),
    **dict.fromkeys(("underbid", "mse"), Function(("t",), "policy")),
    **dict.fromkeys(("O", "o"), Function(("g",), "policy")),
    "sup": Function(("g", "v"), "policy"),
    "sum": Function(("g", "t", "a", "b"), "policy"),
}

# The second argument of these is a variable's name.
BINDERS = ("integral", "sum", "sup")

CONSTANTS = ("e", "pi")

LAWS = {
    "bernoulli": ("v",),
    "two_point": ("a", "b", "p"),
    "constant": ("v",),
    "beta": ("a", "b"),
    "uniform": ("a", "b"),
    "reserve": ("r", "law"),
    "mixture": (),
}

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ",
        (  # noqa: SIM905
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
            "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
        ).split(),
        strict=True,
    )
)
GREEK_NAMES = frozenset(GREEK.values())

# `\bar V` is the variable `Vbar`, and `v^*` is `vstar`.
MARKS = ("bar", "hat", "tilde", "star", "prime")


def is_letter(name: str) -> bool:
    return (len(name) == 1 and name.isalpha()) or name in GREEK_NAMES


def split_name(name: str) -> tuple[str, str, str]:
    """Stem, mark and subscript: `muhat_n` is (`mu`, `hat`, `n`)."""
    stem, _, subscript = name.partition("_")
    for mark in MARKS:
        if stem.endswith(mark) and is_letter(stem.removesuffix(mark)):
            return stem.removesuffix(mark), mark, subscript
    return stem, "", subscript
