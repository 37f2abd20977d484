import dataclasses

import pytest
import scipy.stats
import sympy

import verify


def test_every_public_name_loads():
    assert all(getattr(verify, name) for name in dir(verify))


def test_results_are_frozen():
    result = verify.check("2^3 == 8")
    assert result.verdict == "proved"
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdict = "refuted"


def test_sympy_relations_go_in_and_come_out():
    x = sympy.Symbol("x")
    result = verify.check(sympy.log(x) <= x - 1, assume=[x > 0])
    assert (result.verdict, result.to_sympy()) == ("proved", sympy.log(x) <= x - 1)


def test_what_sympy_symbols_declare_is_assumed():
    n = sympy.Symbol("n", positive=True, integer=True)
    assert verify.check(sympy.log(n) <= n, n > 0).assume == ("n > 0", "n in Z")


def test_a_relation_that_sympy_has_already_decided_is_refused():
    x = sympy.Symbol("x")
    with pytest.raises(verify.InputError, match="already reduced"):
        verify.check(x / x >= 1)


def test_a_frozen_scipy_law_is_a_market():
    result = verify.check("F(3/4) == 1/2", market=scipy.stats.uniform(0.5, 0.5))
    assert (result.verdict, result.claim.setting) == ("proved", {"market": "uniform(1/2, 1)"})


def test_a_file_gives_a_list(tmp_path):
    path = tmp_path / "lemmas.toml"
    path.write_text('[[claim]]\nstatement = "x^2 >= 0"')
    for given in (path, str(path), [path]):
        assert [(result.name, result.verdict) for result in verify.check(given)] == [("lemmas_1", "proved")]


def test_a_certificate_replays_from_memory():
    (replayed,) = verify.replay(verify.check("cosh(x) >= 1").certificate)
    assert (replayed.statement, replayed.verdict) == ("cosh(x) >= 1", "proved")


def test_a_bad_policy_is_bad_input():
    with pytest.raises(verify.InputError, match="ucbid"):
        verify.check("R(T) <= T", policy="ucbdi", values="bernoulli(0.2)", market="uniform(0, 1)")
