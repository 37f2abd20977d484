"""Limits on the size of input, checked before any work is done."""

from __future__ import annotations

import decimal
from collections.abc import Callable
from decimal import Decimal

from verify.errors import InputError
from verify.language.tree import Call, Expr, Num

MAX_CHARACTERS = 20_000
MAX_BRACKETS = 60
MAX_DEPTH = 160
MAX_NODES = 20_000
MAX_DIGITS = 2_000
MAX_MAGNITUDE = 100_000
MAX_EXPONENT = 10**15
MAX_FILE_BYTES = 20_000_000

_ROUGH = decimal.Context(prec=30, Emax=MAX_MAGNITUDE, Emin=-MAX_MAGNITUDE, traps=[])
_ROUGH_VALUE: dict[str, Callable[..., Decimal]] = {
    "+": Decimal.__add__,
    "-": Decimal.__sub__,
    "*": Decimal.__mul__,
    "/": Decimal.__truediv__,
    "^": Decimal.__pow__,
    "neg": Decimal.__neg__,
    "abs": Decimal.__abs__,
    "exp": Decimal.exp,
    "sinh": lambda x: (x.exp() - (-x).exp()) / 2,
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "log": Decimal.ln,
    "sqrt": Decimal.sqrt,
    "floor": lambda x: x.to_integral_value(decimal.ROUND_FLOOR),
    "ceil": lambda x: x.to_integral_value(decimal.ROUND_CEILING),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "e": lambda: Decimal("2.718281828459045"),
    "pi": lambda: Decimal("3.141592653589793"),
}


def within_limits(expr: Expr) -> Expr:
    """The expression itself, unless it is too deep, too large or holds an astronomical constant."""
    level, nodes = [expr], 0
    for _ in range(MAX_DEPTH):
        nodes += len(level)
        if nodes > MAX_NODES:
            raise InputError(
                f"The formula is too large: the limit is {MAX_NODES:,} numbers, names and operations."
            )
        level = [arg for node in level if isinstance(node, Call) for arg in node.args]
        if not level:
            with decimal.localcontext(_ROUGH):
                _rough_value(expr)
            return expr
    raise InputError(f"The formula is too deep: the limit is {MAX_DEPTH} operations, one upon another.")


def _rough_value(expr: Expr) -> Decimal | None:
    if isinstance(expr, Num):
        return Decimal(expr.value.numerator) / expr.value.denominator
    if not isinstance(expr, Call):
        return None
    args = [_rough_value(arg) for arg in expr.args]
    if expr.name == "^" and args[1] is not None and abs(args[1]) > MAX_EXPONENT:
        raise InputError(f"An exponent is too large: the limit is {MAX_EXPONENT:.0e}.")
    if None in args or expr.name not in _ROUGH_VALUE:
        return None
    value = _ROUGH_VALUE[expr.name](*args)
    flags = decimal.getcontext().flags
    if flags[decimal.Overflow] or flags[decimal.Underflow]:
        raise InputError(f"A constant is past the limit: its size must be within 10^±{MAX_MAGNITUDE}.")
    return value if value.is_finite() else None
