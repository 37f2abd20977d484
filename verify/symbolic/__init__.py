"""Derivations in SymPy, each checked numerically before it is shown. They explain; they prove nothing."""

from __future__ import annotations

from collections.abc import Sequence

from verify.errors import InputError
from verify.symbolic.derivation import Derivation, Step

__all__ = ["TOPICS", "Derivation", "Step", "derive"]

TOPICS = {"regret": ("market",), "kl": ("order",), "rate": ("policy", "values", "market")}


def derive(
    topic: str,
    *,
    policy: str | Sequence[str] | None = None,
    values: str | None = None,
    market: str | None = None,
    order: int | str | None = None,
) -> Derivation:
    """Derive one of three things, step by step.

    `regret`: a bid's expected utility and regret, for a general F or in closed form for a `market`.
    `kl`: the expansion of kl(v, v + x) to the power `order`, and along the lower bound's alternative.
    `rate`: the leading term of a `policy`'s regret; a number, once `values` and `market` are given.
    """
    if topic not in TOPICS:
        raise InputError(f"Unknown topic {topic}. The topics are {', '.join(TOPICS)}.")
    for name, value in {"policy": policy, "values": values, "market": market, "order": order}.items():
        if value is not None and name not in TOPICS[topic]:
            raise InputError(f"derive {topic} takes no {name}; it takes {', '.join(TOPICS[topic])}.")
    if topic == "kl":
        from verify.symbolic.expansion import derive_expansion

        return derive_expansion(4 if order is None else order)
    if topic == "regret":
        from verify.symbolic.regret import derive_for_any_market, derive_for_market

        return derive_for_any_market() if market is None else derive_for_market(market)
    from verify.symbolic.rate import UCB_POLICIES, derive_rates

    return derive_rates([policy] if isinstance(policy, str) else policy or UCB_POLICIES, values, market)
