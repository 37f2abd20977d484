"""The symbols that the derivations share, and the step from SymPy to what is shown."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import sympy

from verify.errors import InternalError
from verify.language import from_sympy
from verify.language.tree import Expr, Relation, substitute

Formula: TypeAlias = Any  # a SymPy expression

v, w, t, T = sympy.symbols("v w t T", positive=True)
b, m, x = sympy.symbols("b m x", real=True)
F, f = sympy.Function("F", positive=True), sympy.Function("f", positive=True)
rest = sympy.Symbol("v_rest", positive=True)  # SymPy would write -(v - 1), and not know its sign


def shown(formula: Formula) -> Expr:
    tree = from_sympy(sympy.S(formula).xreplace({v - 1: -rest}))
    return substitute(tree, {rest.name: from_sympy(1 - v)})


def equation(left: Formula, right: Formula) -> Relation:
    return Relation(shown(left), "==", shown(right))


def largest_difference(pairs: Iterable[tuple[Any, Any]], tolerance: float) -> str:
    """Words for how far apart the pairs are. SymPy makes mistakes, so a real difference is a fault."""
    differences = [float(abs(ours - reference)) for ours, reference in pairs]
    if not all(difference <= tolerance for difference in differences):
        raise InternalError(f"A derived formula fails its numerical check, by {max(differences):.1e}.")
    return f"the largest difference is {max(differences):.1e}"
