import pytest
from scipy import stats

from verify.engines.run import expected_regret


def test_the_rare_jam_is_found_by_default():
    result = expected_regret("(n*mean + 5)/(n + 5)", "bernoulli(0.9)", "uniform(0.5, 1)", 10**9)
    assert abs(result.regret - 0.16 * 9**-5 * 1e9) < 1.5 * result.error < 0.1 * result.regret
    assert (result.rate.law, result.rate.exponent) == ("power", 1)
    assert result.rate.constant == pytest.approx(0.16 * 9**-5, rel=0.1)
    assert "Rare runs" in result.notes[-1]


@pytest.mark.parametrize(
    ("policy", "values", "market", "chance", "loss"),
    [
        # A gambler's ruin, after tens and after thousands of wins.
        ("(n*mean + 20)/(n + 20)", "bernoulli(0.7)", "uniform(0.5, 1)", (3 / 7) ** 20, 0.04),
        ("(n*mean + 70)/(n + 70)", "bernoulli(0.53)", "uniform(0.5, 1)", (47 / 53) ** 70, 0.0009),
        # One very low first value.
        ("greedy", "beta(20, 2)", "constant(0.3)", stats.beta(20, 2).cdf(0.3), 20 / 22 - 0.3),
        # Eight successes in a row at the start, after which the bid is 0.
        ("min(0.6, 1000*max(8 - n, 1 - mean))", "bernoulli(0.1)", "constant(0.05)", 1e-8, 0.05),
    ],
)
def test_accidents_of_the_values(policy, values, market, chance, loss):
    result = expected_regret(policy, values, market, 10**12, runs=1024)
    assert abs(result.regret - chance * loss * 1e12) < 1.5 * result.error < 0.6 * result.regret


def test_a_losing_streak():
    """The values never vary, and the bid collapses once wins fall well behind a quarter of the rounds."""
    auction = "0.5*min(1, max(0, 4*n - t + 30))", "constant(0.5)", "uniform(0, 1)"
    jammed = expected_regret(*auction, 1000).mse.value[-1] / 0.25
    result = expected_regret(*auction, 10**12, runs=2048)
    assert jammed < 1e-7
    assert abs(result.regret - jammed * 0.125 * 1e12) < 1.5 * result.error < 0.6 * result.regret


@pytest.mark.parametrize(
    "auction",
    [
        ("(n*mean + 3)/(n + 3)", "bernoulli(0.95)", "constant(0.55)", 1000),
        ("0.5*min(1, max(0, 4*n - t + 10))", "constant(0.5)", "uniform(0, 1)", 1000),
    ],
)
def test_the_rounds_engine_finds_accidents_too(auction):
    result, exact = expected_regret(*auction, engine="rounds", runs=512), expected_regret(*auction)
    assert abs(result.regret - exact.regret) < 1.5 * result.error < 0.3 * exact.regret


def test_an_ordinary_policy_spends_no_runs_on_accidents():
    result = expected_regret("klucbid", "bernoulli(0.2)", "uniform(0, 1)", 10**12, runs=100)
    assert (result.runs, result.notes) == (100, ())
