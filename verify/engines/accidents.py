"""The search for rare accidents: histories too unlikely to be sampled, yet costly enough to matter.

A few scouts play under each of many tilts: values too low or too high on every scale, and losing or winning
streaks. A tilt whose scouts lose far more than usual, even after weighting, gets a share of the real runs.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from verify.auction import Law
from verify.auction.pieces import Floats
from verify.engines.tiles import WEIGHT, R
from verify.engines.tilts import Tilt, scaled, tilted

SCOUTS_PER_TILT = 4
TILTED_SLOTS = 8
_UNTILTED = 4
_STREAKS = (0.003, 0.03, 0.15, 0.4, 0.7, 0.9, 1.5, 4.0, 30.0)
_SPACING = 2.5  # the ratio of the divergences of neighbouring tilts


def candidate_tilts(values: Law, horizon: int) -> list[Tilt]:
    # Under a tilt of smaller divergence than this, nothing is unlikely by the horizon.
    thetas = [theta for theta, divergence in _thetas(values) if divergence * horizon > 2]
    low = sorted(theta for theta in thetas if theta < 0)
    both = [Tilt(theta, odds) for theta in low[:8:2] for odds in (0.1, 0.5)]
    return [Tilt()] * _UNTILTED + [*map(Tilt, thetas), *(Tilt(0.0, odds) for odds in _STREAKS), *both]


@functools.lru_cache(maxsize=16)
def _thetas(values: Law) -> list[tuple[float, float]]:
    """Tilts of the values with their divergences, from the faintest to those that give only an extreme value."""
    if values.variance == 0:
        return []
    points, masses = scaled(values)
    low, high = values.support
    deviation = math.sqrt(values.variance) / (high - low)
    # Up to `faint`, the divergence is (theta deviation)^2/2.
    faint = 0.05 / max(deviation, 0.05)
    steps = np.arange(math.ceil(2 * math.log(faint * deviation / 1e-6, _SPACING)))
    weak = faint * _SPACING ** (-steps / 2)
    chosen = [(sign * theta, (theta * deviation) ** 2 / 2) for theta in weak.tolist() for sign in (-1, 1)]
    for sign, end in ((-1, 0.0), (1, 1.0)):
        thetas = sign * np.geomspace(faint, 100 + 100 / deviation, 96)
        laws, normalisers = tilted(points, masses, thetas)
        divergences, distances = thetas * (laws @ points) - normalisers, laws @ np.abs(points - end)
        last = 0
        for k in range(1, thetas.size):
            if divergences[k] > _SPACING * divergences[last] > 0 or distances[k] < 0.5 * distances[last]:
                chosen.append((float(thetas[k]), float(divergences[k])))
                last = k
                if distances[k] < 0.02 * distances[0] or divergences[k] > 40:
                    break
    return chosen


def useful_tilts(tilts: list[Tilt], sums: Floats) -> list[Tilt]:
    """A tilt for each of the slots, or none. `sums[time, scout]` has each scout weighted by its own tilt."""
    weighted, weights = sums[:, :, R], sums[:, :, WEIGHT]
    plain = weighted[:, : _UNTILTED * SCOUTS_PER_TILT]
    usual = np.median(plain, axis=1)[:, None] + 1e-9 * weighted.max() + 1e-300
    # Each scout's regret since its weight last moved, as a multiple of the usual regret and weighted.
    gained = np.diff(weighted, axis=0, prepend=0.0)
    unweighted = np.cumsum(np.divide(gained, weights, out=np.zeros_like(gained), where=weights > 0), axis=0)
    excess = unweighted / usual
    share = weights * excess
    matters = (weights < 0.1) & (excess > 5) & (share > 2e-4) & (share * excess > 0.5)
    # An accident is judged against the whole regret at its time, of which it may be most.
    share = np.where(matters, share, 0.0).reshape(len(sums), len(tilts), SCOUTS_PER_TILT)
    strength = np.sqrt(share).mean(axis=2)
    scores = (strength / np.maximum(strength.max(axis=1, keepdims=True), 1.0)).mean(axis=0)
    if not scores.any():
        return []
    slots = np.zeros(len(tilts), dtype=int)
    for _ in range(TILTED_SLOTS):
        slots[np.argmax(scores / (1 + 3 * slots))] += 1
    return [tilt for tilt, count in zip(tilts, slots, strict=True) for _ in range(count)]
