"""The growth law of a regret curve, read from its slope dR/d(log t) over the last decades.

That slope dies away if R is bounded, is constant for log t, is linear in log t for log^2 t, and is itself a
power of t for a power. A law is named only if its shape fits and its neighbours' do not.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from verify.auction.pieces import Floats
from verify.engines.result import Curve, Rate, noise_of

_DECADE = math.log(10)
_SHAPE_TOLERANCE = 0.02
# The slope grows like (log t)^order: order 0 for log t, 1 for log^2 t, and the exponent times log t for a power.
_LOG_ORDERS, _LOG_SQUARED_ORDERS, _LEAST_POWER_ORDER = (-0.25, 0.25), (0.65, 1.35), 3.0


@dataclass(frozen=True)
class _Slopes:
    """The slope at each x = log t. A combination a of them has the error norm(noise @ a)."""

    since: int
    x: Floats
    value: Floats
    noise: Floats
    width: Floats

    @property
    def error(self) -> Floats:
        return np.asarray(np.linalg.norm(self.noise, axis=0))

    def fit(self, *columns: Floats) -> tuple[Floats, Floats, bool]:
        """Least squares on a constant and `columns`: coefficients, their errors, and whether the shape fits."""
        design = np.column_stack((np.ones_like(self.x), *columns))
        solver = np.linalg.pinv(design)
        residuals = np.eye(self.x.size) - design @ solver
        allowed = 1.7 * np.linalg.norm(self.noise @ residuals.T, axis=0) + _SHAPE_TOLERANCE * self.scale
        fits = bool(np.all(np.abs(residuals @ self.value) <= allowed))
        return solver @ self.value, np.linalg.norm(self.noise @ solver.T, axis=0), fits

    @property
    def scale(self) -> Floats:
        return self.value

    def transient(self) -> Floats:
        """The slowest correction that is common: the bonus, relative to v, fades like t^(-1/2)."""
        return np.exp((self.x[0] - self.x) / 2)


class _Logarithms(_Slopes):
    @property
    def scale(self) -> Floats:
        return np.ones_like(self.value)


def fit_growth(curve: Curve) -> Rate:
    """The law that a cumulative curve follows up to its last t, or `unclear`."""
    end = math.log(curve.t[-1])
    spans = [span for span in (end / 2, end / 3, 3 * _DECADE, 2 * _DECADE) if span * 1.001 >= 2 * _DECADE]
    for span in sorted({min(span, end - _DECADE) for span in spans}, reverse=True):
        slopes = _slopes(curve, end - span)
        if slopes is None or not np.all(slopes.value > slopes.error):
            continue
        rate = _power(slopes, end) or (_logarithmic(slopes) if span >= 2.99 * _DECADE else None)
        if rate is not None:
            return rate
    return _bounded(curve) or Rate("unclear")


def _slopes(curve: Curve, start: float, bins: int = 8) -> _Slopes | None:
    x = np.log(curve.t)
    edges = np.unique(np.abs(x - np.linspace(start, x[-1], bins + 1)[:, None]).argmin(axis=1))
    if edges.size < min(bins + 1, 5) or x[-1] - start < 0.99 * _DECADE * 2:
        return None
    noise = np.diag(curve.error[edges]) if curve.batches is None else noise_of(curve.batches[:, edges])
    widths, middles = np.diff(x[edges]), (x[edges][1:] + x[edges][:-1]) / 2
    return _Slopes(
        int(curve.t[edges[0]]), middles, np.diff(curve.value[edges]) / widths, np.diff(noise) / widths, widths
    )


def _logarithmic(slopes: _Slopes) -> Rate | None:
    centre = float(slopes.x.mean())
    (level, slope), (level_error, slope_error), fits = slopes.fit(slopes.x - centre)
    order, order_error = slope * centre / level, slope_error * centre / level
    if not fits:
        return None
    if _LOG_ORDERS[0] <= order - order_error and order + order_error <= _LOG_ORDERS[1]:
        drift = abs(slope) * (slopes.x[-1] - slopes.x[0])
        return Rate("log", float(level), float(level_error + drift + 0.003 * level), since=slopes.since)
    if _LOG_SQUARED_ORDERS[0] <= order - order_error and order + order_error <= _LOG_SQUARED_ORDERS[1]:
        settled = slopes.fit(slopes.x - centre, slopes.transient())[0][1]
        error = slope_error + abs(settled - slope) + 0.003 * slope
        return Rate("log^2", float(slope / 2), float(error / 2), since=slopes.since)
    return None


def _power(slopes: _Slopes, end: float) -> Rate | None:
    x = slopes.x - end
    logarithms = _Logarithms(slopes.since, x, np.log(slopes.value), slopes.noise / slopes.value, slopes.width)
    exponent = logarithms.fit(x)[0][1]
    if exponent * slopes.x.mean() < _LEAST_POWER_ORDER:
        return None
    # A bin's mean slope exceeds the slope at its middle by this factor.
    half = exponent * slopes.width / 2
    logarithms = _Logarithms(
        slopes.since, x, logarithms.value - np.log(np.sinh(half) / half), logarithms.noise, slopes.width
    )
    (level, exponent), (level_error, exponent_error), fits = logarithms.fit(x)
    if not fits or (exponent - exponent_error) * slopes.x.mean() < _LEAST_POWER_ORDER:
        return None
    # A factor log^k t looks like a slightly larger exponent; where the bend shows one, allow for it.
    (_, bare, bend), (_, _, bend_error), _ = logarithms.fit(x, np.log(slopes.x))
    hidden = abs(bare - exponent) if abs(bend) > bend_error else 0.0
    constant = math.exp(level - exponent * end) / exponent
    error = constant * (level_error + exponent_error * end + 0.003)
    return Rate(
        "power",
        float(constant),
        float(error),
        float(exponent),
        float(exponent_error + hidden + 1e-4),
        slopes.since,
    )


def _bounded(curve: Curve) -> Rate | None:
    """The last three decades gain ever less, and the last next to nothing."""
    slopes = _slopes(curve, math.log(curve.t[-1]) - 3 * _DECADE, bins=3)
    if slopes is None or curve.t[-1] < 1000:
        return None
    total, gains, errors = float(curve.value[-1]), slopes.value * _DECADE, slopes.error * _DECADE
    last = gains[-1] + errors[-1]
    fading = last <= 0.01 * total and last <= 0.4 * gains[-2] and last <= 0.1 * gains[-3]
    if fading or last <= 1e-9 * total or (last <= 1e-4 * total and gains[-1] <= errors[-1]):
        return Rate("bounded", total, float(curve.error[-1] + last), since=slopes.since)
    return None
