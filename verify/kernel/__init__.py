"""The trusted code: the only place that can say proved, refuted or ill-posed. See docs/proofs.md."""
