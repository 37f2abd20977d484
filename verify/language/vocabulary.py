"""Every fixed spelling that the lexer knows, and what to say of those that the language lacks."""

from __future__ import annotations

import re

# Names that no variable can have.
INFINITY, DOTS, NATURALS, INTEGERS, REALS = "∞", "...", "ℕ", "ℤ", "ℝ"

_SPELLINGS = {
    ("SIGN", "+"): ["+"],
    ("SIGN", "-"): ["-"],
    ("TIMES", "*"): ["*", r"\cdot", r"\times", r"\ast"],
    ("TIMES", "/"): ["/", r"\div"],
    ("CARET", "^"): ["^", "**"],
    ("UNDERSCORE", "_"): ["_"],
    ("EXTREME", "min"): [r"\wedge"],
    ("EXTREME", "max"): [r"\vee"],
    ("RELATION", "<"): ["<", r"\lt"],
    ("RELATION", ">"): [">", r"\gt"],
    ("RELATION", "<="): ["<=", r"\le", r"\leq", r"\leqslant", r"\leqq"],
    ("RELATION", ">="): [">=", r"\ge", r"\geq", r"\geqslant", r"\geqq"],
    ("RELATION", "=="): ["==", "="],
    ("RELATION", "!="): ["!=", r"\ne", r"\neq", r"\not="],
    ("RELATION", "in"): ["in", r"\in"],
    ("RELATION", "on"): ["on"],
    ("SEPARATOR", ","): [",", r"\|", r"\Vert", r"\parallel"],
    ("SEPARATOR", "and"): ["and", ";", "&&", r"\land"],
    ("SEPARATOR", ":"): [":", r"\colon"],
    ("SEPARATOR", "implies"): [
        "implies",
        "then",
        "=>",
        "==>",
        r"\implies",
        r"\Rightarrow",
        r"\Longrightarrow",
    ],
    ("SEPARATOR", "for"): [
        *("for", "for all", "for any", "for every", "for each", "forall", r"\forall"),
        *("if", "when", "whenever", "where", "with", "provided", "provided that", "such that"),
    ],
    ("OPEN", "("): ["("],
    ("CLOSE", ")"): [")"],
    ("OPEN", "["): ["[", r"\lbrack"],
    ("CLOSE", "]"): ["]", r"\rbrack"],
    ("OPEN", "{"): ["{"],
    ("CLOSE", "}"): ["}"],
    ("OPEN", r"\{"): [r"\{", r"\lbrace"],
    ("CLOSE", r"\}"): [r"\}", r"\rbrace"],
    ("OPEN", "|"): [r"\lvert"],
    ("CLOSE", "|"): [r"\rvert"],
    ("OPEN", "⌊"): [r"\lfloor"],
    ("CLOSE", "⌋"): [r"\rfloor"],
    ("OPEN", "⌈"): [r"\lceil"],
    ("CLOSE", "⌉"): [r"\rceil"],
    ("FRACTION", "/"): [r"\frac", r"\dfrac", r"\tfrac", r"\cfrac", r"\nicefrac", r"\sfrac"],
    ("SQRT", "sqrt"): [r"\sqrt"],
    ("FUNCTION", "sqrt"): [r"\surd"],
    ("INTEGRAL", "integral"): [r"\int"],
    ("SUM", "sum"): [r"\sum"],
    ("NAME", INFINITY): ["inf", "infty", "infinity", "oo", r"\infty"],
    ("NAME", DOTS): ["...", r"\dots", r"\ldots", r"\cdots"],
    ("NAME", NATURALS): [r"\mathbb{N}", r"\mathbb N", r"\N"],
    ("NAME", INTEGERS): [r"\mathbb{Z}", r"\mathbb Z", r"\Z"],
    ("NAME", REALS): [r"\mathbb{R}", r"\mathbb R", r"\R"],
}
TOKENS: dict[str, tuple[tuple[str, str], ...]] = {
    **{spelling: (token,) for token, spellings in _SPELLINGS.items() for spelling in spellings},
    **dict.fromkeys(
        ("integer", "integers", "is integer", "is an integer", "an integer", "are integers"),
        (("RELATION", "in"), ("NAME", INTEGERS)),
    ),
}

ALIASES = {
    **dict.fromkeys(("ln", "Log"), "log"),
    **dict.fromkeys(("KL", "Kl"), "kl"),
    **{name.capitalize(): name for name in ("abs", "min", "max", "exp", "sqrt")},
    **{f"var{name}": name for name in ("epsilon", "theta", "phi", "rho")},
    "ceiling": "ceil",
}

# Words that stay whole inside LaTeX.
WORDS = ("log2", "log10", "eps", "mean", "var")

_MISSING_FUNCTIONS = (
    *("sin", "cos", "tan", "cot", "arcsin", "arccos", "arctan", "asin", "acos", "atan", "coth"),
    *("artanh", "arctanh", "atanh", "erf", "erfc", "sgn", "lim", "liminf", "limsup", "binom"),
)
REFUSED = {
    **{name: f"The language has no function {name}." for name in _MISSING_FUNCTIONS},
    **dict.fromkeys(("lg", r"\lg"), "Unknown function lg. Did you mean log, log2 or log10?"),
    **dict.fromkeys(
        ("or", "not", "||", r"\lor"), "The language has no `or` and no `not`. Check each case alone."
    ),
    **dict.fromkeys(("is", "mod", "iff", "exists", "nan"), "This word is not part of the language."),
    **dict.fromkeys(
        (
            "<<",
            ">>",
            "≪",
            "≫",
            "≲",
            "≳",
            "≈",
            "∼",
            r"\ll",
            r"\gg",
            r"\lesssim",
            r"\gtrsim",
            r"\approx",
            r"\sim",
        ),
        "This relation hides a constant. Write <= or >= with the constant, or let `verify sharpen` find it.",
    ),
    **dict.fromkeys(("±", r"\pm", r"\mp"), "Check each sign as a claim of its own, or use abs(...)."),
    "=<": "Write <= for `at most`.",
    "<>": "Write != for `differs from`.",
    "!": "The language has no factorial.",
    "%": "Write a percentage as a fraction, such as 0.05.",
    r"\over": r"Write \frac{a}{b} for a fraction.",
}


def _pattern(spelling: str) -> str:
    """A word ends where its letters do; unlike a command, it also runs on through digits and subscripts."""
    pattern = r"\s+".join(map(re.escape, spelling.split()))
    if not spelling[-1].isalpha():
        return pattern
    return pattern + ("(?![A-Za-z])" if spelling[0] == "\\" else r"(?!\w)")


PATTERN = re.compile("|".join(map(_pattern, sorted([*TOKENS, *REFUSED], key=len, reverse=True))))
