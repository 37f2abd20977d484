"""When a policy's behaviour has reached its final regime.

With v = 1e-6, UCBID's regret grows as T^(1/3) until far beyond T = 1e12, and as log(T)^2 in the end. No fit
can see that coming, but the market tells: the bids are still far from v, on the scale on which F changes.
"""

from __future__ import annotations

import math

import numpy as np

from verify.engines.conjectures.estimates import Array
from verify.engines.conjectures.runs import Auction

_TOLERANCE = 0.05
_SMALLEST_CHANCE = 5e-4


def settled_from(auction: Auction, times: Array, mse: Array) -> float:
    """The first of the times from which the regime no longer changes; infinite if there is none."""
    distance = np.sqrt(mse)
    if distance[-1] < np.interp(times[-1] / 1e3, times, distance) / 2:
        settled = distance <= _uniform_scale(auction)
    else:
        # Bids that have stopped moving may start again once a very rare value or win turns up.
        v = auction.values.mean
        chances = (v, 1 - v, float(auction.market.cdf(v)), *auction.values.masses)
        waiting = any(0 < chance < _SMALLEST_CHANCE for chance in chances) and distance[-1] > 0
        settled = (distance <= 3 * distance[-1]) & (not waiting)
    late = np.flatnonzero(~settled)
    first = late[-1] + 1 if len(late) else 0
    return float(times[first]) if first < len(times) else math.inf


def _uniform_scale(auction: Auction) -> float:
    """The distance above v up to which the market looks the same at every magnification."""
    v, cdf = auction.values.mean, auction.market.cdf
    edge = min(v, 1 - v)
    scales = np.geomspace(max(min(1e-11, edge / 1e3), 1e-13 * v) or 1e-13, 0.25, 150)
    near, far = cdf(v + scales), cdf(v + 2 * scales)
    same = scales <= (edge / 10 or 1)
    for base in (0.0, float(cdf(v))):
        # Where the gain over F(v) is lost in rounding, the first scale that shows it is the reference.
        shows = (far - base > 1e-13 * base) if base else np.ones(len(scales), dtype=bool)
        exponents = np.nan_to_num(np.log2((far - base) / (near - base)), nan=0.0, posinf=99.0)
        same &= ~shows | (
            np.abs(exponents - exponents[shows.argmax()]) <= _TOLERANCE * (1 + 3 * bool(base))
        ) & (exponents < 99)
    return float(scales[max(same.argmin() - 1, 0)]) if not same.all() else 1.0
