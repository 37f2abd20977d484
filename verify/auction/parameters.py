"""Numbers for the parameters of laws and policies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from verify.errors import InputError
from verify.language import number
from verify.language.tree import Expr, Num, substitute, variables


class LimitError(InputError):
    """The input makes sense, but lies past a limit of the engines."""


def within(value: float, name: str, low: float, high: float, error: type[InputError] = InputError) -> float:
    if not low <= value <= high:
        raise error(f"{name} must lie between {low:g} and {high:g}, not {value:g}.")
    return value


def with_parameters(expr: Expr, parameters: Mapping[str, Any] | None) -> Expr:
    """Put in the parameters as exact numbers; a float counts as the decimal that it prints as."""
    used = variables(expr)
    values = {name: Num(number(value, name)) for name, value in (parameters or {}).items() if name in used}
    return substitute(expr, values)


def real(expr: Expr, name: str) -> float:
    try:
        return float(number(expr, name))
    except OverflowError:
        raise LimitError(f"{name} is too large.") from None
