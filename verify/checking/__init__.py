"""Send each claim to the prover or to the regret engines, in a process of its own and under a time limit."""

from verify.checking.claims import check_claim, check_claims, replay_certificates, sharpen_claim, start_prover

__all__ = ["check_claim", "check_claims", "replay_certificates", "sharpen_claim", "start_prover"]
