"""Expected regret: the exact, rounds and leap engines, growth laws, sweeps and claims about policies."""
