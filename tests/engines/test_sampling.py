import functools

import numpy as np
import pytest
from scipy import stats

from verify.engines.run import expected_regret

AUCTIONS = [
    ("klucbid", "bernoulli(0.2)", "uniform(0, 1)"),
    ("ucbid", "bernoulli(0.3)", "reserve(0.4, uniform(0, 1))"),
    ("ucbid", "bernoulli(0.5)", "constant(0.6)"),
    ("bernstein", "two_point(0.1, 0.3)", "mixture(two_point(0.2, 0.35), beta(2, 2), constant(3))"),
    ("greedy", "bernoulli(0.6)", "mixture(constant(0.5), uniform(0, 1))"),
    ("etgstop(patience=2)", "bernoulli(0.15)", "uniform(0, 1.3)"),
    ("max(mean + 0.1, min(1, 401 - t))", "bernoulli(0.2)", "uniform(0, 1)"),
]
HORIZON = 800


@functools.cache
def exact(auction):
    return expected_regret(*auction, HORIZON, engine="exact")


@pytest.mark.parametrize("engine", ["leap", "rounds"])
@pytest.mark.parametrize("auction", AUCTIONS)
def test_errors_cover_the_exact_values(auction, engine):
    results = [
        expected_regret(*auction, HORIZON, engine=engine, runs=256, seed=seed, workers=1, fit=False)
        for seed in range(30)
    ]
    for name in ("R", "N", "underbid", "mse"):
        truth = exact(auction).quantity(name).value
        curves = [result.quantity(name) for result in results]
        covered = np.array([np.abs(curve.value - truth[curve.t - 1]) <= curve.error for curve in curves])
        assert covered.mean() >= 0.9, name
        assert covered[:, -1].sum() >= 25, name  # at 95%, fewer has a chance of 0.003
    spread = np.std([result.regret for result in results])
    assert np.mean([result.error for result in results]) < 4 * spread + 0.04 * exact(auction).regret


@pytest.mark.parametrize("engine", ["leap", "rounds"])
def test_the_default_error_is_one_percent(engine):
    result = expected_regret(*AUCTIONS[0], HORIZON, engine=engine)
    assert abs(result.regret - exact(AUCTIONS[0]).regret) < 1.5 * result.error < 0.015 * result.regret


def test_a_jump_of_the_bid_gets_shorter_steps():
    result = expected_regret(*AUCTIONS[-1], HORIZON, engine="leap")
    assert abs(result.regret - exact(AUCTIONS[-1]).regret) < result.error < 0.01 * result.regret


@pytest.mark.parametrize(
    "values",
    [
        "beta(0.3, 2)",
        "mixture(bernoulli(0.2), constant(0.4))",
        "mixture(0.98*constant(0), 0.02*uniform(0, 1))",
        stats.triang(0.2),
    ],
)
@pytest.mark.parametrize("policy", ["bernstein", "etgstop(2)"])
def test_leaps_agree_with_rounds_on_any_values(policy, values):
    leap, rounds = (
        expected_regret(policy, values, "beta(1, 2)", 4000, engine=engine, runs=1024)
        for engine in ("leap", "rounds")
    )
    assert abs(leap.regret - rounds.regret) < 1.5 * np.hypot(leap.error, rounds.error) < 0.1 * leap.regret


@pytest.mark.parametrize("engine", ["leap", "rounds"])
def test_the_sample_mean_has_the_right_error(engine):
    """The market always sells, so the greedy bid is the mean of t - 1 values."""
    result = expected_regret("greedy", "beta(2, 5)", "constant(0)", 1000, engine=engine, runs=8192)
    t, mse = result.mse.t[1:], result.mse.value[1:]
    assert mse == pytest.approx(stats.beta(2, 5).var() / (t - 1), rel=0.08)


@pytest.mark.parametrize("engine", ["leap", "rounds"])
def test_the_numbers_depend_on_the_seed_alone(engine):
    one, many, other = (
        expected_regret(*AUCTIONS[1], 2000, engine=engine, seed=seed, workers=workers, tolerance=0.03)
        for seed, workers in ((5, 1), (5, 3), (6, 3))
    )
    assert one == many
    assert one.regret != other.regret
