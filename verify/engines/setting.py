"""What every engine is given: the auction to play, and a watch on time."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from verify.auction import Law, Policy, StatefulPolicy
from verify.engines.pricing import Prices, prices_for
from verify.engines.program import Compiled, compile_policy


@dataclass(frozen=True)
class Setting:
    policy: Policy
    values: Law
    market: Law
    horizon: int

    @property
    def prices(self) -> Prices:
        return prices_for(self.market, self.values.mean)

    @cached_property
    def worst_regret(self) -> float:
        """The most that one round can cost."""
        return float(self.market.regret(self.values.mean, [0.0, 1.0]).max())

    @property
    def compiled(self) -> Compiled:
        assert not isinstance(self.policy, StatefulPolicy)
        return compile_policy(self.policy, self.horizon)


@dataclass(frozen=True)
class Watch:
    """`deadline` is a value of `time.monotonic()`."""

    deadline: float | None = None
    progress: Callable[[float], object] | None = None

    def report(self, fraction: float) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise TimeoutError("The regret engine ran out of time.")
        if self.progress is not None:
            self.progress(fraction)

    def part(self, start: float, length: float) -> Watch:
        """The watch for a job that is this part of the whole."""
        return Watch(None, lambda fraction: self.report(start + fraction * length))
