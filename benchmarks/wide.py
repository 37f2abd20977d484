"""Every policy, law, market, engine and command, at a usual size and at ten times that."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import claim_file, price_file
from benchmarks.measure import Row, Run, duration, figure, run_command

HEADER = ("Changed", "To", "Engine", "Error", "Time", "Memory")
GROWTH_HEADER = ("Work", "Size", "Time", "Memory", "Ten times the size: time", "Memory")

_BASE = {"policy": "klucbid", "values": "bernoulli(0.35)", "market": "uniform(0, 1)", "horizon": "1e9"}
_CHANGES = {
    "policy": (
        "klucbid",
        "ucbid",
        "bernstein",
        "klucbid_plus",
        "greedy",
        "etgstop",
        "mean + sqrt(log(t)/n*min(1/4, var + sqrt(2*log(t)/n)))",
    ),
    "values": (
        "bernoulli(0.001)",
        "two_point(0.3, 0.45)",
        "constant(0.4)",
        "beta(2, 5)",
        "uniform(0.1, 0.6)",
    ),
    "market": (
        "beta(0.5, 3.5)",
        "uniform(0.35, 0.9)",
        "constant(0.36)",
        "reserve(0.3, beta(2, 3))",
        "mixture(0.2, constant(0.1), 0.8, uniform(0.3, 0.4))",
    ),
}
_STATEFUL = ("thompson", "discrete_ucb", "lse")


def _regret(**changes: object) -> str:
    options = {**_BASE, **changes}
    if "market_file" in options:
        del options["market"]
    return "regret --json " + " ".join(
        f"--{name.replace('_', '-')} '{value}'" for name, value in options.items()
    )


def _cost(run: Run) -> Row:
    return duration(run.seconds), f"{run.megabytes:.0f} MB"


def rows(folder: Path) -> Iterator[Row]:
    cases = [(name, value, {name: value}) for name, values in _CHANGES.items() for value in values]
    cases += [("policy, with T = 1e3", policy, {"policy": policy, "horizon": 1000}) for policy in _STATEFUL]
    for name, value, changes in cases:
        run = run_command(_regret(**changes), folder)
        (result,) = json.loads(run.output)
        error = f"{100 * result['error'] / result['regret']:.2g}%"
        yield name, f"`{value}`", result["engine"], error, *_cost(run)


def growth_rows(folder: Path) -> Iterator[Row]:
    certificate = "certificates_{}.json".format
    jobs = (
        ("exact engine, horizon", 1000, lambda size: _regret(engine="exact", horizon=size)),
        ("rounds engine, horizon", 10**4, lambda size: _regret(engine="rounds", runs=1000, horizon=size)),
        ("rounds engine, runs", 1000, lambda size: _regret(engine="rounds", runs=size, horizon=10**4)),
        ("leap engine, horizon", 10**11, lambda size: _regret(engine="leap", runs=4000, horizon=size)),
        ("leap engine, runs", 2000, lambda size: _regret(engine="leap", runs=size)),
        ("price file, rows", 10**5, lambda size: _regret(market_file=price_file(folder, size))),
        (
            "`check`, claims",
            12,
            lambda size: f"check {claim_file(folder, size)} --certificate {certificate(size)}",
        ),
        ("`replay`, certificates", 12, lambda size: f"replay {certificate(size)}"),
        ("`bound`, digits", 10**4, lambda size: f"bound kl --mean 0.37 --n 913 --delta 0.01 --digits {size}"),
        ("`derive kl`, order", 10, lambda size: f"derive kl --order {size}"),
    )
    for name, size, arguments in jobs:
        usual, large = (run_command(arguments(count), folder) for count in (size, 10 * size))
        yield (
            name,
            figure(size) if size < 10**6 else f"{size:.0e}".replace("+", ""),
            *_cost(usual),
            *_cost(large),
        )
