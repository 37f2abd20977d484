"""Check the theory of learning to bid in repeated second-price auctions."""
