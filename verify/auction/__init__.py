"""The auction: laws of values and prices, and bidding policies."""

from verify.auction.laws import Law, broken_hypotheses, empirical
from verify.auction.named_laws import law_of
from verify.auction.policies import (
    INDEX_POLICIES,
    ExploreThenGreedy,
    IndexPolicy,
    Policy,
    StatefulPolicy,
    bid_formula,
    policy_of,
    policy_variables,
)

__all__ = [
    "INDEX_POLICIES",
    "ExploreThenGreedy",
    "IndexPolicy",
    "Law",
    "Policy",
    "StatefulPolicy",
    "bid_formula",
    "broken_hypotheses",
    "empirical",
    "law_of",
    "policy_of",
    "policy_variables",
]
