"""From text to verdict, through the search."""

import json
import os
import random
import subprocess
import sys

import pytest
from mpmath import mp

from verify.language import parse_claim, parse_expression
from verify.language.tree import Call, Var
from verify.prover import decide

from . import reference
from .statements import Generated, generate, objection

AMPLE = 300  # seconds: the claims below take a fraction of one, and must not fail on a slow machine
SQUARE = "0 <= p <= 1, 0 <= q <= 1"


def verdict(statement, assume=(), **options):
    return decide(parse_claim(statement, assume, **options), AMPLE).verdict


@pytest.mark.parametrize(
    ("statement", "assume", "expected"),
    [
        ("2^3 == 8", (), "proved"),
        ("x^2 + 1 >= 1", (), "proved"),
        ("1 - x - exp(-2*x) > 0", "0 < x < 0.7968", "proved"),
        ("1 - x - exp(-2*x) > 0", "0 < x < 0.7969", "refuted"),
        ("T >= 8*log(T)", "T >= 26.1", "proved"),
        ("T >= 8*log(T)", "T >= 26", "refuted"),
        ("(T^(1 - g) - 1)/(1 - g) <= 1/(g - 1)", "T >= 1, g > 1", "proved"),
        ("integral(abs(x), x, -1, 0) == 1/2", (), "proved"),
    ],
)
def test_formulas_that_computer_algebra_gets_wrong(statement, assume, expected):
    assert verdict(statement, assume) == expected


def test_a_quotient_is_not_cancelled():
    result = decide(parse_claim("x/x >= 1", "-1 <= x <= 1"), AMPLE)
    assert (result.verdict, result.witness) == ("ill-posed", {"x": "0"})


@pytest.mark.parametrize(
    ("left", "op", "right"), ["S/N", "E*x", ("lambda", "*", "T"), ("beta", "*", "gamma")]
)
def test_names_that_computer_algebra_reserves_are_variables(left, op, right):
    assert parse_expression(left + op + right) == Call(op, (Var(left), Var(right)))
    assert verdict(f"2*{left}{op}{right} > 0", f"{left} > 0, {right} > 0") == "proved"
    assert verdict(f"2*{left}{op}{right} > 0", f"{right} > 0") == "refuted"


@pytest.mark.parametrize(
    ("statement", "assume", "expected"),
    [
        ("1 > 2", (), "refuted"),
        ("0^0 == 1", (), "proved"),
        ("(-8)^(1/3) < 0", (), "ill-posed"),
        ("0^x == 0", "x >= 0", "refuted"),
        ("sqrt(x^2) == x", (), "refuted"),
        ("exp(log(x)) == x", "x >= 0", "ill-posed"),
        ("x > 0", "log(x) < 5", "proved"),
        ("x > 0", "1/x == 0", "ill-posed"),
        ("x > 0", "x > 1, x < 0", "ill-posed"),
        ("log(1 + x) < x", "x > -1", "refuted"),
        ("1/x < 0", "x >= -1, x != 0", "refuted"),
        ("n > 0", "n in N", "refuted"),
        ("kl(p, q) >= 2*(p - q)^2", SQUARE, "proved"),
        ("kl(p, q) <= 10^100", SQUARE, "refuted"),
        ("kl(p, q) - kl(p, q) == 0", SQUARE, "ill-posed"),
        ("0*kl(p, q) == 0", SQUARE, "ill-posed"),
        ("integral(x*y, x, 0, x) == x^2*y/2", (), "proved"),
        ("regret(v, b) >= beta*(v - b)^2", "v, b in [0, 1], beta > 0, f >= beta", "refuted"),
        ("regret(v, b) >= beta/2*(v - b)^2", "v, b in [0, 1], beta > 0, f >= beta", "proved"),
        ("F(v + d) - F(v) >= beta*d", "0 < v < 1, d > 0, beta > 0, f >= beta on [v, v + d]", "proved"),
    ],
)
def test_edges_of_the_language(statement, assume, expected):
    assert verdict(statement, assume) == expected


def test_a_bound_variable_does_not_capture_a_parameter_of_the_market():
    assert verdict("integral(F(a), a, 0, 1) == 1 - a/2", "0 < a <= 1", market="uniform(0, a)") == "proved"


@pytest.mark.parametrize(
    ("integrand", "start", "end"),
    [("abs(x - 1)", 2, -1), ("x*exp(-x)", 0, 2), ("exp(-x^2/2)", -1, 2), ("1/x", -1, -3)],
)
def test_integrals_agree_with_quadrature(integrand, start, end):
    nodes = mp.linspace(start, end, abs(end - start) + 1)
    area = mp.quad(lambda x: reference.real(reference.value(integrand, {"x": x})), nodes)
    written = f"integral({integrand}, x, {start}, {end})"
    assert verdict(f"{area - 1e-9} < {written} < {area + 1e-9}") == "proved"
    assert verdict(f"{written} > {area + 1e-9}") == "refuted"


def test_no_verdict_on_a_generated_claim_is_wrong():
    """A slower machine settles fewer claims within the limit, and so goes through more of them."""
    wanted = {"proved": 25, "refuted": 12, "ill-posed": 8}
    for seed in range(2000):
        rng = random.Random(seed)
        claim = generate(rng)
        result = decide(
            parse_claim(*claim.statement, claim.assumptions, market=claim.market), 0.3 + seed / 200
        )
        assert objection(claim, result, rng, samples=60) is None, claim
        wanted[result.verdict] = wanted.get(result.verdict, 0) - 1
        if max(wanted.values()) <= 0:
            return
    pytest.fail(f"too few claims were settled: {wanted}")


def test_the_audit_objects_to_wrong_verdicts():
    rng, domain = random.Random(0), ["0 <= x <= 1"]
    proved, refuted, ill_posed = (
        decide(parse_claim(s, domain), AMPLE) for s in ("x >= 0", "x > 0", "1/x > 0")
    )
    for statement, result in [
        ("x >= 1/10^9", proved),
        ("x/x > 0", proved),
        ("x >= 0", refuted),
        ("x > 0", ill_posed),
    ]:
        assert objection(Generated([statement], domain), result, rng)


CERTIFY = """
import json, sys
from verify.language import parse_claim
from verify.prover import decide
print(json.dumps({s: decide(parse_claim(s, a), 300).certificate for s, a in json.loads(sys.argv[1])}))
"""


def test_certificates_depend_neither_on_hash_order_nor_on_earlier_claims():
    claims = [
        ("kl(p, q) >= 2*(p - q)^2", "0 < p < 1, 0 < q < 1"),
        ("sqrt(a*b) <= (a + b)/2", "a >= 0, b >= 0"),
        ("log(1 + x) <= x - x^2/4", "x > 0"),
        ("T >= 8*log(T)", "T >= 26.1"),
    ]
    first, second = (
        json.loads(
            subprocess.run(
                [sys.executable, "-c", CERTIFY, json.dumps(claims[::order])],
                env={**os.environ, "PYTHONHASHSEED": seed},
                capture_output=True,
                check=True,
            ).stdout
        )
        for seed, order in (("1", 1), ("2", -1))
    )
    assert all(first.values())
    assert first == second
