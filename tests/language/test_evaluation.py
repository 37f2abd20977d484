import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats

from verify import InputError
from verify.language import Undefined, evaluate, integer, number, parse_expression, parse_law, to_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kl(1e-18, 2e-18)", 3.06852819440055e-19),
        ("kl(0, 0.3)", 0.356674943938732),
        ("kl(0.3, 0.300000001)", 2.38095237792895e-18),
        ("kl(0.5, 1)", math.inf),
        ("kl_upper(0.2, 0.01)", 0.26033149559229075),
        ("kl_lower(1e-9, 1e-9)", 1.585943396297604497e-10),
        ("binomial_cdf(3.5, 10, 0.3)", scipy.stats.binom.cdf(3, 10, 0.3)),
        ("integral(x^2, x, 0, 2)", 8 / 3),
        ("0^0", 1),
    ],
)
def test_values(text, expected):
    assert float(evaluate(parse_expression(text))) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    "text",
    ["1/0", "log(0)", "sqrt(-1)", "(-8)^(1/3)", "0^-1", "kl(2, 0.5)", "kl(1, 0) - kl(1, 0)", "0*kl(1, 0)"],
)
def test_undefined_values(text):
    with pytest.raises(Undefined):
        evaluate(parse_expression(text))


def test_numeric_options():
    assert number("1/3") == Fraction(1, 3)
    assert number(0.1) == number(np.float64(0.1)) == Fraction(1, 10)
    assert float(number("-2*log(1000)")) == pytest.approx(-2 * math.log(1000), rel=1e-15)
    assert integer("1e12") == integer("10^12") == integer(1e12) == integer(np.int64(10**12)) == 10**12


@pytest.mark.parametrize("value", ["x", "1/0", "kl(1, 0)", "1,5", "", math.nan, math.inf, None, True, "2.5"])
def test_a_bad_option_is_named(value):
    with pytest.raises(InputError, match="horizon"):
        integer(value, "horizon")


@pytest.mark.parametrize(
    "text",
    [
        "mixture(0.25*constant(0), 0.75*uniform(0,1))",
        "mixture(0.25, constant(0), 0.75, uniform(0, 1))",
        "mixture((0.25, constant(0)), (0.75, uniform(0, 1)))",
        "mixture(constant(0), uniform(0, 1), weights=[0.25, 0.75])",
        "0.25 Constant(0) + 0.75 Uniform[0, 1]",
    ],
)
def test_mixtures_as_people_write_them(text):
    assert to_text(parse_law(text)) == "mixture(0.25, constant(0), 0.75, uniform(0, 1))"


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("two_point(0.1, b)", "two_point(0.1, b, 1/2)"),
        ("two_point(0.1, b, p=0.3)", "two_point(0.1, b, 0.3)"),
        ("reserve(r, beta(2, beta))", "reserve(r, beta(2, beta))"),
        ("mixture(constant(0), constant(1))", "mixture(1/2, constant(0), 1/2, constant(1))"),
        ("mixture(a*constant(0), b*constant(1))", "mixture(a/(a + b), constant(0), b/(a + b), constant(1))"),
        ("mixture(w*constant(0), (1 - w)*constant(1))", "mixture(w, constant(0), 1 - w, constant(1))"),
    ],
)
def test_laws_take_one_normal_form(text, normal):
    assert to_text(parse_law(text)) == normal
    assert parse_law(normal) == parse_law(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bernouli(0.2)", "Did you mean bernoulli"),
        ("uniform(0)", "missing"),
        ("bernoulli(0,2)", "do not fit"),
        ("mixture(0.5*constant(0), 0.6*constant(1))", "sum to 1"),
        ("mixture(0.5*constant(0), constant(1))", "every law a weight"),
        ("0.3", "A law is needed"),
    ],
)
def test_bad_laws_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_law(text)
