"""The toolkit beside its peers: one core, after compilation, with the answers checked to agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import mpmath
import numpy as np

import verify
from benchmarks import peers
from benchmarks.measure import Row, against, best_time, duration, figure, require


def _row(work: str, peer: str, theirs: float, ours: float, target: float) -> Row:
    ratio = theirs / ours
    return (
        work,
        peer,
        duration(theirs),
        duration(ours),
        f"{figure(ratio)}x",
        against(f"{target:,}x", ratio >= target),
    )


def _regret(policy: str, horizon: int, **options: Any) -> tuple[float, Any]:
    values = f"bernoulli({peers.VALUE})"
    return best_time(
        lambda: verify.regret(
            policy, values=values, market="uniform(0, 1)", horizon=horizon, workers=1, **options
        )
    )


def _require_agreement(result: Any, sample: np.ndarray) -> None:
    allowed = 4 * math.hypot(result.error / 1.96, sample.std(ddof=1) / math.sqrt(sample.size))
    require(
        abs(result.regret - sample.mean()) <= allowed,
        f"{result.policy}: {result.regret} against {sample.mean()}",
    )


def _arrays() -> Row:
    rng, size = np.random.default_rng(0), 10**6
    wins = np.ceil(10 ** rng.uniform(0, 6, size))
    chances = np.where(rng.random(size) < 0.7, rng.random(size), 10 ** rng.uniform(-4, 0, size))
    means, levels = rng.binomial(wins.astype(int), chances) / wins, rng.uniform(1, 20, size) / wins
    theirs, expected = best_time(lambda: peers.kl_uppers(means, levels))
    ours, uppers = best_time(lambda: verify.bounds.kl_upper(means, levels), 10)
    require(np.abs(uppers - expected).max() <= peers.PRECISION, "the kl bounds differ")
    return _row(
        "a kl upper bound, among 1e6 mixed inputs", "`klucbBern` under numba", theirs / size, ours / size, 15
    )


def _scalar() -> Row:
    rng = np.random.default_rng(0)
    inputs = list(zip(rng.random(20_000).tolist(), (10 ** rng.uniform(-5, 0, 20_000)).tolist(), strict=True))
    klucb, kl_upper, precision = peers.klucb, verify.bounds.kl_upper, peers.PRECISION
    theirs, expected = best_time(lambda: [klucb(mean, level, precision) for mean, level in inputs], 10)
    ours, uppers = best_time(lambda: [kl_upper(mean, level) for mean, level in inputs], 10)
    require(np.allclose(uppers, expected, rtol=0, atol=precision), "the scalar kl bounds differ")
    return _row("one `kl_upper` call from Python", "the same", theirs / len(inputs), ours / len(inputs), 1)


def _rounds(
    policy: str, name: str, peer: str, loop: Callable[[int, int], np.ndarray], runs: int, target: int
) -> Row:
    horizon, our_runs = 10**4, 1000
    theirs, sample = best_time(lambda: loop(horizon, runs))
    ours, result = _regret(policy, horizon, engine="rounds", runs=our_runs)
    _require_agreement(result, sample)
    return _row(f"a round of {name}", peer, theirs / (horizon * runs), ours / (horizon * our_runs), target)


def _loop_until(horizon: int, runs: int, standard_error: float) -> tuple[float, np.ndarray]:
    """The loop's time to reach a relative standard error, projected from `runs` runs, and those runs."""
    seconds, sample = best_time(lambda: peers.klucbid_regrets(horizon, runs), 1)
    return seconds / runs * (sample.std(ddof=1) / sample.mean() / standard_error) ** 2, sample


def _exact() -> Row:
    theirs, sample = _loop_until(5000, 1500, 0.001)
    ours, result = _regret("klucbid", 5000, engine="exact")
    _require_agreement(result, sample)
    return _row("klUCBID's R(5000), exact engine", "the loop, to a standard error of 0.1%", theirs, ours, 50)


def _long_horizon() -> Row:
    theirs, sample = _loop_until(10**6, 40, 0.01 / 1.96)
    ours, result = _regret("klucbid", 10**6)
    _require_agreement(result, sample)
    require(result.error <= 0.01 * result.regret, "R(1e6) is not within 1%")
    return _row("klUCBID's R(1e6) to 1%, default engine", "the loop, to the same error", theirs, ours, 1000)


def _many_digits() -> Row:
    cases = [(mean, level) for mean in ("0.0008", "0.2", "0.731") for level in ("5e-6", "0.01", "0.4")]
    starts = [verify.bounds.kl_upper(float(mean), float(level)) for mean, level in cases]
    theirs, expected = best_time(
        lambda: [peers.findroot_upper(*case, start, 1000) for case, start in zip(cases, starts, strict=True)],
        10,
    )
    ours, uppers = best_time(lambda: [verify.bounds.kl_upper(*case, digits=1000) for case in cases], 10)
    require(
        all(abs(a - b) < mpmath.mpf("1e-990") for a, b in zip(uppers, expected, strict=True)),
        "the digits differ",
    )
    peer = f"`mpmath.findroot` on {mpmath.libmp.BACKEND}, from the float64 root"
    return _row("a kl bound to 1,000 digits, guaranteed", peer, theirs / len(cases), ours / len(cases), 2)


def rows() -> Iterator[Row]:
    yield _arrays()
    yield _scalar()
    yield _rounds("klucbid", "klUCBID", "a numba loop on `klucbBern`", peers.klucbid_regrets, 100, 30)
    yield _rounds("ucbid", "UCBID", "NumPy across 1,000 runs", peers.ucbid_regrets, 1000, 4)
    yield _exact()
    yield _long_horizon()
    yield _many_digits()
