"""Claims from their texts, with the checks that need the whole claim in view."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from verify.errors import InputError
from verify.language.claim import Claim
from verify.language.functions import CONSTANTS, FUNCTIONS, GREEK_NAMES, is_letter, split_name
from verify.language.laws import parse_law
from verify.language.lexer import is_latex
from verify.language.limits import within_limits
from verify.language.parser import parse_call, parse_expression, parse_relations, parse_statement
from verify.language.printing import to_text
from verify.language.tree import Call, Expr, Relation, Var, substitute, variables, walk
from verify.language.vocabulary import WORDS


def parse_claim(
    statement: str,
    assume: str | Sequence[str] = (),
    *,
    let: Mapping[str, str] | None = None,
    market: str | None = None,
    values: str | None = None,
    policy: str | None = None,
    **details: Any,
) -> Claim:
    """A claim from its texts. `details` are the other fields of `Claim`, such as `name` and `using`."""
    assume = [assume] if isinstance(assume, str) else list(assume)
    let = let or {}
    texts = [statement, *assume, *let, *let.values(), market or "", values or "", policy or ""]
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise InputError(f"A formula must be text, not {type(wrong[0]).__name__}.")
    names = {word for text in texts if not is_latex(text) for word in re.findall(r"[A-Za-z]\w*", text)}
    options: dict[str, Any] = {"policy": policy is not None, "names": names}
    meanings = _definitions(let, options)
    asserted, conditions = parse_statement(statement, **options)
    assumed = [relation for text in assume for relation in parse_relations(text, **options)]
    market_law, value_law = (
        None if law is None else within_limits(substitute(parse_law(law), meanings))
        for law in (market, values)
    )
    claim = Claim(
        _expanded(asserted, meanings),
        _expanded([*assumed, *conditions], meanings),
        market_law,
        value_law,
        None if policy is None else _expanded_policy(policy, meanings),
        **details,
    )
    _check_scope(claim)
    _check_density(claim)
    _check_run_together(claim, meanings)
    return claim


def _definitions(let: Mapping[str, str], options: Mapping[str, Any]) -> dict[str, Expr]:
    """Each `let` name with its formula, in which the others are expanded."""
    pending: dict[str, Expr] = {}
    for text, formula in let.items():
        name = parse_expression(text, **options)
        if not isinstance(name, Var) or name.name in pending:
            raise InputError(f"let cannot define {text}: it takes the names of variables, each once.")
        pending[name.name] = parse_expression(formula, **options)
    meanings: dict[str, Expr] = {}
    while pending:
        ready = [key for key, formula in pending.items() if not variables(formula) & pending.keys()]
        if not ready:
            raise InputError(f"let defines {', '.join(pending)} in a circle.")
        for key in ready:
            meanings[key] = within_limits(substitute(pending.pop(key), meanings))
    return meanings


def _expanded(relations: Iterable[Relation], meanings: Mapping[str, Expr]) -> tuple[Relation, ...]:
    if not meanings:
        return tuple(relations)
    expanded = tuple(relation.substitute(meanings) for relation in relations)
    for relation in expanded:
        for part in relation.parts:
            within_limits(part)
    return expanded


def _expanded_policy(policy: str, meanings: Mapping[str, Expr]) -> str:
    def shown(expr: Expr) -> str:
        return to_text(within_limits(substitute(expr, meanings)))

    invocation = parse_call(policy)
    if invocation is None or invocation.name in meanings:
        formula = parse_expression(policy)
        return shown(formula) if variables(formula) & meanings.keys() else policy.strip()
    if not variables(*invocation.args, *invocation.keywords.values()) & meanings.keys():
        return policy.strip()
    keywords = (f"{key}={shown(value)}" for key, value in invocation.keywords.items())
    return f"{invocation.name}({', '.join([*map(shown, invocation.args), *keywords])})"


def _calls(relations: Iterable[Relation]) -> list[Call]:
    return [node for r in relations for part in r.parts for node in walk(part) if isinstance(node, Call)]


def _check_scope(claim: Claim) -> None:
    if claim.policy is not None:
        return
    if claim.values is not None:
        raise InputError("`values` is the law of a bidder's values, so the claim also needs a `policy`.")
    for node in _calls(claim.statement + claim.assumptions):
        if node.name in FUNCTIONS and FUNCTIONS[node.name].scope == "policy":
            raise InputError(
                f"{node.name}(...) belongs to claims about a policy. Give `policy`, `values` and `market`, "
                "or state an explicit bound."
            )


def _check_density(claim: Claim) -> None:
    if Call("f") in _calls(claim.statement):
        raise InputError(
            "f is the density of the market. In a statement write f(x); name a variable otherwise."
        )
    for relation in claim.assumptions:
        for node in _calls([relation]):
            if node.name == "f" and node.args and isinstance(point := node.args[0], Var):
                in_statement = any(point.name in variables(*r.parts) for r in claim.statement)
                if point.name in variables(*relation.parts) and not in_statement:
                    raise InputError(
                        f"The assumption {to_text(relation)} bounds the density at one point {point.name}, which "
                        "the statement does not mention. For a bound everywhere write f alone, as in f >= beta; "
                        "for a bound on an interval, f >= beta on [a, b]."
                    )


def _check_run_together(claim: Claim, meanings: Mapping[str, Expr]) -> None:
    """Refuse a name such as `xy` or `logT` beside x and y or T: it was hardly meant as a new variable."""
    names = {*claim.variables, *meanings}
    prefixes = [name for name, function in FUNCTIONS.items() if function.prefix] + ["ln"]
    for name in claim.variables:
        if is_letter(split_name(name)[0]) and not re.search(r"_\d+[A-Za-z]", name) or name in WORDS:
            continue
        letters = {other for other in names if other != name and is_letter(split_name(other)[0])}
        pieces = _pieces(name, frozenset({*letters, *prefixes, *CONSTANTS}))
        if not pieces and (match := re.fullmatch(rf"({'|'.join(prefixes)})([A-Za-z]|\d+)", name)):
            pieces = match.groups()
        if pieces and name not in GREEK_NAMES and pieces[-1] not in prefixes:
            reading = pieces[-1]
            for piece in reversed(pieces[:-1]):
                reading = f"{piece}({reading})" if piece in prefixes else f"{piece}*{reading}"
            raise InputError(
                f"{name} is ambiguous. Write {reading}, or give the variable {name} another name."
            )


@functools.lru_cache(maxsize=256)
def _pieces(name: str, words: frozenset[str]) -> tuple[str, ...] | None:
    if not name or len(name) > 40:
        return None if name else ()
    for word in sorted(words, key=lambda word: (-len(word), word)):
        if name.startswith(word) and (rest := _pieces(name.removeprefix(word), words)) is not None:
            return (word, *rest)
    return None
