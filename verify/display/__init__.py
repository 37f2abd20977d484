"""Results as terminal text, as LaTeX and as notebook output."""
