import pytest

from verify.auction import bid_formula, policy_of, policy_variables
from verify.errors import InputError
from verify.language import parse_expression


def test_a_named_policy_is_its_formula():
    assert bid_formula("ucbid(gamma=g)") == parse_expression("mean + sqrt(g*log(t)/(2*n))")
    assert policy_of("KLUCBID(2)").bid == policy_of("kl_upper(mean, c*log(t)/n)", {"c": 2}).bid
    assert policy_of("bernstein").settings == {"gamma": 1.1}


def test_open_parameters_and_the_horizon():
    assert policy_variables("mean + c*log(T)/n") == {"c"}
    assert policy_variables("etgstop(patience=2*k)") == {"k"}
    known = [
        policy_of(text).knows_horizon for text in ("mean + log(T)/n", "etgstop", "lse", "ucbid", "thompson")
    ]
    assert known == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("klucb_id", "Did you mean klucbid"),
        ("maen + 1/n", "Did you mean mean"),
        ("ucbid(delta=1)", r"Write ucbid\(gamma=1.1\)"),
        ("greedy(1)", "do not fit"),
        ("ucbid(-1)", "gamma must lie between"),
        ("discrete_ucb(2.5)", "whole number"),
        (dict, "class with the methods"),
    ],
)
def test_bad_policies(spec, cause):
    with pytest.raises(InputError, match=cause):
        policy_of(spec)
