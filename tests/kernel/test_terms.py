"""Normal forms, derivatives, limits and enclosures agree with the reference."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest
from flint import arb, ctx
from mpmath import mp

from verify.kernel import calculus
from verify.kernel.asymptotics import Edge, Limit
from verify.kernel.balls import constant_bounds, constant_sign, evaluate, exact, taylor_form
from verify.kernel.intervals import Interval
from verify.kernel.terms import Atom, Invalid, Term

from . import reference
from .notation import DENSITIES, GRID, is_close, is_true, term, value_of
from .reference import Unclear, Undefined, real, value

# The kernel takes logarithms and roots of absolute values, so these formulas mean the same to the reference.
UNARY = [
    "erf({})",
    *(
        "log(abs({}))",
        "exp({})",
        "sqrt(abs({}))",
        "abs({})",
        "({})^2",
        "({})^3",
        "(1/{})",
        "(1 - {})",
        "(1 + {})",
    ),
    *("abs({})^(-1/3)", "abs({})^(5/2)", "exp(-{}/3)", "log(abs(1 + {}))", "exp(-1/{})", "abs({})^(301/200)"),
]
BINARY = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "exp({}*log(abs({})))"]
LEAVES = ["x", "x", "x", "y", "y", "2", "(-3/2)", "12", "pi"]
SKIPPED = (Invalid, Undefined, Unclear)


def formula(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    if rng.random() < 0.5:
        return rng.choice(UNARY).format(formula(rng, depth - 1))
    return rng.choice(BINARY).format(formula(rng, depth - 1), formula(rng, rng.randrange(depth)))


def samples(count, depth=3):
    """A random generator, a formula and its term."""
    rng = random.Random(count)
    for _ in range(count):
        text = formula(rng, rng.randint(1, depth))
        with suppress(Invalid):
            yield rng, text, term(text)


def anywhere(rng):
    return {name: rng.choice([*GRID[:10], Fraction(rng.randint(-300, 300), 97)]) for name in "xy"}


def as_mpf(end):
    if not end.is_finite():
        return mp.inf if end > 0 else -mp.inf
    return mp.make_mpf(mp.ldexp(*map(int, end.man_exp()))._mpf_)


def contains(interval, number):
    with mp.workdps(100):
        slack = abs(real(number)) * 1e-40
        return as_mpf(interval.low) - slack <= real(number) <= as_mpf(interval.high) + slack


def test_a_normal_form_is_defined_wherever_its_formula_is_and_has_its_value():
    checked = 0
    for rng, text, subject in samples(500):
        for point in (anywhere(rng) for _ in range(3)):
            try:
                expected = value(text, point)
            except SKIPPED:
                continue
            with suppress(Unclear):
                assert is_close(value_of(subject, point), expected), (text, point)
                checked += 1
    assert checked > 900


def test_a_term_is_defined_just_where_no_pole_is_zero():
    undefined = 0
    for rng, text, subject in samples(400):
        point = {name: rng.choice(GRID[:4]) for name in "xy"}
        vanishing = []
        with suppress(Unclear):
            for pole in calculus.poles(subject):
                with suppress(Undefined):
                    vanishing.append(value_of(pole, point) == 0)
            if any(vanishing):
                undefined += 1
                with pytest.raises(Undefined):
                    value_of(subject, point)
            else:
                assert value_of(subject, point) is not None, text
    assert undefined > 20


def test_substitution_and_known_signs_keep_values():
    checked = 0
    for rng, text, subject in samples(300):
        point, images = anywhere(rng), {name: formula(rng, 1) for name in "xy"}
        with suppress(*SKIPPED):
            expected = value_of(subject, {name: value(image, point) for name, image in images.items()})
            replaced = calculus.substitute(subject, {name: term(image) for name, image in images.items()})
            plain = calculus.without_abs(replaced, lambda u, point=point: reference.sign(value_of(u, point)))
            assert all(is_close(value_of(t, point), expected) for t in (replaced, plain)), (text, images)
            checked += 1
    assert checked > 150


def test_derivatives_match_difference_quotients():
    checked, step = 0, Fraction(1, 10**30)
    for rng, text, subject in samples(350):
        point = anywhere(rng)
        with suppress(*SKIPPED), mp.workdps(120):
            if all(value_of(u, point) != 0 for u in calculus.singularities(subject, "x")):
                ahead, behind = (value(text, {**point, "x": point["x"] + h}) for h in (step, -step))
                slope = real(value_of(calculus.derivative(subject, "x"), point))
                error = abs((real(ahead) - real(behind)) / real(2 * step) - slope)
                assert error <= 1e-20 * (abs(slope) + abs(real(ahead))) + 1e-40, (text, point)
                checked += 1
    assert checked > 200


def test_derivatives_of_the_market():
    assert calculus.derivative(term("G(3*x + y)"), "x") == term("3*F(3*x + y)")
    assert calculus.derivative(term("F(1 - x)*f(y)"), "x") == term("-f(1 - x)*f(y)")


@pytest.mark.parametrize("order", "fFG")
def test_the_market_at_numbers(order):
    for law in DENSITIES:
        for x in GRID:
            assert value_of(term(f"{order}({x})"), {}, law) == value_of(term(f"{order}(x)"), {"x": x}, law)


HARD_LIMITS = [
    *("exp(log(x)/(1 + x))", "erf(1 + x)", "erf(x)", "erf(1 - y/x)", "erf(y/x)"),
    *(
        "x*log(x)",
        "log(log(x))",
        "log(1 + x)/x",
        "log(x - 1)/x",
        "log(2 + x)",
        "exp(x*log(x))",
        "sqrt(4*x + x^2)",
    ),
    *("exp(log(x)*(1 + x))", "exp(log(x)*(x - 2))", "exp(-sqrt(log(x)))", "exp(-log(x)^2)", "exp(y*log(x))"),
    *("exp(1/x)/(1 + exp(1/x))", "exp(1/x + 1)/exp(1/(x + x^2))", "x/log(x) + x^2", "log(1/log(x) + x)"),
    *("exp(log(x)*(1 + 1/sqrt(log(x))))", "exp(log(x)*(1 - 1/sqrt(log(x))))", "log(x^2 + x^3)", "exp(2 + x)"),
]


def scaled(subject, order, point):
    """The term over t^power / log(1/t)^damping, where x plays t."""
    with mp.workdps(400):
        t = real(point["x"])
        return (
            real(value_of(subject, point, digits=400))
            * (-mp.log(t)) ** real(order.damping)
            / t ** real(order.power)
        )


def test_limits_are_approached():
    checked = 0
    for subject in [*map(term, HARD_LIMITS), *(subject for _, _, subject in samples(450))]:
        point, limit = {"y": Fraction(7, 5)}, Limit("x")
        with suppress(*SKIPPED), mp.workdps(400):
            coefficient, order = limit.leading(subject)
            if all(is_true(condition, point) for condition in limit.conditions):
                expected = real(value_of(coefficient, point))
                far, near = (
                    abs(scaled(subject, order, {**point, "x": mp.mpf(10) ** -n}) - expected)
                    for n in (10**15, 10**18)
                )
                assert near <= 1e-30 * abs(expected) or near <= 0.9 * far, (subject.atoms, subject.top)
                checked += 1
    assert checked > 200


def random_box(rng):
    starts = {name: Fraction(rng.randint(-8, 12), 4) for name in "xy"}
    return {name: (start, start + Fraction(1, rng.choice([1, 2, 8, 64]))) for name, start in starts.items()}


def points_of(rng, box):
    shares = [
        (0, 0),
        (1, 1),
        (0, 1),
        (1, 0),
        *([Fraction(rng.randint(1, 15), 16) for _ in "xy"] for _ in range(3)),
    ]
    for pair in shares:
        yield {
            name: low + share * (high - low)
            for (name, (low, high)), share in zip(box.items(), pair, strict=True)
        }


@pytest.mark.parametrize("precision", [12, 192])
@pytest.mark.parametrize(
    "enclosure",
    [lambda t, box: Interval.hull(taylor_form(t, box)), lambda t, box: Edge(box, None).leading(t)[0]],
    ids=["taylor", "intervals"],
)
def test_enclosures_hold_every_value(enclosure, precision):
    checked = 0
    for rng, text, subject in samples(200 - precision // 4):
        box = random_box(rng)
        with suppress(Invalid):
            with ctx.workprec(precision):
                interval = enclosure(subject, box)
            for point in points_of(rng, box):
                with suppress(*SKIPPED):
                    assert contains(interval, value_of(subject, point)), (text, box, point)
                    checked += interval.low.is_finite() and interval.high.is_finite()
    assert checked > 400


def test_a_taylor_form_keeps_its_remainder():
    for text, x in (("x^8", 1), ("x^9", -1), ("x^2*y^2", 1), ("x*y", -1)):
        box = dict.fromkeys("xy", (Fraction(-1), Fraction(1)))
        assert taylor_form(term(text), box).contains(x)


def test_a_series_that_is_cut_short_is_refused(monkeypatch):
    monkeypatch.setattr(ctx, "cap", 4)
    with pytest.raises(Invalid):
        taylor_form(term("x^6"), {"x": (Fraction(-1), Fraction(1))})


def test_enclosures_at_an_edge_hold_every_value():
    checked = 0
    rng = random.Random(0)
    slow = [
        "x^(1/10)*log(x) + 1",
        "log(log(x)) + log(x)",
        "exp(-1/sqrt(x))",
        "log(1 - 3*x)",
        "log(log(x))/sqrt(log(x))",
    ]
    for subject in [*map(term, HARD_LIMITS + slow), *(subject for _, _, subject in samples(300))]:
        width = Fraction(1, rng.choice([4, 4, 32]))
        box = {"x": (Fraction(0), width), "y": random_box(rng)["y"]}
        with suppress(Invalid):
            with ctx.workprec(192):
                interval, order = Edge(box, "x").leading(subject)
            for x in (width, width / 3, width / 30, width / 10**4, width / 10**20):
                with suppress(*SKIPPED):
                    point = {"x": x, "y": rng.choice(box["y"])}
                    assert contains(interval, scaled(subject, order, point)), (
                        subject.atoms,
                        subject.top,
                        point,
                    )
                    checked += 1
    assert checked > 1000


def test_an_edge_is_narrow_enough_for_its_logarithm():
    with pytest.raises(Invalid):
        Edge({"x": (Fraction(0), Fraction(1))}, "x")


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("exp(pi*sqrt(163)) - 262537412640768744", -1),
        ("exp(1/10^100) - 1", 1),
        ("log(1 + 1/10^100) - 1/10^100", -1),
        ("sqrt(3 + 2*sqrt(2)) - sqrt(2) - 1", None),
        ("1/(sqrt(3 + 2*sqrt(2)) - sqrt(2) - 1)^2", None),
        ("exp(log(sqrt(3 + 2*sqrt(2)) - sqrt(2) - 1)*pi)", None),
    ],
)
def test_signs_of_constants(text, sign):
    assert constant_sign(term(text)) == sign


@pytest.mark.parametrize("bits", [2, 24, 200])
def test_bounds_on_constants_are_rounded_outward(bits):
    pairs = [("1/5", "1/10^30"), ("1/5", "50"), ("1/10^40", "1/100"), ("1 - 1/10^40", "1/10^40")]
    roots = [Term.of(Atom("kl_root", args=(term(p), term(level)))) for p, level in pairs]
    for constant in [*map(term, ("pi", "erf(-2)", "-log(3)", "exp(-40)", "2^(1/3)")), *roots]:
        low, high = constant_bounds(constant, bits)
        with mp.workdps(300):
            assert real(low) < value_of(constant, {}, digits=300) < real(high)


def test_the_ball_around_a_kl_bound_holds_it():
    root = Term.of(Atom("kl_root", args=(term("1/5"), term("1/10^6"))))
    with ctx.workprec(30):
        interval = Interval.hull(evaluate(root, {}))
    assert contains(interval, value_of(root, {}))


@pytest.mark.parametrize("lost", [arb("nan"), arb(0, "inf")], ids=str)
def test_a_ball_that_arb_has_lost_says_nothing(lost):
    assert all(contains(Interval.hull(arb(1), lost), number) for number in (-(10**50), 10**50))


@pytest.mark.parametrize("end", [arb("inf"), arb(1, 1), arb(2) ** 10**6], ids=["inf", "ball", "huge"])
def test_only_a_plain_point_becomes_a_rational(end):
    with pytest.raises(Invalid):
        exact(end)


@pytest.mark.parametrize("text", ["1/(x - x)", "log(x - x)", "(x - x)^(-1/2)", "(x - x)^(-1)"])
def test_what_is_nowhere_defined_is_no_term(text):
    with pytest.raises(Invalid):
        term(text)
