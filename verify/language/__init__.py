"""The claim language: text to expression trees, and back."""
