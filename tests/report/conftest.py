import pytest

from verify.language import parse_claim, parse_expression
from verify.report import write_check_report
from verify.results import ProofLine, Result, Slice

MARKUP = "<script>document.title='run'</script> #panic() $x$ *b* @ref </head> \\input{a} // --"
LONG_SUM = " + ".join(f"{k}*x^{2 * k}" for k in range(1, 30))


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def results():
    """Made by hand, so that these tests depend on no search."""
    xs = tuple(k / 10 for k in range(11))
    return [
        Result(
            parse_claim("x^2 >= x", ["0 < x < 1"], name=MARKUP, note=MARKUP + "\x1b[31m\0", source="s" * 300),
            "refuted",
            "It fails at x = 1/2.",
            witness={"x": "1/2"},
            sides=("1/4", "1/2"),
            slice=Slice("x", xs, tuple(x * x for x in xs), xs, 0.5),
        ),
        Result(
            parse_claim(f"sqrt({LONG_SUM})/(1 + x^2) + ({LONG_SUM})^3 >= 0", name="long"),
            "proved",
            "",
            proof=(ProofLine(0, ("Every term of ", parse_expression(LONG_SUM), " is a square.")),),
        ),
        Result(
            parse_claim("sqrt(1/(1 + 1/x)) >= 0", ["x > 0"], name="open", expect="proved"), "unknown", MARKUP
        ),
    ]


@pytest.fixture(scope="session")
def report(results, tmp_path_factory):
    return write_check_report(results, tmp_path_factory.mktemp("report"))
