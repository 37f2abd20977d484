"""Seeded random claims (true, false, nearly tight and ill-posed), and the audit of a verdict on one."""

import itertools
import re
from fractions import Fraction
from typing import NamedTuple

from . import reference
from .reference import Unclear, Undefined, outcome, value

ENDS = [Fraction(end) for end in ("-3", "-1", "-1/2", "0", "0", "0", "1/4", "1/2", "1", "1", "2", "5")]
NUMBERS = ["1", "1", "2", "3", "(1/2)", "(1/3)", "(3/2)", "(1/10)"]
UNARY = [
    *("log({})", "exp({})", "sqrt({})", "abs({})", "log(1 + {})", "exp(-{})", "({})^2", "({})^3", "(1 - {})"),
    *(
        "(1/{})",
        "({})^(1/3)",
        "({})^(3/2)",
        "tanh({})",
        "cosh({})",
        "sinh({})",
        "({0}*log({0}))",
        "({})^(-2)",
    ),
    *("kl({}, 1/2)", "kl(1/3, {})", "exp(-1/{})", "log(abs({}))", "({} - 1)", "({} - 1/2)", "floor({})"),
]
BINARY = [
    *("({} + {})", "({} - {})", "({}*{})", "({}/{})") * 3,
    *("min({}, {})", "max({}, {})", "kl({}, {})", "({})^({})"),
]
# Each is true on part of the plane, and most are tight there.
KNOWN = """
log(1 + A) <= A; exp(A) >= 1 + A; log(A) >= 1 - 1/A; A*log(A) >= A - 1; exp(-A) <= 1/(1 + A)
log(1 + A) >= A - A^2/2; log(1 + A) >= 2*A/(2 + A); log(1 + A) <= A/sqrt(1 + A); exp(A) <= 1 + A + A^2
cosh(A) <= exp(A^2/2); tanh(A) <= A; sinh(A) >= A; A*log(A) >= -1/e; A^A >= exp(-1/e); log(A)/A <= 1/e
(1 + 1/A)^A <= e; (exp(A) - 1)/A >= 1; log(A)/(A - 1) <= 1/sqrt(A); A + 1/A >= 2; sqrt(A) <= (1 + A)/2
kl(A, B) >= 2*(A - B)^2; kl(A, B) <= (A - B)^2/(B*(1 - B)); kl(A, B) >= (A - B)^2/(2*max(A, B))
kl(A/2, A) >= A/7; kl(A, B) >= A*log(1/B) - log(2); kl(0, A) >= A; exp(-kl(A, B)) <= 1 - (A - B)^2
(1 + A)^B >= 1 + A*B; (1 - A)^B <= exp(-A*B); A*B <= exp(A) + B*log(B) - B; sqrt(A + B) <= sqrt(A) + sqrt(B)
sqrt(A*B) <= (A + B)/2; (A - B)/(log(A) - log(B)) <= (A + B)/2; abs(A + B) <= abs(A) + abs(B); A^B <= A
log(A*B) == log(A) + log(B); sqrt(A^2) == A; (A^B)^2 == A^(2*B); (A^2)^B == A^(2*B); exp(log(A)) == A
log(A^2) == 2*log(A); sqrt(A)*sqrt(B) == sqrt(A*B); (A^2 - 1)/(A - 1) == A + 1; A^B*A == A^(B + 1)
floor(A) + floor(B) <= floor(A + B); ceil(A) <= A + 1; min(A, B)*max(A, B) == A*B; 2^A >= A^2; 2^A >= 1 + A
kl_upper(A, B) <= A + sqrt(B/2); kl_lower(A, B) >= A - sqrt(2*A*B); kl_upper(A, B) >= A
binomial_cdf(A, 4, B) <= exp(-8*(B - A/4)^2); (1 - exp(-A))/A <= 1 - A/2 + A^2/6; A^2*exp(-A) <= 4/e^2
"""
OF_MARKETS = """
regret(A, B) >= 0; regret(A, B) <= (A - B)*(F(A) - F(B)); utility(A, B) <= A*F(B); F(A) <= F(A + B)
regret(A, B) >= (A - B)^2/4; utility(A, A) >= 0; F(A) <= 2*A; regret(A, B) <= abs(A - B); f(A) <= 2
F(A)*F(B) <= F(min(A, B)); utility(A, B) >= (A - B)*F(B); F(A) >= A^2; utility(A, A) <= A^2
"""
MARKETS = [
    *("uniform(0, 1)", "uniform(1/4, 1/2)", "beta(2, 1)", "beta(2, 3)", "constant(1/2)", "bernoulli(1/3)"),
    *("reserve(1/4, uniform(0, 1))", "mixture(1/3, uniform(0, 1/2), 2/3, beta(1, 2))", "uniform(0, y)"),
    *("two_point(1/4, y, 1/3)", "reserve(y, beta(2, 1))", "mixture(y, constant(1/2), 1 - y, uniform(0, 1))"),
]
DENSITIES = [
    *("uniform(0, 1)", "uniform(1/4, 1/2)", "beta(2, 1)", "beta(1, 2)"),
    *(f"mixture(1/2, uniform(0, 1), 1/2, uniform({span}))" for span in ("0, 1/10", "1/2, 1", "1/4, 1/2")),
]
BOUNDS = ["f >= 1/2", "f <= 2", "f > 0", "f >= 1/2 on [x, 1]", "f <= 1 on [0, x]", "f >= 1 on [1/4, x]"]


class Generated(NamedTuple):
    statement: list
    assumptions: list
    market: str | None = None

    @property
    def variables(self):
        return sorted(set(re.findall(r"\b(?:[a-z]|beta)\b(?!\()", str(self))) - {"e", "f"})


def formula(rng, names, depth):
    if depth == 0:
        return rng.choice(names)
    if rng.random() < 0.5:
        return rng.choice(UNARY).format(formula(rng, names, depth - 1))
    other = rng.choice(NUMBERS) if rng.random() < 0.3 else formula(rng, names, rng.randrange(depth))
    return rng.choice(BINARY).format(*rng.sample([formula(rng, names, depth - 1), other], 2))


def _range(rng, name):
    low, high = sorted(rng.sample(sorted(set(ENDS)), 2)) if rng.random() < 0.4 else (0, 1)
    above, below = (rng.choice(["<", "<="]) for _ in range(2))
    shapes = [f"{low} {above} {name} {below} {high}"] * 5 + [f"{low} {above} {name}"] * 3
    return rng.choice([*shapes, f"{name} {below} {high}"])


def _domain(rng, names):
    extras = [f"x != {rng.choice(ENDS)}", "floor(x) == x", f"abs(x - {rng.choice(ENDS)}) >= 1/4"]
    extras += [f"{formula(rng, names, 1)} {rng.choice(['<', '<=', '>'])} {rng.choice(NUMBERS + names)}"] * 2
    extras += ["x < y", "y <= x", "x + y <= 1"] * (len(names) - 1)
    return [_range(rng, name) for name in names] + ([rng.choice(extras)] if rng.random() < 0.3 else [])


def _from_template(rng, templates):
    text = rng.choice(re.split(r"; |\n", templates.strip()))
    left, op, right = re.split(" ([<>=]=) ", text)
    op = op[0] if op != "==" and rng.random() < 0.25 else op
    nudge = f"{rng.choice('+-')} 1/10^{rng.choice([1, 3, 6, 12])}"
    right = rng.choice([right, right, right, f"{right} {nudge}", f"({right})*(1 {nudge})"])
    text = f"{left} {op} {right}"
    for letter, name in (("A", "x"), ("B", "y")):
        text = text.replace(letter, f"({formula(rng, [name], rng.choice([0, 0, 0, 1]))})")
    return text


def _nearly_tight(rng, names, domain):
    """A formula against a number next to the least or greatest of its sampled values."""
    text, values = formula(rng, names, rng.choice([2, 2, 3])), []
    for point in points(rng, names, 60):
        try:
            if outcome([], domain, point) == "true":
                values.append(reference.real(value(text, point, digits=60)))
        except (Undefined, Unclear):
            continue
    side = rng.choice([1, -1])
    edge = min((side * v for v in values if abs(v) < 1e6), default=0)
    scale = 10 ** rng.choice([0, 1, 2, 4, 8])
    number = Fraction(side * (round(float(edge) * scale) - rng.choice([0, 0, 1])), scale)
    return f"{text} {'>' if side > 0 else '<'}{rng.choice(['=', '=', ''])} {number}"


def _draft(rng):
    kind = rng.choice(["known"] * 4 + ["tight"] * 3 + ["market", "market", "free"])
    names = ["x"] if rng.random() < 0.7 else ["x", "y"]
    if kind == "tight":
        domain = _domain(rng, names)
        return Generated([_nearly_tight(rng, names, domain)], domain)
    if kind == "free":
        sides = [formula(rng, names, rng.choice([1, 2])) for _ in range(2)]
        return Generated([f" {rng.choice(['<', '<=', '!='])} ".join(sides)], _domain(rng, names))
    market = rng.choice(MARKETS + [None] * 6) if kind == "market" else None
    claim = Generated([_from_template(rng, OF_MARKETS if kind == "market" else KNOWN)], [], market)
    bounds = rng.sample(BOUNDS, rng.randrange(3)) if kind == "market" and not market else []
    return claim._replace(assumptions=_domain(rng, claim.variables) + bounds)


def generate(rng):
    """A claim. Most that fail at a plain point are thrown away, to leave the true and the subtly wrong."""
    while True:
        claim = _draft(rng)
        law = claim.market or DENSITIES[0]
        seen = {outcome(*claim[:2], point, law, digits=30) for point in points(rng, claim.variables, 8)}
        if rng.random() < (
            0.08 if "undefined" in seen else 0.25 if seen & {"false", "true"} != {"true"} else 1
        ):
            return claim


def points(rng, names, count):
    """The ends of ranges, points next to them and to the diagonal, far points, and points anywhere."""

    def offset():
        return Fraction(rng.choice([-1, 1]) * rng.randint(1, 9), 10 ** rng.choice([1, 2, 3, 5, 9, 15]))

    def draw():
        anywhere = Fraction(rng.randint(1, 999), 1000)
        return rng.choice([rng.choice(ENDS) + offset(), 1 / offset(), anywhere, anywhere, 8 * anywhere - 3])

    for corner in itertools.product(sorted(set(ENDS))[1:-1], repeat=len(names)):
        yield dict(zip(names, corner, strict=True))
    for _ in range(count):
        point = {name: rng.choice(ENDS) if rng.random() < 0.1 else draw() for name in names}
        if len(names) > 1 and rng.random() < 0.3:
            point[names[1]] = point[names[0]] + rng.choice([0, offset(), offset()])
        yield point


def objection(claim, result, rng, samples=120):
    """Why the reference disagrees with a verdict, or None."""
    statement, assumptions, market = claim
    if result.witness is not None:
        point = {name: value(text, digits=600) for name, text in result.witness.items()}
        seen = outcome(statement, assumptions, point, market or result.density or DENSITIES[0], digits=600)
        wanted = "false" if result.verdict == "refuted" else "undefined"
        # A witness may sit exactly on an irrational tie, which floating point cannot confirm.
        return None if seen in (wanted, "unclear") else f"the witness {result.witness} is {seen}"
    allowed = {"proved": ("excluded", "unclear", "true"), "ill-posed": ("excluded", "unclear")}
    if result.verdict in allowed:
        for point in points(rng, claim.variables, samples):
            law = market or rng.choice(DENSITIES)
            if (seen := outcome(statement, assumptions, point, law)) not in allowed[result.verdict]:
                return f"it is {seen} at {point} in the market {law}"
    return None
