import numpy as np
import pytest

from verify.engines.run import expected_regret
from verify.errors import InputError

AUCTION = "bernoulli(0.3)", "reserve(0.25, uniform(0, 1.2))", 200


class Laplace:
    def __init__(self):
        self.total, self.wins = 0.0, 0

    def bid(self, t):
        return (self.total + 1) / (self.wins + 2) if self.wins else 1

    def observe(self, won, value, price):
        assert (value is None, price is None) == (not won, not won)
        if won:
            assert 0.25 <= price <= 1
            self.total, self.wins = self.total + value, self.wins + 1


class ManyLaplaces:
    def __init__(self, runs):
        self.total, self.wins = np.zeros(runs), np.zeros(runs)

    def bid(self, t):
        return np.where(self.wins > 0, (self.total + 1) / (self.wins + 2), 1.0)

    def observe(self, won, value, price):
        self.total[won] += value[won]
        self.wins += won


@pytest.mark.parametrize("bidder", [Laplace, Laplace(), ManyLaplaces])
def test_a_class_agrees_with_its_formula(bidder):
    exact = expected_regret("(n*mean + 1)/(n + 2)", *AUCTION)
    result = expected_regret(bidder, *AUCTION, runs=1000)
    assert result.engine == "rounds"
    for name in ("R", "N", "underbid", "mse"):
        value, error = result.quantity(name).at(200)
        assert abs(value - exact.quantity(name).at(200)[0]) < 1.5 * error < 0.3 * value


def test_thompson_sampling():
    """Where every bid wins, the bid is a posterior draw, whose error is known."""
    result = expected_regret("thompson", "bernoulli(0.5)", "constant(0)", 100, runs=4096)
    n = 99
    spread = n / 4 / (n + 2) ** 2
    assert result.mse.value[-1] == pytest.approx(spread + (1 / 4 - spread) / (n + 3), rel=0.08)
    assert result == expected_regret("thompson", "bernoulli(0.5)", "constant(0)", 100, runs=4096, workers=1)


def test_discrete_ucb_tries_every_bid_and_then_learns():
    result = expected_regret("discrete_ucb(arms=5)", "constant(0.5)", "uniform(0, 1)", 4000, runs=32)
    assert result.curve.at(5)[0] == pytest.approx(sum((b / 4 - 0.5) ** 2 / 2 for b in range(5)))
    assert result.mse.value[-1] < 0.125 / 2


def test_line_search_closes_in_on_the_value():
    result = expected_regret("lse", "constant(0.8)", "uniform(0, 1)", 10_000, runs=32)
    assert result.mse.value[0] == pytest.approx(0.64)
    assert result.mse.value[-1] < 0.02


@pytest.mark.parametrize("offer", [None, "high", float("nan")])
def test_a_bid_that_is_no_number(offer):
    class Broken(Laplace):
        def bid(self, t):
            return offer

    with pytest.raises(InputError, match="Broken.bid"):
        expected_regret(Broken, *AUCTION)
