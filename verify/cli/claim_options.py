"""The options that state a claim, and those that choose how results are shown."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from verify.cli.terminal import print_json, print_results
from verify.errors import InputError

if TYPE_CHECKING:
    from verify.results import Result


def add_claim_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--assume", action="append", default=[], metavar="A", help='such as "0 < p < 1"; may be repeated')
    add("--let", action="append", default=[], metavar="NAME=FORMULA", help="an abbreviation; may be repeated")
    add("--market", metavar="LAW", help="the law of the highest competing bid (default: every density)")
    add("--policy", help='for a claim about regret: such as "ucbid(gamma=1.1)", or a bid formula')
    add("--values", metavar="LAW", help='with --policy, the law of the values, such as "bernoulli(v)"')


def claim_options(args: argparse.Namespace) -> dict[str, Any]:
    let: dict[str, str] = {}
    for definition in args.let:
        name, sign, formula = definition.partition("=")
        if not sign or name.strip() in let:
            raise InputError(f"--let takes NAME=FORMULA, once for each name, not {definition}.")
        let[name.strip()] = formula
    return {
        "assume": args.assume,
        "let": let,
        "market": args.market,
        "values": args.values,
        "policy": args.policy,
    }


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--latex", action="store_true", help="print claims and proofs as LaTeX for a paper")
    parser.add_argument("--proofs", action="store_true", help="print the proofs of several claims too")


def show(results: Sequence[Result], args: argparse.Namespace) -> int:
    """Print the results as the options ask, and give the exit status."""
    from verify.results import exit_status

    if args.json:
        print_json(
            [result.to_json() | ({"latex": result.to_latex()} if args.latex else {}) for result in results]
        )
    elif args.latex:
        print("\n\n".join(result.to_latex() for result in results))
    else:
        print_results(results, brief=len(results) > 1 and not args.proofs)
    return exit_status(results)
